"""One way from spectra to probabilities: how they are prepared, and the classifier that follows."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import Pipeline
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from edge.arrays import Floats, Ints
from trainer.search.kinds import KINDS, Settings
from trainer.steps.brightness import BrightnessNormaliser
from trainer.steps.cleaning import OutlierCleaner
from trainer.steps.indices import INDICES, VegetationIndices
from trainer.steps.noisy_bands import NoisyBandRemover
from trainer.steps.smoothing import SavitzkyGolay
from trainer.steps.spa import SuccessiveProjections

BandChoice = Literal["all", "spa", "indices"] | tuple[float, ...]

SMOTE_NEIGHBOURS = 5


@dataclass(frozen=True)
class Preparation:
    bands: BandChoice
    shape_only: bool = True
    """Blind to brightness."""
    denoise: bool = True
    """With every band: drop the noisy ones and smooth the rest."""
    components: int | None = None
    """With every band: reduce them to this many principal components."""
    outlier_share: float = 0.02
    """Little: the palest spectra of a sick class are its best examples, not strays."""
    indices: tuple[str, ...] = tuple(INDICES)

    def __str__(self) -> str:
        if isinstance(self.bands, tuple):
            bands = (
                " + ".join(f"{nm:g}" for nm in self.bands) + " nm"
                if len(self.bands) < 9
                else f"{len(self.bands)} given bands"
            )
        else:
            bands = {"all": "all bands", "spa": "bands chosen by SPA", "indices": "vegetation indices"}[self.bands]
        return bands + ("" if self.shape_only else ", with brightness")

    def fit(self, spectra: Floats, truth: Ints, wavelengths_nm: Floats, seed: int) -> tuple[Pipeline, Floats, Ints]:
        """The fitted steps, and the cleaned, balanced features and classes that a classifier is to learn from."""
        steps = self._features(wavelengths_nm, seed)
        steps += [("scale", StandardScaler()), ("clean", OutlierCleaner(self.outlier_share, seed))]
        if self.components and min(spectra.shape) > 2 * self.components:
            steps += [("reduce", PCA(self.components, svd_solver="covariance_eigh"))]
        steps.append(("rescale", StandardScaler()))
        if neighbours := min(SMOTE_NEIGHBOURS, int(np.bincount(truth).min()) - 1):
            steps.append(("balance", SMOTE(k_neighbors=neighbours, random_state=seed)))
        else:
            steps.append(("balance", RandomOverSampler(random_state=seed)))
        pipeline = Pipeline(steps)
        features, balanced = pipeline.fit_resample(spectra, truth)
        return pipeline, features, balanced

    def _features(self, wavelengths_nm: Floats, seed: int) -> list[tuple[str, Any]]:
        if self.bands == "indices":
            return [("smooth", SavitzkyGolay()), ("indices", VegetationIndices(tuple(wavelengths_nm), self.indices))]
        shape = [("brightness", BrightnessNormaliser())] if self.shape_only else []
        if self.bands == "spa":
            strays = OutlierCleaner(self.outlier_share, seed)
            return [("quiet", NoisyBandRemover()), ("clean first", strays), ("spa", SuccessiveProjections()), *shape]
        if self.bands == "all":
            return [("quiet", NoisyBandRemover()), *shape, ("smooth", SavitzkyGolay())] if self.denoise else shape
        columns = np.flatnonzero(np.isin(wavelengths_nm, self.bands))
        return [("pick", ColumnTransformer([("bands", "passthrough", columns)])), *shape]


@dataclass(frozen=True)
class Candidate:
    preparation: Preparation
    kind: str
    settings: Settings

    def __str__(self) -> str:
        return f"{KINDS[self.kind].title} on {self.preparation}"

    def classifier(self, seed: int) -> Any:
        classifier = KINDS[self.kind].make(**self.settings)
        return classifier.set_params(random_state=seed) if "random_state" in classifier.get_params() else classifier

    def fit(self, spectra: Floats, truth: Ints, wavelengths_nm: Floats, seed: int) -> Pipeline:
        steps, features, balanced = self.preparation.fit(spectra, truth, wavelengths_nm, seed)
        return Pipeline([*steps.steps, ("classify", self.classifier(seed).fit(features, balanced))])
