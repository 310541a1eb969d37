"""From a card's layers to the program that the kernel runs, simplified on the way."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edge.arrays import Array, Floats, Ints
from edge.formats.model import ModelCard
from edge.formats.model_layers import Brightness, Dense, Layer, Ratios, Rbf, Trees
from edge.pipeline.scoring import steps
from edge.pipeline.scoring.table import Table, tabulate

_ACTIVATIONS = {"relu": steps.RELU, "sigmoid": steps.SIGMOID}
_NEGLIGIBLE = 1e-10
"""A component this much weaker than the strongest is float64's rounding."""


@dataclass(frozen=True, slots=True)
class Program:
    """Turns reflectance at the card's wavelengths into one output, the alert probability. See `steps`."""

    steps: Ints
    numbers: Floats
    links: Ints

    def logistic_numbers(self, bands: int) -> Floats | None:
        """For a logistic regression on two bands, what `kernel.score_logistic` takes."""
        operations = self.steps[:, 0].tolist()
        if bands == 2 and operations == [steps.DENSE, steps.SIGMOID]:
            return self.numbers
        if bands == 2 and operations == [steps.BRIGHTNESS, steps.DENSE, steps.SIGMOID]:
            return np.roll(self.numbers, -1)
        return None


class _Step(NamedTuple):
    operation: int
    outputs: int
    numbers: Sequence[Array | float] = ()
    links: Sequence[Array | int] = ()


def build_program(card: ModelCard) -> Program:
    layers = list(card.layers)
    two_sided = sorted(card.alerts) == [False, True]
    if two_sided:  # A softmax over two scores is the sigmoid of their difference.
        layers.append(Dense(np.where(card.alerts, 1.0, -1.0)[None], np.zeros(1), "sigmoid"))
    listed: list[_Step] = []
    width = len(card.wavelengths_nm)
    for layer in _simplified(layers):
        width = layer.width(width)
        listed += _steps(layer, width)
    if not two_sided:
        listed.append(_Step(steps.ALERT_SHARE, 1, [card.alerts]))
    return _pack(listed)


def _simplified(layers: list[Layer]) -> list[Layer | Table]:
    """Merge linear layers where that saves work, and tabulate a last radial kernel on two features."""
    merged: list[Layer] = []
    for layer in layers:
        last = merged[-1] if merged else None
        if isinstance(layer, Dense) and isinstance(last, Dense) and last.activation == "none":
            weights = layer.weights.astype(np.float64)
            if len(weights) * last.weights.shape[1] <= weights.size + last.weights.size:
                merged[-1] = Dense(weights @ last.weights, weights @ last.bias + layer.bias, layer.activation)
                continue
        merged.append(layer)
    match merged:
        case [*before, Rbf() as rbf, Dense() as dense] if rbf.centres.shape[1] == 2:
            if table := tabulate(rbf, dense):
                return [*before, table, Dense(np.eye(len(dense.bias)), np.zeros(len(dense.bias)), dense.activation)]
    return [part for layer in merged for part in (_factored(layer) if isinstance(layer, Dense) else [layer])]


def _factored(layer: Dense) -> list[Dense]:
    """A wide layer that sees only a few components of its inputs is cheaper as two thin ones."""
    left, strengths, right = np.linalg.svd(layer.weights.astype(np.float64), full_matrices=False)
    rank = max(1, int(np.count_nonzero(strengths > _NEGLIGIBLE * strengths[0])))
    if rank * sum(layer.weights.shape) >= layer.weights.size:
        return [layer]
    return [Dense(right[:rank], np.zeros(rank)), Dense((left * strengths)[:, :rank], layer.bias, layer.activation)]


def _steps(layer: Layer | Table, outputs: int) -> Iterator[_Step]:
    match layer:
        case Brightness():
            yield _Step(steps.BRIGHTNESS, outputs, [layer.floor])
        case Ratios():
            yield _Step(steps.DENSE, 2 * outputs, [np.zeros(2 * outputs), layer.numerators, layer.denominators])
            yield _Step(steps.DIVIDE, outputs, [layer.softening])
        case Dense():
            yield _Step(steps.DENSE, outputs, [layer.bias, layer.weights])
            if layer.activation != "none":
                yield _Step(_ACTIVATIONS[layer.activation], outputs)
        case Rbf():
            origin = layer.centres.mean(axis=0, dtype=np.float64).astype(np.float32)
            centres, gamma = layer.centres.astype(np.float64) - origin, layer.gamma
            yield _Step(steps.RBF, outputs, [gamma, origin, 2 * gamma * centres, -gamma * (centres**2).sum(axis=1)])
        case Table():
            yield _Step(steps.TABLE, outputs, [layer.first, layer.nodes_per_unit, layer.scores], [len(layer.scores[0])])
        case Trees():
            nodes = np.column_stack([layer.feature, layer.left, layer.right])
            leaves = np.flatnonzero(layer.left < 0)
            nodes[leaves] = leaves[:, None] * [0, 1, 1]
            trees = np.column_stack([layer.roots, layer.depths(), layer.outputs])
            yield _Step(steps.TREES, outputs, [layer.bias, layer.value], [len(trees), trees, nodes])


def _pack(listed: list[_Step]) -> Program:
    rows = []
    numbers: list[Array] = []
    links: list[Array] = [np.empty(0, np.uint32)]
    for step in listed:
        rows.append((step.operation, step.outputs, sum(map(len, numbers)), sum(map(len, links))))
        numbers += [np.ravel(part).astype(np.float32) for part in step.numbers]
        links += [np.ravel(part).astype(np.uint32) for part in step.links]
    return Program(np.array(rows, np.int64), np.concatenate(numbers), np.concatenate(links))
