"""How good some predictions are, with intervals that count trees, not pixels."""

from dataclasses import dataclass

import numpy as np
from sklearn.metrics import roc_curve

from edge.arrays import Array, Floats, Ints, Mask

DRAWS = 400
"""Enough to place a 95% interval's ends within about a point."""


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.2f} to {self.high:.2f})"


@dataclass(frozen=True)
class Assessment:
    figures: dict[str, Estimate]
    """recall, precision, f1, balanced_accuracy, accuracy and auc."""
    confusion: Ints
    """(true classes, predicted classes) counts."""
    curves: dict[int, tuple[Floats, Floats]]
    """For each class that was assessed, its ROC: false and true positive rates."""


def assess(
    truth: Ints, predicted: Ints, scores: Floats, groups: Ints | None = None, positive: int | None = None
) -> Assessment:
    """Compare (n,) class numbers; `scores` is (n, classes), higher for likelier. Every class must occur in `truth`.

    Recall, precision, F1 and AUC are those of the `positive` class, or else the mean over classes. Intervals come
    from the Bayesian bootstrap over groups, with Jeffreys' half a group in each cell, so that five trees out of five
    do not pass for certainty.
    """
    classes = scores.shape[1]
    chosen = list(range(classes)) if positive is None else [positive]
    group = np.arange(len(truth)) if groups is None else np.unique(groups, return_inverse=True)[1]
    group_count, cell = group.max() + 1, truth * classes + predicted
    curves = {index: tuple(roc_curve(truth == index, scores[:, index])[:2]) for index in chosen}
    ranks = {index: np.unique(scores[:, index], return_inverse=True)[1] for index in chosen}

    def figures(weights: Floats, prior: Array, guessed: float) -> dict[str, float]:
        confusion = np.bincount(cell, weights, classes**2).reshape(classes, classes) + prior
        auc = np.mean([_auc(truth == index, ranks[index], weights, guessed) for index in chosen])
        return _from_confusion(confusion, chosen) | {"auc": float(auc)}

    random, group_size = np.random.default_rng(0), len(truth) / group_count
    cell_prior = np.where(np.eye(classes), 0.5, 0.5 / (classes - 1))
    draws = [
        figures(
            random.exponential(size=group_count)[group],
            random.gamma(cell_prior, group_size),
            random.gamma(0.5, group_size),
        )
        for _ in range(DRAWS)
    ]
    estimates = {}
    for name, value in figures(np.ones(len(truth)), np.zeros(1), 0).items():
        low, high = np.quantile([draw[name] for draw in draws], (0.025, 0.975))
        estimates[name] = Estimate(value, min(value, float(low)), max(value, float(high)))
    return Assessment(estimates, np.bincount(cell, minlength=classes**2).reshape(classes, classes), curves)


def _from_confusion(confusion: Array, chosen: list[int]) -> dict[str, float]:
    right, actual, claimed = np.diag(confusion), confusion.sum(axis=1), confusion.sum(axis=0)
    return {
        "recall": float(np.mean((right / actual)[chosen])),
        "precision": float(np.mean((right / np.where(claimed > 0, claimed, 1))[chosen])),
        "f1": float(np.mean((2 * right / (actual + claimed))[chosen])),
        "balanced_accuracy": float(np.mean(right / actual)),
        "accuracy": float(right.sum() / actual.sum()),
    }


def _auc(positive: Mask, rank: Ints, weights: Floats, guessed: float) -> float:
    """The weighted AUC from ranks found once, with `guessed` more weight of the rarer side ranked by chance."""
    ups, downs = np.bincount(rank, weights * positive), np.bincount(rank, weights * ~positive)
    auc = ups @ (downs.cumsum() - downs / 2) / (ups.sum() * downs.sum())
    rarer = min(ups.sum(), downs.sum())
    return float((auc * rarer + guessed / 2) / (rarer + guessed))
