"""The three ways to judge a tree: a model of spectra, a model of patches, or the block's own healthy majority."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from edge.arrays import Floats, Mask
from edge.formats.model import Model, ModelCard
from edge.pipeline.calibration import Calibration
from edge.pipeline.patches import PatchScorer
from edge.pipeline.scoring import make_scorer, out_of_range
from edge.pipeline.trees.looks import PATCH_PX, Look
from edge.pipeline.view import INFRARED, RED_EDGE, View
from edge.records.frame import Cube

OUT_OF_RANGE = "unlike anything that the model was trained on"
NO_ALERT_CLASS = "the model has no class that raises an alert"
TOO_FEW_TREES = "too few trees to tell what is healthy here"

PLATEAU_NM = (748.0, 900.0)
"""Where a leaf's reflectance is about that of the infrared plane."""

ENOUGH_TREES = 12
DEPARTURE_SIGMAS = 3.0
LEAST_DEPARTURE = 0.2
"""A tree is suspect when its red edge is this many deviations above the healthy majority's, and this much at least,
as a logarithm. Of measured citrus leaves, nine in ten healthy ones are within it, and most infected ones beyond."""


class Opinion(NamedTuple):
    """What a tree's best look adds to its pooled score."""

    class_name: str | None = None
    doubt: str | None = None
    score: float | None = None
    """Stands in for the pooled score."""


class Judge(Protocol):
    healthy: str | None
    """The class of a tree that is not suspect."""
    threshold: float
    """On a tree's probability."""
    affected_above: float
    """On a pixel's score."""
    patch_px: tuple[int, int]

    def scores(self, view: View, levels: Floats, clear: float, where: Mask) -> Floats:
        """(lines, samples), higher for worse."""

    def opinions(self, looks: list[Look]) -> list[Opinion]:
        """Of looks that were taken together, so at one level."""

    def learn(self, scores: Floats) -> None:
        """From every tree's pooled score so far."""

    def probability(self, score: float) -> float | None:
        """None while it cannot tell."""


def make_judge(model: Model | None, calibration: Calibration, example: Cube) -> Judge:
    if model is None:
        return MajorityJudge()
    return PatchJudge(model, example) if model.card.patch else SpectrumJudge(model, calibration, example)


def describe_method(model: Model | None) -> str:
    if model is None:
        return "No model: trees whose red edge departs from the block's healthy majority are suspect."
    card = model.card
    basis = "once a tree, on its best patch" if card.patch else f"on {len(card.wavelengths_nm)} bands"
    return f"The {card.kind} model, {basis}, with a threshold of {card.threshold:.2f}."


