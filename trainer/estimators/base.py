"""What the classifiers here share: a score for each class, which a fitted temperature turns into probabilities."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from edge.arrays import Array, Floats

DOUBT = 0.02
"""The share of labels taken to be wrong. Without it, a perfect fit would give probabilities of 0 and 1 only."""


class ScoringClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Scores are `features(X) @ coef_.T + intercept_`. A single temperature never changes which class wins."""

    coef_: Floats
    """(classes, features)"""
    intercept_: Floats

    @abstractmethod
    def _fit(self, X: Floats, one_hot: Floats) -> None:
        """Set `coef_`, `intercept_` and whatever `_features` needs."""

    def _features(self, X: Floats) -> Floats:
        return X

    def fit(self, X: Array, y: Array) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(y)
        self.classes_, truth = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds 1 class, and a classifier needs two")
        one_hot = np.eye(len(self.classes_))[truth]
        self._fit(X, one_hot)

        scores, targets = self._scores(X), (1 - DOUBT) * one_hot + DOUBT / len(self.classes_)
        sharpness = minimize_scalar(
            lambda factor: -np.sum(targets * log_softmax(factor * scores, axis=1)),
            bounds=(0.1, 30),
            options={"xatol": 0.01},
        ).x
        self.coef_, self.intercept_ = sharpness * self.coef_, sharpness * self.intercept_
        return self

    def predict_proba(self, X: Array) -> Floats:
        check_is_fitted(self)
        return np.asarray(softmax(self._scores(validate_data(self, X, dtype=np.float64, reset=False)), axis=1))

    def predict(self, X: Array) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _scores(self, X: Floats) -> Floats:
        batches = np.array_split(X, len(X) // 2000 + 1)  # A kernel's features are thousands wide.
        return np.vstack([self._features(batch) @ self.coef_.T + self.intercept_ for batch in batches])

    def _regress(self, features: Floats, one_hot: Floats, penalty: Floats) -> None:
        """Least squares under a quadratic `penalty` on the weights, (features, features); the bias goes free."""
        mean = features.mean(axis=0)
        centred = features - mean
        self.coef_ = np.linalg.solve(centred.T @ centred + penalty, centred.T @ one_hot).T
        self.intercept_ = one_hot.mean(axis=0) - self.coef_ @ mean
