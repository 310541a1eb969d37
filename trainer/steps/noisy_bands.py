"""Leaving out the bands that hold more noise than signal."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from edge.arrays import Array, Mask

FEWEST_BANDS = 20
"""Fewer bands lie too far apart for a neighbour to say what a band should have been."""


class NoisyBandRemover(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Drops dead bands, and those over `tolerance` times as rough as the median band.

    Roughness is the spread over samples of the fourth difference along the spectrum. A smooth feature, even the red
    edge, nearly vanishes in it, and noise does not.
    """

    def __init__(self, tolerance: float = 5.0) -> None:
        self.tolerance = tolerance

    def fit(self, X: Array, y: object = None) -> Self:
        X = validate_data(self, X, dtype=np.float64)
        alive = np.ptp(X, axis=0) > 0
        self.support_ = alive.copy() if alive.any() else ~alive
        if alive.sum() >= FEWEST_BANDS:
            roughness = np.pad(np.diff(X[:, alive], 4).std(axis=0), 2, mode="edge")
            self.support_[alive] = roughness <= max(self.tolerance * np.median(roughness), 1e-3 * np.abs(X).mean())
        return self

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return np.asarray(self.support_)
