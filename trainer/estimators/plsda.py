"""Partial least squares discriminant analysis."""

import numpy as np
from sklearn.cross_decomposition import PLSRegression

from edge.arrays import Floats
from trainer.estimators.base import ScoringClassifier


class PLSDA(ScoringClassifier):
    """Regresses one-hot classes on a few latent components, and takes the largest."""

    def __init__(self, components: int = 5) -> None:
        self.components = components

    def _fit(self, X: Floats, one_hot: Floats) -> None:
        rank = np.linalg.matrix_rank(np.atleast_2d(np.cov(X, rowvar=False)), hermitian=True)
        regression = PLSRegression(int(np.clip(rank, 1, self.components)), scale=False).fit(X, one_hot)
        self.coef_ = regression.coef_
        self.intercept_ = one_hot.mean(axis=0) - self.coef_ @ X.mean(axis=0)
