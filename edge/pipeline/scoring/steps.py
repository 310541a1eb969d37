"""The arithmetic of each kind of layer, compiled, over a block of pixels: features are (width, pixels).

A program is three arrays, so that one compiled kernel runs every model. Each row of `steps` is an operation, its
number of outputs, and where its arguments begin in `numbers` and in `links`. `program` lays them out.
"""

import numpy as np

from edge.arrays import Floats, Ints
from edge.compiled import compiled

BRIGHTNESS, DIVIDE, DENSE, RELU, SIGMOID, RBF, TABLE, TREES, ALERT_SHARE = range(9)

ONE = np.float32(1)
_EXP_LIMIT = np.float32(60)
"""e^±60 is as good as 0 or infinity, and keeps products clear of denormal numbers, which are slow."""

_NARROW = 16
"""With no more outputs than this, BLAS spends longer rearranging the pixels than multiplying them."""

_TAYLOR = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))


@compiled
def exp(x: np.float32) -> np.float32:
    """e^x to float32's precision, as 2^k e^r with a small r. The C library's exp cannot be vectorised."""
    x = min(max(x, -_EXP_LIMIT), _EXP_LIMIT)
    k = np.rint(x * np.float32(1 / np.log(2)))
    r = x - k * np.float32(np.log(2))
    series = np.float32(0)
    for coefficient in _TAYLOR:
        series = series * r + coefficient
    return np.float32(series * np.int32((np.int32(k) + 127) << 23).view(np.float32))


@compiled
def sigmoid(x: np.float32) -> np.float32:
    return ONE / (ONE + exp(-x))


@compiled
def run(steps: Ints, numbers: Floats, links: Ints, x: Floats) -> Floats:
    """Apply a program to finite features, which it may overwrite."""
    for step in steps:
        operation, outputs, arguments = step[0], step[1], numbers[step[2] :]
        if operation == BRIGHTNESS:
            _brightness(x, arguments[0])
        elif operation == DIVIDE:
            x = _divide(x, arguments[0])
        elif operation == DENSE:
            x = _dense(x, outputs, arguments)
        elif operation == RBF:
            x = _rbf(x, outputs, arguments)
        elif operation == TABLE:
            x = _table(x, outputs, arguments, links[step[3]])
        elif operation == TREES:
            x = _trees(x, outputs, arguments, links[step[3] :])
        elif operation == ALERT_SHARE:
            x = _alert_share(x, arguments)
        else:
            _activate(x.reshape(x.size), operation)
    return x


@compiled
def _activate(x: Floats, operation: int) -> None:
    for i in range(x.size):
        x[i] = sigmoid(x[i]) if operation == SIGMOID else max(x[i], np.float32(0))


@compiled
def _brightness(x: Floats, floor: float) -> None:
    width, pixels = x.shape
    scale = np.zeros(pixels, np.float32)
    for row in range(width):
        for i in range(pixels):
            scale[i] += x[row, i]
    for i in range(pixels):
        scale[i] = ONE / max(scale[i] / np.float32(width), floor)
    for row in range(width):
        for i in range(pixels):
            x[row, i] *= scale[i]


@compiled
def _divide(x: Floats, softening: float) -> Floats:
    """The first half of the rows over the second."""
    half = len(x) // 2
    for row in range(half):
        above, below = x[row], x[half + row]
        for i in range(above.size):
            above[i] *= below[i] / max(below[i] * below[i] + softening * softening, np.float32(1e-30))
    return x[:half]


@compiled
def _dense(x: Floats, outputs: int, arguments: Floats) -> Floats:
    """Arguments: bias, weights."""
    weights = arguments[outputs : outputs * (1 + len(x))].reshape(outputs, len(x))
    y: Floats = _narrow_product(weights, x) if outputs <= _NARROW else np.dot(weights, x)
    for row in range(outputs):
        bias = arguments[row]
        for i in range(y.shape[1]):
            y[row, i] += bias
    return y


@compiled
def _narrow_product(weights: Floats, x: Floats) -> Floats:
    """weights @ x, four inputs at a time, so that the sums are loaded and stored a quarter as often."""
    (outputs, inputs), pixels = weights.shape, x.shape[1]
    y = np.zeros((outputs, pixels), np.float32)
    for first in range(0, inputs - 3, 4):
        x0, x1, x2, x3 = x[first], x[first + 1], x[first + 2], x[first + 3]
        for row in range(outputs):
            w = weights[row, first:]
            w0, w1, w2, w3 = w[0], w[1], w[2], w[3]
            for i in range(pixels):
                y[row, i] += w0 * x0[i] + w1 * x1[i] + w2 * x2[i] + w3 * x3[i]
    for left in range(inputs - inputs % 4, inputs):
        for row in range(outputs):
            weight = weights[row, left]
            for i in range(pixels):
                y[row, i] += weight * x[left, i]
    return y


