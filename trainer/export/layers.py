"""A fitted pipeline as the card's layers, with everything linear folded together and unused bands dropped."""

import json
from typing import Any

import numpy as np
from imblearn.pipeline import Pipeline
from msgspec.structs import replace
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from edge.arrays import Floats, Ints
from edge.formats.model_layers import Brightness, Dense, Layer, Ratios, Rbf, Trees
from trainer.estimators.boosting import BoostedTrees
from trainer.estimators.elm import ExtremeLearningMachine
from trainer.estimators.plsda import PLSDA
from trainer.estimators.radial import RadialClassifier
from trainer.steps.brightness import BrightnessNormaliser
from trainer.steps.indices import SOFTENING, VegetationIndices
from trainer.steps.smoothing import SavitzkyGolay


def to_layers(pipeline: Pipeline, bands: int) -> tuple[Ints, tuple[Layer, ...]]:
    """The columns of the training spectra that the model reads, and the layers that start from those."""
    layers: list[Layer] = [_linear(np.eye(bands))]
    for _, step in pipeline.steps:
        for layer in () if hasattr(step, "fit_resample") else _layers_of(step):
            layers += _folded(layers.pop(), layer)
    first, *rest = layers
    if isinstance(first, Ratios):
        used = np.flatnonzero(first.numerators.any(axis=0) | first.denominators.any(axis=0))
        return used, (Ratios(first.numerators[:, used], first.denominators[:, used], first.softening), *rest)
    assert isinstance(first, Dense)
    used = np.flatnonzero(first.weights.any(axis=0))
    first = replace(first, weights=first.weights[:, used])
    only_picks = np.array_equal(first.weights, np.eye(len(used))) and not first.bias.any()
    return used, tuple(rest) if only_picks else (first, *rest)


def _folded(earlier: Layer, later: Layer) -> list[Layer]:
    if isinstance(earlier, Dense) and earlier.activation == "none":
        if isinstance(later, Dense):
            return [Dense(later.weights @ earlier.weights, later.weights @ earlier.bias + later.bias, later.activation)]
        if isinstance(later, Ratios) and not earlier.bias.any():
            return [Ratios(later.numerators @ earlier.weights, later.denominators @ earlier.weights, later.softening)]
    return [earlier, later]


def _layers_of(step: Any) -> list[Layer]:
    match step:
        case SelectorMixin() | ColumnTransformer():
            return [_linear(step.transform(np.eye(step.n_features_in_)).T)]
        case BrightnessNormaliser():
            return [Brightness()]
        case SavitzkyGolay():
            return [_linear(step.matrix_)]
        case VegetationIndices():
            return [Ratios(step.numerators_, step.denominators_, SOFTENING)]
        case StandardScaler():
            return [Dense(np.diag(1 / step.scale_), -step.mean_ / step.scale_)]
        case PCA():
            return [Dense(step.components_, -step.components_ @ step.mean_)]
        case LogisticRegression() | PLSDA():
            return [_scores(step.coef_, step.intercept_)]
        case RadialClassifier():
            return [Rbf(step.centres_, step.gamma_), _scores(step.coef_, step.intercept_)]
        case ExtremeLearningMachine():
            return [Dense(step.hidden_weights_, step.hidden_bias_, "sigmoid"), _scores(step.coef_, step.intercept_)]
        case MLPClassifier():
            *hidden, (weights, bias) = zip(step.coefs_, step.intercepts_, strict=True)
            return [*(Dense(into.T, offset, "relu") for into, offset in hidden), _scores(weights.T, bias)]
        case BoostedTrees():
            return [_trees(step)]
    raise TypeError(f"{type(step).__name__} has no layers")


def _linear(weights: Floats) -> Dense:
    return Dense(weights, np.zeros(len(weights)))


def _scores(weights: Floats, bias: Floats) -> Dense:
    """A lone logit is the second class's score against 0 for the first."""
    if len(weights) == 1:
        return Dense(np.vstack([np.zeros_like(weights), weights]), np.append(0, bias))
    return Dense(weights, bias)


def _trees(boosted: BoostedTrees) -> Trees:
    learner = json.loads(boosted.get_booster().save_raw("json"))["learner"]
    forest = learner["gradient_booster"]["model"]
    trees, outputs = forest["trees"], np.array(forest["tree_info"])
    sizes = np.array([len(tree["left_children"]) for tree in trees])
    roots = sizes.cumsum() - sizes
    left, right, feature, value = (
        np.concatenate([tree[key] for tree in trees])
        for key in ("left_children", "right_children", "split_indices", "split_conditions")
    )
    left, right = (np.where(child < 0, -1, child + np.repeat(roots, sizes)) for child in (left, right))
    bias = np.broadcast_to(np.asarray(boosted.intercept_, float), outputs.max() + 1)
    if len(bias) == 1:  # Two classes: one logit, which starts from a probability.
        outputs, bias = outputs + 1, np.append(0, np.log(bias / (1 - bias)))
    return Trees(roots, outputs, feature, value.astype(np.float32).astype(float), left, right, bias)