class MajorityJudge:
    """A leaf that loses chlorophyll reflects more at the foot of its red edge. The ratio to infrared ignores light."""

    healthy: str | None = None
    threshold, patch_px = 0.5, PATCH_PX

    def __init__(self) -> None:
        self.affected_above = math.inf
        self._spread = 0.0

    def scores(self, view: View, levels: Floats, clear: float, where: Mask) -> Floats:
        return _red_edge(view, where)

    def opinions(self, looks: list[Look]) -> list[Opinion]:
        return [Opinion()] * len(looks)

    def learn(self, scores: Floats) -> None:
        """The sick lie on one side only, so the healthy are found by clipping that side again and again."""
        if len(scores) < ENOUGH_TREES:
            return
        ordered = np.sort(scores)
        healthy = ordered[: math.ceil(0.6 * len(ordered))]
        for _ in range(8):
            centre = float(healthy[len(healthy) // 2])
            spread = math.sqrt(float(np.mean((healthy[: len(healthy) // 2] - centre) ** 2)))
            healthy = ordered[: max(ordered.searchsorted(centre + 2.5 * spread), len(ordered) // 2)]
        # Healthy leaves pale further than they darken, so the last steps take in the near part of the upper side.
        for _ in range(2):
            healthy = ordered[: ordered.searchsorted(centre + DEPARTURE_SIGMAS * spread, "right")]
            centre, spread = float(healthy.mean()), float(healthy.std())
        # Few trees give a rough spread, so the bar starts higher.
        self._spread = max(spread * (1 + 6 / len(ordered)), LEAST_DEPARTURE / DEPARTURE_SIGMAS)
        self.affected_above = centre + DEPARTURE_SIGMAS * self._spread

    def probability(self, score: float) -> float | None:
        if not self._spread:
            return None
        return 0.5 + 0.5 * math.tanh((score - self.affected_above) / self._spread)


class _ModelJudge:
    affected_above = 0.5

    def __init__(self, card: ModelCard) -> None:
        self._card, self._alerts, self.threshold, self.healthy = card, card.alerts, card.threshold, card.healthy
        wavelengths_nm, seen = np.array(card.wavelengths_nm), card.training_range
        plateau = (wavelengths_nm >= PLATEAU_NM[0]) & (wavelengths_nm <= PLATEAU_NM[1])
        self._trained_level = float(np.array(seen.typical)[plateau].mean()) if seen and plateau.any() else 0.0

    def learn(self, scores: Floats) -> None:
        """A model's threshold is its trainer's."""

    def probability(self, score: float) -> float | None:
        return min(max(score, 0.0), 1.0)

    def _level(self, clear: float) -> float:
        """Crowns are shown to the model as bright as those it learned from, which also undoes drift."""
        return self._trained_level if self._trained_level > 0 else clear

    def _opinion(self, probabilities: Floats, *, strange: bool, score: float | None = None) -> Opinion:
        if strange:
            return Opinion(doubt=OUT_OF_RANGE, score=score)
        if not self._alerts.any():
            return Opinion(self._card.classes[int(probabilities.argmax())], NO_ALERT_CLASS, score)
        return Opinion(self._card.classes[int(np.where(self._alerts, probabilities, -1).argmax())], None, score)


class SpectrumJudge(_ModelJudge):
    patch_px = PATCH_PX

    def __init__(self, model: Model, calibration: Calibration, example: Cube) -> None:
        super().__init__(model.card)
        self._model, self._scorer = model, make_scorer(model, calibration, example)

    def scores(self, view: View, levels: Floats, clear: float, where: Mask) -> Floats:
        return self._scorer.score(view.frame.cube, levels / np.float32(self._level(clear)), where)

    def opinions(self, looks: list[Look]) -> list[Opinion]:
        spectra = np.array([(look.spectrum, look.worst_spectrum) for look in looks])[:, :, self._scorer.bands]
        spectra *= self._level(looks[0].level) / looks[0].level
        strange = out_of_range(self._card, spectra[:, 0]).tolist()
        if self._alerts.sum() == 1:
            return [self._opinion(self._alerts, strange=each) for each in strange]
        probabilities = self._model.run(np.nan_to_num(spectra[:, 1]))
        return [self._opinion(row, strange=each) for row, each in zip(probabilities, strange, strict=True)]


class PatchJudge(_ModelJudge):
    def __init__(self, model: Model, example: Cube) -> None:
        super().__init__(model.card)
        self._scorer = PatchScorer(model, example.wavelengths_nm, example.source)
        self.patch_px = self._scorer.size

    def check_pixel_size(self, pixel_m: float) -> None:
        self._scorer.check_pixel_size(pixel_m)

    def scores(self, view: View, levels: Floats, clear: float, where: Mask) -> Floats:
        """They only rank a crown's pixels, for its spectrum."""
        return _red_edge(view, where)

    def opinions(self, looks: list[Look]) -> list[Opinion]:
        patches = np.array([look.patch for look in looks], np.float32) * (self._level(looks[0].level) / looks[0].level)
        return [
            self._opinion(probabilities, strange=bool(strange), score=float(probabilities[self._alerts].sum()))
            for probabilities, strange in zip(*self._scorer.judge(patches), strict=True)
        ]


def _red_edge(view: View, where: Mask) -> Floats:
    scores = np.full(where.shape, np.nan, np.float32)
    scores[where] = np.log(np.maximum(view.planes[RED_EDGE][where], 1e-3) / view.planes[INFRARED][where])
    return scores
