"""The canopy's slope under each keyframe.

A narrow lens measures heights weakly, so the adjustment must expect them near a surface. Were that surface level, a
hillside would be flattened, and the map would shrink towards its foot.
"""

import numpy as np

from edge.arrays import Array, Floats, Ints
from edge.compiled import compiled
from edge.pipeline.small_systems import solve_small

SLOPE_KEYFRAMES = 8
"""A slope is fitted to what this many keyframes on either side have seen."""

LEVEL_PULL_M2 = 150.0
"""Like a dozen landmarks on level ground, a few metres out: it settles a slope that nothing else does."""


@compiled
def fall(slope: complex, step_m: complex) -> float:
    return slope.real * step_m.real + slope.imag * step_m.imag


@compiled
def fit_slopes(slopes: Array, first: int, points: Floats, keyframes: Ints, counts: Ints, ids: Ints) -> None:
    """Set the slopes from `first` on, by planes through the landmarks."""
    # Running sums of 1, north, east and down, times the first three: a plane's normal equations over any run.
    sums = np.zeros((len(slopes) - first + 1, 3, 4))
    for mark in ids:
        terms = 1.0, points[mark, 0], points[mark, 1], points[mark, 2]
        for k in keyframes[mark, : counts[mark]]:
            if k >= first and counts[mark] > 2:
                for i in range(3):
                    for j in range(4):
                        sums[k - first + 1, i, j] += terms[i] * terms[j]
    for k in range(1, len(sums)):
        for i in range(3):
            for j in range(4):
                sums[k, i, j] += sums[k - 1, i, j]
    for k in range(len(sums) - 1):
        run = sums[min(k + 1 + SLOPE_KEYFRAMES, len(sums) - 1)] - sums[max(k - SLOPE_KEYFRAMES, 0)]
        run[1, 1] += LEVEL_PULL_M2
        run[2, 2] += LEVEL_PULL_M2
        plane = solve_small(run[:, :3].copy(), run[:, 3].copy())
        slopes[first + k] = complex(plane[1], plane[2])
