"""scikit-learn's RBF support vector machine, with probabilities that agree with its decisions."""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from edge.arrays import Floats
from trainer.estimators.radial import RadialClassifier, spread
from trainer.sampling import at_most_per_class


class KernelSVM(RadialClassifier):
    """Each class against the rest, with `gamma` relative to the data's spread.

    Fitting is quadratic in rows, and a frame's cost grows with them, so it takes a sample of at most `max_rows`.
    """

    def __init__(self, C: float = 1.0, gamma: float = 1.0, max_rows: int = 3000, random_state: int = 0) -> None:
        self.C = C
        self.gamma = gamma
        self.max_rows = max_rows
        self.random_state = random_state

    def _fit(self, X: Floats, one_hot: Floats) -> None:
        classes = one_hot.shape[1]
        rows = at_most_per_class(one_hot.argmax(axis=1), self.max_rows // classes, self.random_state)
        X, one_hot = X[rows], one_hot[rows]
        self.gamma_ = self.gamma / spread(X)
        weights, self.intercept_ = np.zeros((classes, len(X))), np.zeros(classes)
        likeness = rbf_kernel(X, gamma=self.gamma_)  # Once for all classes, and faster than libsvm's loops.
        for index in range(1 if classes == 2 else 0, classes):  # Of two classes, the first keeps a score of 0.
            machine = SVC(C=self.C, kernel="precomputed").fit(likeness, one_hot[:, index])
            weights[index, machine.support_], self.intercept_[index] = machine.dual_coef_[0], machine.intercept_[0]
        supporting = weights.any(axis=0)
        self.centres_, self.coef_ = X[supporting], weights[:, supporting]
