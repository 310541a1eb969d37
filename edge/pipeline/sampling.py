"""Reading a plane between its pixels, inside kernels."""

import math

from edge.arrays import Floats
from edge.compiled import compiled


@compiled
def bilinear(plane: Floats, line: float, sample: float) -> float:
    """NaN outside the plane."""
    if not (0 <= line <= plane.shape[0] - 1 and 0 <= sample <= plane.shape[1] - 1):
        return math.nan
    y, x = min(int(line), plane.shape[0] - 2), min(int(sample), plane.shape[1] - 2)
    upper = plane[y, x] + (sample - x) * (plane[y, x + 1] - plane[y, x])
    lower = plane[y + 1, x] + (sample - x) * (plane[y + 1, x + 1] - plane[y + 1, x])
    return float(upper + (line - y) * (lower - upper))
