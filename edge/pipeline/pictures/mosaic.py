"""The mosaic: just enough keyframes are kept to cover the ground, and are laid down once their poses are final."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Array, Floats, Image
from edge.compiled import compiled
from edge.formats.pan import decode_pan
from edge.pipeline.pictures.colour import Colourist, true_colour
from edge.pipeline.placing.coverage import corner_rays
from edge.pipeline.placing.mapper import Placed
from edge.pipeline.placing.network import LEVEL, Keyframes
from edge.pipeline.placing.projection import to_ground

APART_WIDTHS = 0.38
PIXELS_A_FRAME = 160
"""Across one frame: 11 cm from 50 m up."""
MAX_SIDE_PX = 3000


@dataclass(frozen=True, slots=True)
class Canvas:
    """A north-up picture on the ground grid."""

    image: Image
    """(rows, columns, 4) BGRA."""
    northwest: complex
    pixel_m: float

    def pixels(self, places: Array) -> Floats:
        """(n, 2) column and row."""
        away = (places - self.northwest) / self.pixel_m
        return np.c_[away.imag, -away.real] - 0.5  # type: ignore[no-any-return]


class Tiles:
    def __init__(self, colourist: Colourist) -> None:
        self._colourist = colourist
        self._tiles: dict[int, tuple[Image, bytes | None]] = {}

    def offer(self, placed: Placed, levels: Floats, keyframes: Keyframes) -> None:
        width_m = placed.pixel_m * levels.shape[1]
        others = keyframes.position_m[np.fromiter(self._tiles, int), :2] - placed.pose.position_m[:2]
        if placed.keyframe is not None and np.hypot(*others.T).min(initial=np.inf) >= APART_WIDTHS * width_m:
            self._tiles[placed.keyframe] = true_colour(placed.view.planes, levels), placed.view.frame.pan

    def paint(self, keyframes: Keyframes, span: float, aspect: float) -> Canvas:
        rays = corner_rays(span, aspect)
        corners = np.array([to_ground(*keyframes.pose(k), rays, keyframes.deviation[k, LEVEL]) for k in self._tiles])
        height_m, width_m = float(np.ptp(corners.real)), float(np.ptp(corners.imag))
        pixel_m = max(
            np.median(np.abs(corners[:, 1] - corners[:, 0])) / PIXELS_A_FRAME, max(height_m, width_m) / MAX_SIDE_PX
        )
        image = np.zeros((math.ceil(height_m / pixel_m), math.ceil(width_m / pixel_m), 4), np.uint8)
        canvas = Canvas(image, complex(corners.real.max(), corners.imag.min()), float(pixel_m))
        nearest = np.full(image.shape[:2], np.inf, np.float32)
        for (colour, pan), outline in zip(self._tiles.values(), corners, strict=True):
            picture = self._colourist.sharpened(colour, decode_pan(pan or b""))
            rows, columns = picture.shape[:2]
            own = np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)], np.float32) - 0.5
            _lay(
                image,
                nearest,
                picture,
                cv2.getPerspectiveTransform(canvas.pixels(outline).astype(np.float32), own),
                canvas.pixels(outline),
            )
        return canvas


@compiled
def _lay(image: Image, nearest: Floats, picture: Image, to_picture: Floats, outline: Floats) -> None:
    """Each pixel of the mosaic comes from the frame that saw it from most nearly overhead."""
    rows, columns, h = picture.shape[0], picture.shape[1], to_picture
    for row in range(max(int(outline[:, 1].min()), 0), min(int(outline[:, 1].max()) + 1, image.shape[0])):
        for col in range(max(int(outline[:, 0].min()), 0), min(int(outline[:, 0].max()) + 1, image.shape[1])):
            scale = 1 / (h[2, 0] * col + h[2, 1] * row + h[2, 2])
            x, y = (h[0, 0] * col + h[0, 1] * row + h[0, 2]) * scale, (h[1, 0] * col + h[1, 1] * row + h[1, 2]) * scale
            off_centre = ((x - columns / 2) ** 2 + (y - rows / 2) ** 2) / columns**2
            if 0 <= x < columns - 1 and 0 <= y < rows - 1 and off_centre < nearest[row, col]:
                nearest[row, col], image[row, col, 3] = off_centre, 255
                i, j = int(y), int(x)
                for c in range(3):
                    upper = picture[i, j, c] * (j + 1 - x) + picture[i, j + 1, c] * (x - j)
                    lower = picture[i + 1, j, c] * (j + 1 - x) + picture[i + 1, j + 1, c] * (x - j)
                    image[row, col, c] = upper * (i + 1 - y) + lower * (y - i) + 0.5
