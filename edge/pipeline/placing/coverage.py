"""Which ground the keyframes have covered."""

import math

import cv2
import numpy as np

from edge.arrays import Array, Floats, Ints, Mask
from edge.compiled import compiled
from edge.pipeline.placing.network import LEVEL, Keyframes
from edge.pipeline.placing.projection import to_ground

CELL_M = 0.75
MAX_CELLS_ACROSS = 2000
"""A flight that spans more than this many cells gets larger ones."""

USABLE_SHARE = 0.92
"""Of a frame's width: a crown nearer its edge is cut, and is not found."""


def corner_rays(span: float, aspect: float) -> Array:
    """(4,) clockwise from the top left."""
    return np.array([complex(up * aspect, right) * span / 2 for up, right in ((1, -1), (1, 1), (-1, 1), (-1, -1))])


class Coverage:
    """A north-up raster of how many keyframes saw each cell."""

    def __init__(self, keyframes: Keyframes, span: float, aspect: float) -> None:
        count, rays = keyframes.count, corner_rays(USABLE_SHARE * span, aspect)
        corners = _corners(keyframes.position_m[:count], keyframes.rotation, keyframes.deviation, rays)
        self.northwest = complex(corners.real.max(), corners.imag.min())
        height_m, width_m = float(np.ptp(corners.real)), float(np.ptp(corners.imag))
        self.cell_m = max(CELL_M, max(height_m, width_m) / MAX_CELLS_ACROSS)
        self._views = np.zeros((int(height_m / self.cell_m) + 1, int(width_m / self.cell_m) + 1), np.int32)
        _paint(self._views, self._cells(corners))

    def views(self, places: Array) -> Ints:
        cells = self._cells(places)
        row, col = np.rint(cells.real).astype(int), np.rint(cells.imag).astype(int)
        inside = (row >= 0) & (row < self._views.shape[0]) & (col >= 0) & (col < self._views.shape[1])
        return np.where(inside, self._views[row * inside, col * inside], 0)

    def missed(self, trees: Array) -> Mask:
        """The cells among the trees that no frame saw."""
        block, cells = np.zeros(self._views.shape, np.uint8), self._cells(trees)
        if len(cells) > 2:
            cv2.fillConvexPoly(block, cv2.convexHull(np.rint(np.c_[cells.imag, cells.real]).astype(np.int32)), 1)
        return np.asarray((block > 0) & (self._views == 0))

    def _cells(self, places: Array) -> Array:
        """row + i·column"""
        return -np.conj(places - self.northwest) / self.cell_m


@compiled
def _corners(positions: Floats, rotations: Floats, deviations: Floats, rays: Array) -> Array:
    corners = np.empty((len(positions), 4), np.complex128)
    for k in range(len(positions)):
        for i, place in enumerate(to_ground(positions[k], rotations[k], rays, deviations[k, LEVEL])):
            corners[k, i] = place
    return corners


@compiled
def _paint(views: Ints, quadrilaterals: Array) -> None:
    for corners in quadrilaterals:
        for row in range(max(math.ceil(corners.real.min()), 0), min(int(corners.real.max()) + 1, len(views))):
            left, right = math.inf, -math.inf
            for i in range(4):
                a, b = corners[i - 1], corners[i]
                if (a.real <= row) != (b.real <= row):
                    crossing = a.imag + (b.imag - a.imag) * (row - a.real) / (b.real - a.real)
                    left, right = min(left, crossing), max(right, crossing)
            if left <= right:
                for col in range(max(math.ceil(left), 0), min(int(right) + 1, views.shape[1])):
                    views[row, col] += 1
