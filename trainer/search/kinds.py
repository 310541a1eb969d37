"""The kinds of classifier, from the simplest, each with the settings that the search tries."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from trainer.estimators.boosting import BoostedTrees
from trainer.estimators.elm import ExtremeLearningMachine
from trainer.estimators.lssvm import LeastSquaresSVM
from trainer.estimators.plsda import PLSDA
from trainer.estimators.svm import KernelSVM

Settings = dict[str, Any]


@dataclass(frozen=True)
class Kind:
    title: str
    make: Callable[..., Any]
    grid: tuple[Settings, ...]
    """From the most restrained, which wins a tie."""
    linear: bool = False


KINDS = {
    "lr": Kind(
        "Logistic regression",
        partial(LogisticRegression, solver="newton-cholesky", warm_start=True),
        tuple({"C": C} for C in (0.003, 0.03, 0.3, 3.0, 30.0)),
        linear=True,
    ),
    "plsda": Kind("PLS-DA", PLSDA, tuple({"components": count} for count in (2, 3, 5, 8, 12)), linear=True),
    "elm": Kind(
        "Extreme learning machine",
        ExtremeLearningMachine,
        tuple({"hidden_nodes": nodes} for nodes in range(15, 52, 4)),
    ),
    "lssvm": Kind(
        "Least-squares SVM",
        partial(LeastSquaresSVM, max_centres=128),
        tuple({"C": C, "gamma": gamma} for gamma in (0.1, 0.5) for C in (0.3, 10.0)),
    ),
    "svm": Kind(
        "Support vector machine",
        KernelSVM,
        ({"C": 0.3, "gamma": 0.1}, {"C": 1.0, "gamma": 0.3}, {"C": 5.0, "gamma": 1.0}),
    ),
    "xgboost": Kind(
        "XGBoost",
        partial(BoostedTrees, n_estimators=40, min_child_weight=3, subsample=0.6, reg_alpha=0.125, n_jobs=1),
        tuple({"max_depth": depth, "learning_rate": rate} for depth, rate in ((2, 0.15), (4, 0.15), (7, 0.06))),
    ),
    "mlp": Kind(
        "BP network",
        partial(MLPClassifier, max_iter=50, learning_rate_init=0.005, tol=0.003, n_iter_no_change=4),
        (
            {"hidden_layer_sizes": (16, 8), "alpha": 1.0},
            {"hidden_layer_sizes": (32, 16), "alpha": 0.1},
            {"hidden_layer_sizes": (64, 32), "alpha": 0.01},
        ),
    ),
}
