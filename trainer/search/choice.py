"""Choosing the simplest candidate that is as good as the best, and measuring that whole procedure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.arrays import Floats, Ints, Mask
from trainer.search.candidate import Candidate
from trainer.search.problem import Problem
from trainer.search.threshold import USUAL_RECALL, choose_threshold

STANDARD_ERRORS = 2.0
"""A model is worse only if it trails by this many. The best of fifty is partly luck, so one would be too few."""

NEGLIGIBLE_LOSS = 0.005
"""About half a point of accuracy: no reason for a more complex model, however certain."""

BRIGHTNESS_HANDICAP = 0.05
"""About six points. One day's table cannot show what another day's light does to a model that leans on brightness."""


@dataclass(frozen=True)
class Nested:
    """Answers for every row and tree, each from a model and threshold that were fitted and chosen without its fold."""

    probabilities: Floats
    """(n, classes)"""
    tree_scores: Floats
    tree_alerts: Mask
    winners: tuple[int, ...]
    """The candidate that each fold's search chose."""


class Contest:
    """The trials of some candidates, which are listed from the simplest."""

    def __init__(self, problem: Problem, candidates: Sequence[Candidate], trials: Floats, recall: float | None) -> None:
        self._problem, self._trials, self._recall = problem, trials, recall
        self._tree_truth, self._tree_folds = problem.tree_truth, problem.folds[problem.first_rows]
        self._handicaps = np.array([0 if entry.preparation.shape_only else BRIGHTNESS_HANDICAP for entry in candidates])
        one_hot = np.eye(len(problem.roles.classes))[problem.truth]
        # (candidates, folds, trees) Brier scores: steadier than accuracy, and one confident slip cannot swamp them.
        self._losses = np.array(
            [problem.tree_means(np.sum((trial - one_hot) ** 2, axis=2).T / 2).T for trial in trials]
        )
        families: dict[str, list[int]] = {}
        for index, candidate in enumerate(candidates):
            families.setdefault(str(candidate), []).append(index)
        self.families = list(families.values())
        """Candidates that differ only in their settings."""

    def winner(self, families: Sequence[list[int]]) -> int:
        """The choice by every fold."""
        trees = np.arange(len(self._tree_folds))
        return self._choose(families, self._losses[:, self._tree_folds, trees], self._tree_truth)

    def threshold(self, candidate: int) -> tuple[float, float | None]:
        """The choice by every fold, and the recall that it was set for: None if it had to give way, or is unused."""
        folds, sick = self._problem.folds, self._problem.sick_trees
        scores = self._problem.tree_alert_scores(self._trials[candidate, folds, np.arange(len(folds))])
        threshold, wanted = self._threshold(scores, self._tree_truth), self._recall or USUAL_RECALL
        met = sick.any() and np.mean(scores[sick] >= threshold) >= wanted - 1e-9
        return threshold, wanted if met else None

    def nested(self, families: Sequence[list[int]]) -> Nested:
        """Repeat the choice and the threshold without each fold in turn, and apply them to that fold."""
        problem, winners = self._problem, []
        probabilities = np.empty(self._trials.shape[2:])
        tree_scores, thresholds = np.empty((2, len(self._tree_folds)))
        for fold in range(self._trials.shape[1]):
            inner = self._tree_folds != fold
            winners.append(self._choose(families, self._losses[:, fold, inner], self._tree_truth[inner]))
            trial = self._trials[winners[-1], fold]
            scores = problem.tree_alert_scores(trial)
            probabilities[problem.folds == fold] = trial[problem.folds == fold]
            tree_scores[~inner] = scores[~inner]
            thresholds[~inner] = self._threshold(scores[inner], self._tree_truth[inner])
        return Nested(probabilities, tree_scores, tree_scores >= thresholds, tuple(winners))

    def _threshold(self, scores: Floats, truth: Ints) -> float:
        sick = self._problem.roles.alerts[truth]
        return choose_threshold(scores, sick, self._recall) if sick.any() else 0.5

    def _choose(self, families: Sequence[list[int]], losses: Floats, truth: Ints) -> int:
        """`losses` is (candidates, trees). Classes count equally, and so do the trees of a class."""
        counts = np.bincount(truth)
        weights = 1 / (len(counts) * counts[truth])
        means = losses @ weights + self._handicaps
        finalists = [family[means[family].argmin()] for family in families]
        best = finalists[means[finalists].argmin()]

        def as_good(candidate: int) -> bool:
            behind = losses[candidate] - losses[best]
            error = np.linalg.norm(weights * (behind - behind @ weights))
            return bool(means[candidate] - means[best] <= max(STANDARD_ERRORS * error, NEGLIGIBLE_LOSS))

        return int(next(filter(as_good, finalists)))
