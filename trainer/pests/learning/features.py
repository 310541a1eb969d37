"""What the SVM sees of an insect: its shape, its colour, and Haar contrasts from an integral image."""

import math

import cv2
import numpy as np

from edge.arrays import Array, Floats, Image
from trainer.pests.counting.bodies import Body
from trainer.pests.counting.insects import Catch

CELL_PX = 4
CELLS = (6, 12)
"""Across and along the patch, which is turned and stretched so that the body fills its middle 4 by 8 cells."""

HAAR: dict[str, tuple[tuple[int, int, int, int], tuple[int, int, int, int]]] = {
    # Two rectangles, as (top, left, bottom, right) in cells. A feature is the first's mean darkness less the second's.
    "haar: end to end": ((1, 2, 5, 6), (1, 6, 5, 10)),
    "haar: tip to tip": ((2, 2, 4, 4), (2, 8, 4, 10)),
    "haar: middle": ((1, 5, 5, 7), (1, 2, 5, 10)),
    "haar: back stripe": ((2, 3, 4, 9), (1, 3, 5, 9)),
    "haar: front band": ((1, 4, 5, 5), (1, 3, 5, 6)),
    "haar: rear band": ((1, 7, 5, 8), (1, 6, 5, 9)),
    "haar: legs": ((1, 3, 5, 9), (0, 3, 6, 9)),
    "haar: antennae": ((1, 2, 5, 10), (1, 0, 5, 12)),
}
NAMES = ("length", "width", "slenderness", "solidity", "roughness", "darkness", "mottling", "red", "blue", *HAAR)
"""A stored model names those that it uses. To change one's meaning is a new version of the model's format."""


def describe(rgb: Image, catch: Catch) -> Floats:
    """(insects, len(NAMES)). None depends on the photo's size, turn or exposure."""
    rows = [
        [*_shape(body, catch.trap_px), *_colour(body, rgb, catch.dark), *_haar(body, catch.dark)]
        for body in catch.insects
    ]
    return np.array(rows, np.float32).reshape(-1, len(NAMES))


def _shape(body: Body, trap_px: float) -> list[float]:
    solidity = cv2.contourArea(body.outline) / max(cv2.contourArea(cv2.convexHull(body.outline)), 1)
    sizes = math.log(body.length / trap_px), math.log(body.width / trap_px)
    return [*sizes, body.slenderness, solidity, body.roughness]


def _colour(body: Body, rgb: Image, dark: Array) -> list[float]:
    darkness, colour = body.pixels(dark) / 255, body.pixels(rgb).mean(axis=0) + 1
    red, _, blue = colour / colour.sum()
    return [darkness.mean(), darkness.std(), red, blue]


def _haar(body: Body, dark: Array) -> list[float]:
    rows, columns = CELL_PX * np.array(CELLS)
    cos, sin = math.cos(body.heading_rad), math.sin(body.heading_rad)
    axes = np.array([[cos, -sin], [sin, cos]]) * [body.length / 8, body.width / 4] / CELL_PX
    to_photo = np.column_stack([axes, body.centre - axes @ [(columns - 1) / 2, (rows - 1) / 2]])
    patch = cv2.warpAffine(dark, to_photo, (columns, rows), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    if patch[:, : columns // 2].sum() < patch[:, columns // 2 :].sum():  # The heavier end comes first.
        patch = cv2.flip(patch, 1)
    sums = cv2.integral(patch)[::CELL_PX, ::CELL_PX].tolist()

    def mean(top: int, left: int, bottom: int, right: int) -> float:
        total = sums[bottom][right] - sums[top][right] - sums[bottom][left] + sums[top][left]
        return float(total / ((bottom - top) * (right - left) * CELL_PX**2 * 255))

    return [mean(*first) - mean(*second) for first, second in HAAR.values()]
