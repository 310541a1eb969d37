"""The least-squares support vector machine."""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import check_random_state

from edge.arrays import Floats
from trainer.estimators.radial import RadialClassifier, spread

RIDGE = 0.02
"""Close centres would otherwise get huge weights that cancel, which single precision cannot follow."""


class LeastSquaresSVM(RadialClassifier):
    """Regresses one-hot classes on an RBF kernel, whose `gamma` is relative to the data's spread.

    Every training row of an LS-SVM is a support vector. Past `max_centres` rows, a random subset stands for them
    (the fixed-size LS-SVM), which bounds the cost of a frame; all rows still take part in the fit.
    """

    def __init__(self, C: float = 10.0, gamma: float = 1.0, max_centres: int = 400, random_state: int = 0) -> None:
        self.C = C
        self.gamma = gamma
        self.max_centres = max_centres
        self.random_state = random_state

    def _fit(self, X: Floats, one_hot: Floats) -> None:
        self.centres_ = X[check_random_state(self.random_state).permutation(len(X))[: self.max_centres]]
        self.gamma_ = self.gamma / spread(X)
        among_centres = rbf_kernel(self.centres_, gamma=self.gamma_)
        self._regress(self._features(X), one_hot, among_centres / self.C + RIDGE * np.eye(len(among_centres)))
