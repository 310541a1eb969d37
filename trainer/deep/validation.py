"""Held-out answers of a network and of the simple models that it must beat, over the same folds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from edge.arrays import Floats, Ints, Mask
from trainer.deep.examples import Examples
from trainer.deep.fit import Recipe, fit
from trainer.deep.front import DARK_OFFSET, MEAN_COMPONENTS, thinning
from trainer.deep.retrieval import retrieval_accuracy
from trainer.estimators.elm import ExtremeLearningMachine
from trainer.estimators.lssvm import LeastSquaresSVM
from trainer.search.threshold import choose_threshold

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Validation:
    examples: Examples
    folds: Ints
    network: Floats
    """(n, classes) probabilities, each from a network that saw nothing of that patch's group."""
    simple: dict[str, Floats]
    """The same from each model of mean spectra."""
    retrieval: tuple[float, float] | None
    """For a hash network, the accuracy from ten examples a class: by codes, and by mean spectra."""

    def threshold(self, rows: Mask | slice = slice(None)) -> float:
        alerts = self.examples.roles.alerts
        return choose_threshold(self.network[rows] @ alerts, alerts[self.examples.truth[rows]], None)

    def alerted(self) -> Mask:
        """(n,) at a threshold that was chosen on the other folds."""
        thresholds = np.array([self.threshold(self.folds != fold) for fold in range(self.folds.max() + 1)])
        return np.asarray(self.network @ self.examples.roles.alerts >= thresholds[self.folds])

    def lead(self, rival: str) -> tuple[float, float]:
        """The network's balanced accuracy less a simple model's, and the margin of error of that, by group."""
        truth, groups = self.examples.truth, self.examples.groups
        weights = 1 / (np.bincount(truth)[truth] * len(self.examples.roles.classes))
        gains = 1.0 * (self.network.argmax(axis=1) == truth) - (self.simple[rival].argmax(axis=1) == truth)
        lead = float(weights @ gains)
        by_group = np.bincount(np.arange(len(truth)) if groups is None else groups, weights * (gains - lead))
        return lead, float(stats.t.ppf((1 + CONFIDENCE) / 2, len(by_group) - 1) * np.linalg.norm(by_group))


def validate(
    examples: Examples, folds: Ints, recipe: Recipe, seed: int, after_epoch: Callable[[], None] = lambda: None
) -> Validation:
    """`folds` is (n,), numbered from 0."""
    network = np.zeros((len(examples), len(examples.roles.classes)))
    simple: dict[str, Floats] = {}
    retrievals = []
    for fold in range(folds.max() + 1):
        held = folds == fold
        seen, unseen = examples.take(~held), examples.take(held)
        trained = fit(seen, recipe, seed, after_epoch)
        network[held] = trained.probabilities(unseen.thinned)
        if trained.bits:
            retrievals.append(retrieval_accuracy(trained, seen, unseen, seed))
        for name, model in _simple_models(seen, seed).items():
            scores = model.fit(seen.spectra.astype(float), seen.truth).predict_proba(unseen.spectra.astype(float))
            simple.setdefault(name, np.zeros_like(network))[held] = scores
    retrieval = tuple(np.average(retrievals, axis=0, weights=np.bincount(folds)).tolist()) if retrievals else None
    return Validation(examples, folds, network, simple, retrieval)


def _simple_models(examples: Examples, seed: int) -> dict[str, Any]:
    """The mosaic virus study's rivals, and one with the network's preprocessing, which shows what layout adds."""
    weights = thinning(len(examples.wavelengths_nm))
    logs = FunctionTransformer(lambda spectra: np.log((spectra @ weights).clip(0) + DARK_OFFSET))
    components = PCA(min(MEAN_COMPONENTS, weights.shape[1], len(examples) // 2), svd_solver="full")
    return {
        "LR": make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000)),
        "LS-SVM": make_pipeline(StandardScaler(), LeastSquaresSVM(random_state=seed)),
        "ELM": make_pipeline(StandardScaler(), ExtremeLearningMachine(random_state=seed)),
        "LR on log components": make_pipeline(logs, components, StandardScaler(), LogisticRegression(max_iter=2000)),
    }
