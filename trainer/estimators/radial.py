"""What the two kernel machines share."""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from edge.arrays import Floats
from trainer.estimators.base import ScoringClassifier


class RadialClassifier(ScoringClassifier):
    """Its features are a sample's likeness to each of `centres_`."""

    centres_: Floats
    gamma_: float

    def _features(self, X: Floats) -> Floats:
        return np.asarray(rbf_kernel(X, self.centres_, gamma=self.gamma_))


def spread(X: Floats) -> float:
    """The mean squared distance from the middle of the data: the unit that a kernel's width is given in."""
    return float(X.var(axis=0).sum()) or 1.0