@compiled
def _rbf(x: Floats, outputs: int, arguments: Floats) -> Floats:
    """−γ|x − c|² is 2γ c·x − γ|c|² − γ|x|², a matrix product. Arguments: γ, an origin near the centres, 2γc, −γ|c|²."""
    width, pixels = x.shape
    gamma, origin, rest = arguments[0], arguments[1:], arguments[1 + width :]
    squares = np.zeros(pixels, np.float32)
    for row in range(width):
        shift = origin[row]
        for i in range(pixels):
            x[row, i] -= shift
            squares[i] += gamma * x[row, i] * x[row, i]
    y: Floats = np.dot(rest[: outputs * width].reshape(outputs, width), x)
    for row in range(outputs):
        bias = rest[outputs * width + row]
        for i in range(pixels):
            y[row, i] = exp(y[row, i] + bias - squares[i])
    return y


@compiled
def _table(x: Floats, outputs: int, arguments: Floats, side: int) -> Floats:
    """Bilinear, clamped at the edges. Arguments: the first node (2), nodes per unit (2), (outputs, side, side)."""
    pixels = x.shape[1]
    first_0, first_1, density_0, density_1 = arguments[0], arguments[1], arguments[2], arguments[3]
    zero, last = np.float32(0), np.float32(side - 1.001)
    cells = np.empty(pixels, np.uint32)
    for i in range(pixels):
        u, v = (
            min(last, max(zero, (x[0, i] - first_0) * density_0)),
            min(last, max(zero, (x[1, i] - first_1) * density_1)),
        )
        x[0, i], x[1, i] = u - np.floor(u), v - np.floor(v)
        cells[i] = min(np.uint32(np.int32(u) * side + np.int32(v)), np.uint32(side * (side - 1) - 2))
    y = np.empty((outputs, pixels), np.float32)
    for row in range(outputs):
        at = 4 + row * side * side
        here, right, below, across = (
            arguments[at:],
            arguments[at + 1 :],
            arguments[at + side :],
            arguments[at + side + 1 :],
        )
        for i in range(pixels):
            cell = cells[i]
            near = here[cell] + x[1, i] * (right[cell] - here[cell])
            far = below[cell] + x[1, i] * (across[cell] - below[cell])
            y[row, i] = near + x[0, i] * (far - near)
    return y


@compiled
def _trees(x: Floats, outputs: int, arguments: Floats, links: Ints) -> Floats:
    """All pixels go down a tree together, a level at a time, without a branch; a leaf leads to itself.

    Arguments: bias, each node's value. Links: the count of trees; each tree's root, depth and output; each node's
    feature, left child and right child.
    """
    pixels, trees = x.shape[1], np.int64(links[0])
    values, nodes = arguments[outputs:], links[1 + 3 * trees :]
    y = np.empty((outputs, pixels), np.float32)
    for row in range(outputs):
        y[row] = arguments[row]
    at = np.empty(pixels, np.uint32)
    for tree in range(trees):
        root, depth, output = links[1 + 3 * tree], links[2 + 3 * tree], links[3 + 3 * tree]
        at[:] = root
        for _ in range(depth):
            for i in range(pixels):
                node = np.uint64(3) * at[i]
                at[i] = nodes[node + np.uint64(2) - np.uint64(x[nodes[node], i] < values[at[i]])]
        for i in range(pixels):
            y[output, i] += values[at[i]]
    return y


@compiled
def _alert_share(x: Floats, alerts: Floats) -> Floats:
    """(1, pixels) the softmax of the classes' scores, summed over those whose entry in `alerts` is 1."""
    classes, pixels = x.shape
    top, total, share = x[0].copy(), np.zeros(pixels, np.float32), np.zeros((1, pixels), np.float32)
    for row in range(classes):
        for i in range(pixels):
            top[i] = max(top[i], x[row, i])
    for row in range(classes):
        alert = alerts[row]
        for i in range(pixels):
            odds = exp(x[row, i] - top[i])
            total[i] += odds
            share[0, i] += alert * odds
    for i in range(pixels):
        share[0, i] = min(share[0, i] / total[i], ONE)
    return share
