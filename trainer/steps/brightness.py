"""Making spectra blind to how bright the light was."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from edge.arrays import Array, Floats
from edge.formats.model_layers import Brightness


class BrightnessNormaliser(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Divides each spectrum by its mean. scikit-learn's Normalizer takes magnitudes, so dark noise would add up."""

    def fit(self, X: Array, y: object = None) -> Self:
        validate_data(self, X)
        return self

    def transform(self, X: Array) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        return np.asarray(X / np.maximum(X.mean(axis=1, keepdims=True), Brightness().floor))
