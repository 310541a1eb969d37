"""XGBoost, fitted so that its splits survive single precision."""

from typing import Any, Self

from xgboost import XGBClassifier

from edge.arrays import Floats, Ints

CLEARANCE = 1e-4
"""In standard deviations: far above float32's rounding, and far below anything that tells classes apart."""


class BoostedTrees(XGBClassifier):
    """XGBoost splits right at training values, where the aircraft's rounding would pick the side. This clears them."""

    def fit(self, X: Floats, y: Ints, **options: Any) -> Self:
        super().fit(X - CLEARANCE * X.std(axis=0), y, **options)
        return self
