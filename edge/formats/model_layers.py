"""A model's arithmetic as a short list of layers, from which the fused kernel is built.

Each layer turns one pixel's features into the next. The first takes reflectance at the card's wavelengths; the last
gives a score for each class, and a softmax over those is the graph's `probabilities`. Whatever is linear (smoothing,
standardising, Platt scaling) is folded into a `Dense`. Each layer's `width` checks its arrays and counts its outputs.
"""

from typing import Literal

import numpy as np
from msgspec import Struct

from edge.arrays import Array

MAX_TREE_DEPTH = 32
"""Boosted trees are 3 to 10 deep. The kernel walks every pixel to a tree's full depth."""


class _Layer(Struct, frozen=True, tag=str.lower, forbid_unknown_fields=True):
    pass


class Brightness(_Layer, frozen=True):
    """x / max(mean(x), floor): the spectrum's shape, whatever the light."""

    floor: float = 1e-6

    def width(self, inputs: int) -> int:
        return inputs


class Ratios(_Layer, frozen=True):
    """Vegetation indices: n d / (d² + softening²), which is n / d but stays finite where d is 0.

    n = numerators @ x and d = denominators @ x; both matrices are (outputs, inputs).
    """

    numerators: Array
    denominators: Array
    softening: float = 1e-3

    def width(self, inputs: int) -> int:
        require(self.denominators.shape == self.numerators.shape, "an index lacks its denominator")
        return _rows(self.numerators, inputs)


class Dense(_Layer, frozen=True):
    """activation(weights @ x + bias), with weights (outputs, inputs) and bias (outputs,)."""

    weights: Array
    bias: Array
    activation: Literal["none", "relu", "sigmoid"] = "none"

    def width(self, inputs: int) -> int:
        require(self.bias.shape == self.weights.shape[:1], "a layer's bias does not fit its weights")
        return _rows(self.weights, inputs)


class Rbf(_Layer, frozen=True):
    """exp(-gamma |x - centre|²) for each of the centres, (outputs, inputs)."""

    centres: Array
    gamma: float

    def width(self, inputs: int) -> int:
        require(self.gamma > 0, "a radial kernel's gamma is not positive")
        return _rows(self.centres, inputs)


class Trees(_Layer, frozen=True):
    """Boosted trees: each adds its leaf's value to one output, which starts at its `bias`.

    `roots` and `outputs` are (trees,). The rest are (nodes,), over all trees, with children after their parents.
    A node goes `left` if x[feature] < value, else `right`. A leaf has left = -1, and `value` is what it adds.
    """

    roots: Array
    outputs: Array
    feature: Array
    value: Array
    left: Array
    right: Array
    bias: Array

    def width(self, inputs: int) -> int:
        nodes, per_node = self.value.size, (self.feature, self.left, self.right)
        require(
            all(array.shape == (nodes,) for array in (self.value, *per_node))
            and self.roots.shape == self.outputs.shape == (self.roots.size,)
            and self.bias.ndim == 1
            and all(array.dtype.kind in "iu" for array in (self.roots, self.outputs, *per_node)),
            "the trees' arrays do not fit one another",
        )
        splits = np.flatnonzero(self.left >= 0)
        require(
            _within(self.roots, 0, nodes)
            and _within(self.outputs, 0, self.bias.size)
            and _within(self.feature[splits], 0, inputs)
            and _within(self.left[splits], splits + 1, nodes)
            and _within(self.right[splits], splits + 1, nodes),
            "a tree points outside itself",
        )
        require(self.depths().max(initial=0) <= MAX_TREE_DEPTH, f"a tree is more than {MAX_TREE_DEPTH} deep")
        return self.bias.size

    def depths(self) -> Array:
        """(trees,) splits on each tree's longest path, counted to one past the limit."""
        below = np.zeros(self.value.size, np.int64)
        splits = np.flatnonzero(self.left >= 0)
        for _ in range(MAX_TREE_DEPTH + 1):
            below[splits] = 1 + np.maximum(below[self.left[splits]], below[self.right[splits]])
        return np.asarray(below[self.roots])


Layer = Brightness | Ratios | Dense | Rbf | Trees


def require(holds: object, fault: str) -> None:
    """The kernel checks no bounds, so nothing reaches it unchecked. msgspec reports a ValueError as invalid data."""
    if not holds:
        raise ValueError(fault)


def _rows(matrix: Array, inputs: int) -> int:
    require(matrix.shape[1:] == (inputs,) and len(matrix), f"a layer of shape {matrix.shape} is given {inputs} inputs")
    return len(matrix)


def _within(indices: Array, first: int | Array, end: int) -> bool:
    return bool(np.all((indices >= first) & (indices < end)))
