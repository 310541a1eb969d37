"""Leaving out the training spectra that are least like their own class: cloud, shake, seams and weeds."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import OneClassSVM
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from edge.arrays import Array, Floats
from trainer.estimators.radial import spread

MAX_ROWS = 500
"""A class's outline is as clear from this many as from all, and fitting is quadratic."""

GAMMA = 0.1
"""Relative to the class's spread. So wide a kernel wraps a class whole, and never a clump of strays by itself."""

NU = 0.5
"""The outline rests on the outer half of the class. With fewer, the strays themselves would hold it up."""


class OutlierCleaner(BaseEstimator):  # type: ignore[misc]
    """A OneClassSVM for each class removes the `share` of it that lies furthest out; `kept_` marks the rest.

    It is a sampler: imbalanced-learn's Pipeline applies it when fitting, and never to the rows that it predicts.
    """

    def __init__(self, share: float = 0.02, random_state: int = 0) -> None:
        self.share = share
        self.random_state = random_state

    def fit(self, X: Array, y: Array) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.kept_ = np.ones(len(X), bool)
        for rows in (np.flatnonzero(y == label) for label in np.unique(y)):
            if count := int(self.share * len(rows)):
                self.kept_[rows[np.argsort(self._likeness(X[rows]), kind="stable")[:count]]] = False
        return self

    def fit_resample(self, X: Array, y: Array) -> tuple[Array, Array]:
        kept = self.fit(X, y).kept_
        return X[kept], y[kept]

    def _likeness(self, X: Floats) -> Floats:
        sample = X[check_random_state(self.random_state).permutation(len(X))[:MAX_ROWS]]
        gamma = GAMMA / spread(sample)
        # The kernel is precomputed because one matrix product is many times faster than libsvm's loops.
        outline = OneClassSVM(kernel="precomputed", nu=NU).fit(rbf_kernel(sample, gamma=gamma))
        return np.asarray(rbf_kernel(X, sample[outline.support_], gamma=gamma) @ outline.dual_coef_[0])
