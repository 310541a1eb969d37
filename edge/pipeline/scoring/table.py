"""A radial kernel on two features, and the weighted sum that follows it, as a table to interpolate.

A pixel then costs four look-ups in place of an exponential for each of hundreds of support vectors.
"""

from dataclasses import dataclass

import numpy as np

from edge.arrays import Floats
from edge.formats.model_layers import Dense, Rbf

SCORE_TOLERANCE = 0.006
"""A probability moves by at most half of an error in the scores, so it stays within 0.005 with room to spare."""

SIDES = (129, 193, 257, 385, 513, 769, 1025)
"""Nodes along each axis, tried in turn. The largest is 4 MB an output; past it, the kernel is computed exactly."""


@dataclass(frozen=True, slots=True)
class Table:
    first: Floats
    nodes_per_unit: Floats
    """Both (2,)."""
    scores: Floats
    """(outputs, side, side)"""

    def width(self, inputs: int) -> int:
        return len(self.scores)


def tabulate(rbf: Rbf, dense: Dense) -> Table | None:
    """The smallest table that gives `dense` (before its activation) of `rbf` within tolerance, if there is one."""
    # Beyond this distance all the centres together add nothing, so clamping at the table's edge is exact.
    reach = np.sqrt(np.log(2 + np.abs(dense.weights).sum(axis=1).max() * 20 / SCORE_TOLERANCE) / rbf.gamma)
    low, high = rbf.centres.min(axis=0) - reach, rbf.centres.max(axis=0) + reach
    for side in SIDES:
        if np.max(high - low) / (side - 1) > 0.5 / np.sqrt(rbf.gamma):
            continue  # A whole bump could hide between the nodes.
        # A Gaussian is a product of one for each axis, so the whole grid is one matrix product.
        down, across = np.exp(-rbf.gamma * (np.linspace(low, high, side).T[:, :, None] - rbf.centres.T[:, None]) ** 2)
        scores = np.array([(down * row) @ across.T for row in dense.weights]) + dense.bias[:, None, None]
        # Linear interpolation is out by an eighth of the second difference, along each axis.
        error = sum(np.abs(np.diff(scores, 2, axis=axis)).max() for axis in (1, 2)) / 8
        if error <= SCORE_TOLERANCE:
            return Table(low, (side - 1) / (high - low), scores)
    return None
