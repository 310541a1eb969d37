"""Vegetation indices: ratios of a few bands, and so blind to brightness."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from edge.arrays import Array, Floats
from trainer.camera import CAMERA_NM, QUIET_NM, resampling

BLUE_NM = QUIET_NM[0]
"""Stands in for 445 and 450 nm: the camera lacks the first, and is noisy at the second."""

SOFTENING = 1e-3
"""A denominator below this, in reflectance, is noise; the index then goes to 0 instead of infinity."""

Terms = dict[float, float]
"""A sum of reflectances: each wavelength in nanometres, and its factor."""

INDICES: dict[str, tuple[Terms, Terms]] = {
    "NDVI705": ({750: 1, 705: -1}, {750: 1, 705: 1}),
    "mNDVI705": ({750: 1, 705: -1}, {750: 1, 705: 1, BLUE_NM: -2}),
    "SIPI": ({800: 1, BLUE_NM: -1}, {800: 1, 680: -1}),
    "VOG3": ({734: 1, 747: -1}, {715: 1, 720: 1}),
    "PRI": ({531: 1, 570: -1}, {531: 1, 570: 1}),
    "green-blue": ({550: 1, BLUE_NM: -1}, {550: 1, BLUE_NM: 1}),
    "green-red": ({550: 1, 650: -1}, {550: 1, 650: 1}),
    "red-blue": ({650: 1, BLUE_NM: -1}, {650: 1, BLUE_NM: 1}),
    "green share": ({550: 1}, {BLUE_NM: 1, 550: 1, 650: 1}),
}


class VegetationIndices(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Those of `names` that the bands allow, listed in `names_`.

    Without `wavelengths_nm`, the columns are taken to span the camera's range evenly, however few they are.
    """

    def __init__(self, wavelengths_nm: Sequence[float] | None = None, names: Sequence[str] = tuple(INDICES)) -> None:
        self.wavelengths_nm = wavelengths_nm
        self.names = names

    def fit(self, X: Array, y: object = None) -> Self:
        bands = validate_data(self, X).shape[1]
        if self.wavelengths_nm is None:
            have_nm = CAMERA_NM
            from_columns = np.eye(bands)[np.linspace(0, bands - 1, len(CAMERA_NM)).round().astype(int)]
        else:
            have_nm, from_columns = np.array(self.wavelengths_nm), np.eye(bands)
        self.names_ = possible_indices(self.names, have_nm)
        if not self.names_:
            raise ValueError("the bands allow none of these indices")
        self.numerators_, self.denominators_ = (
            np.array([_weights(INDICES[name][part], have_nm) for name in self.names_]) @ from_columns for part in (0, 1)
        )
        return self

    def transform(self, X: Array) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        below = X @ self.denominators_.T
        return np.asarray(X @ self.numerators_.T * below / (below**2 + SOFTENING**2))


def possible_indices(names: Sequence[str], have_nm: Floats) -> tuple[str, ...]:
    return tuple(name for name in names if resampling(have_nm, wavelengths_of(name)).any(axis=1).all())


def wavelengths_of(name: str) -> Floats:
    above, below = INDICES[name]
    return np.array(list(above | below), float)


def _weights(terms: Terms, have_nm: Floats) -> Floats:
    return np.asarray(np.array(list(terms.values())) @ resampling(have_nm, np.array(list(terms), float)))
