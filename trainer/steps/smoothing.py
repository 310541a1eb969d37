"""Savitzky-Golay smoothing along the spectrum."""

from typing import Self

import numpy as np
from scipy.signal import savgol_filter
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from edge.arrays import Array, Floats


class SavitzkyGolay(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """SciPy's filter, kept as `matrix_` (bands, bands) so that it folds into the next layer, and is free in flight.

    Seven bands are 28 nm, about the camera's widest band. A spectrum shorter than the window is left alone.
    """

    def __init__(self, window: int = 7, order: int = 2) -> None:
        self.window = window
        self.order = order

    def fit(self, X: Array, y: object = None) -> Self:
        identity = np.eye(validate_data(self, X).shape[1])
        self.matrix_ = (
            savgol_filter(identity, self.window, self.order, axis=0) if len(identity) > self.window else identity
        )
        return self

    def transform(self, X: Array) -> Floats:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, reset=False) @ self.matrix_.T)
