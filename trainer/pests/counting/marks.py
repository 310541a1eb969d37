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
THICKEST_LINE = 0.011
"""As a share of the trap's width: 2.5 mm on a card. A long mark that is thicker is a chain of insects."""


def find_marks(dark: Array, floor: Array, trap_px: float) -> Array:
    """(rows, columns) uint8, 1 on 0."""
    edge = cv2.convertScaleAbs(cv2.dilate(dark, np.ones((NEARBY_PX, NEARBY_PX), np.uint8)), alpha=EDGE)
    faint = (dark > np.maximum(edge, FAINT)).view(np.uint8) & floor
    marks = faint & (dark > DARK)
    half_width = _half_width_of_lines(faint, trap_px)
    if 0 < half_width <= THICKEST_LINE * trap_px / 2:
        return opened(marks, math.sqrt(2) * half_width + 0.3)  # The disc that just misses fitting in a crossing.
    return np.asarray(marks)


def depth(mask: Array) -> Array:
    """Each pixel's distance to the nearest empty one."""
    return cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_5)


def opened(mask: Array, radius_px: float) -> Array:
    """What a disc can reach while it stays inside the mask. The cost does not grow with the radius."""
    return np.asarray((depth((depth(mask) <= radius_px).view(np.uint8)) <= radius_px) & mask)


def _half_width_of_lines(faint: Array, trap_px: float) -> float:
    """Of the marks that run a quarter of the way across the trap, or 0 if there are none."""
    outlines, _ = cv2.findContours(faint, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    long = [outline for outline in outlines if max(cv2.boundingRect(outline)[2:]) > trap_px / 4]
    if not long:
        return 0
    inside = depth(cv2.fillPoly(np.zeros_like(faint), long, 1) & faint)
    spine = inside[(inside >= cv2.dilate(inside, np.ones((3, 3), np.uint8))) & (inside > 0)]
    usual = np.median(spine)
    return float(np.quantile(spine[spine < 2 * usual], 0.75))  # Insects that lie on the lines are left out.
