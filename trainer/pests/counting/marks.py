"""What is solid and dark on the trap: neither shadow nor a printed line."""

import math

import cv2
import numpy as np

from edge.arrays import Array

DARK = 85
"""Of 255. An insect's own shadow seldom takes a third of the light."""
FAINT = 50
"""Lines are traced down to this darkness, so that a pale grid does not fall into dashes."""
EDGE = 0.62
"""A mark ends at this share of the darkest point nearby: a little over half, as its shadow lies just outside."""
NEARBY_PX = 9
FIBRE_PX = 1.3
"""Half the width of a hair, which thickens a line that it lies along."""
THICKEST_LINE = 0.011
"""As a share of the trap's width: 2.5 mm on a card. A long mark that is thicker is a chain of insects."""


def find_marks(dark: Array, floor: Array, trap_px: float) -> Array:
    """(rows, columns) uint8, 1 on 0."""
    edge = cv2.convertScaleAbs(cv2.dilate(dark, np.ones((NEARBY_PX, NEARBY_PX), np.uint8)), alpha=EDGE)
    faint = (dark > np.maximum(edge, FAINT)).view(np.uint8) & floor
    marks = faint & (dark > DARK)
    lines = _long_marks(faint, trap_px)
    half_width = _half_width(lines) if lines.any() else math.inf
    if half_width <= THICKEST_LINE * trap_px / 2:
        # On the lines, only what holds a disc too large for a crossing is left.
        return np.asarray(opened(marks & lines, math.sqrt(2) * half_width + FIBRE_PX) | (marks > lines))
    return np.asarray(marks)


def depth(mask: Array) -> Array:
    """Each pixel's distance to the nearest empty one."""
    return cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_5)


def opened(mask: Array, radius_px: float) -> Array:
    """What a disc can reach while it stays inside the mask. The cost does not grow with the radius."""
    return np.asarray((depth((depth(mask) <= radius_px).view(np.uint8)) <= radius_px) & mask)


def _long_marks(faint: Array, trap_px: float) -> Array:
    """Those that run a quarter of the way across the trap."""
    painted = faint.copy()  # Labelling every mark, with its size, takes several times as long.
    for outline in cv2.findContours(faint, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        column, row = outline[0, 0].tolist()
        if max(cv2.boundingRect(outline)[2:]) > trap_px / 4 and painted[row, column] == 1:
            cv2.floodFill(painted, None, (column, row), (2,), flags=8)
    return np.asarray(painted == 2).view(np.uint8)


def _half_width(lines: Array) -> float:
    inside = depth(lines)
    spine = inside[(inside >= cv2.dilate(inside, np.ones((3, 3), np.uint8))) & (inside > 0)]
    usual = np.median(spine)
    return float(np.quantile(spine[spine < 2 * usual], 0.75))  # Insects that lie on the lines are left out.
