"""The extreme learning machine."""

import numpy as np
from scipy.special import expit
from sklearn.utils import check_random_state

from edge.arrays import Floats
from trainer.estimators.base import ScoringClassifier
from trainer.estimators.radial import spread


class ExtremeLearningMachine(ScoringClassifier):
    """One layer of sigmoid nodes with random weights; only the output is fitted, by ridge regression."""

    def __init__(self, hidden_nodes: int = 35, ridge: float = 0.01, random_state: int = 0) -> None:
        self.hidden_nodes = hidden_nodes
        self.ridge = ridge
        self.random_state = random_state

    def _fit(self, X: Floats, one_hot: Floats) -> None:
        random = check_random_state(self.random_state)
        # Scaled and centred on the data, so that each node works where a sigmoid bends, whatever the units.
        self.hidden_weights_ = random.normal(size=(self.hidden_nodes, X.shape[1])) / np.sqrt(spread(X))
        self.hidden_bias_ = random.normal(size=self.hidden_nodes) - self.hidden_weights_ @ X.mean(axis=0)
        self._regress(self._features(X), one_hot, self.ridge * np.eye(self.hidden_nodes))

    def _features(self, X: Floats) -> Floats:
        return np.asarray(expit(X @ self.hidden_weights_.T + self.hidden_bias_))
