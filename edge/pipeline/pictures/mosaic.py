"""The mosaic: just enough keyframes are kept to cover the ground, and are laid down once their poses are final."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Array, Floats, Image
from edge.compiled import compiled
from edge.pipeline.pictures.colour import Colourist
from edge.pipeline.placing.coverage import corner_rays
from edge.pipeline.placing.mapper import Placed
from edge.pipeline.placing.network import LEVEL, Keyframes
from edge.pipeline.placing.projection import centre_of, to_ground
from edge.pipeline.view import View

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
        return np.column_stack((away.imag - 0.5, -away.real - 0.5))


class Tiles:
    def __init__(self, colourist: Colourist) -> None:
        self._colourist = colourist
        self._centres = np.zeros(0, np.complex128)
        self._undeveloped: list[tuple[int, View, Floats]] = []
        self._tiles: dict[int, Array] = {}
        """By keyframe, as JPEG: a hectare takes 2 MB."""

    def wants(self, placed: Placed) -> bool:
        if placed.keyframe is None:
            return False
        away_m = np.abs(self._centres - centre_of(*placed.pose, placed.canopy_down_m)).min(initial=np.inf)
        return bool(away_m >= APART_WIDTHS * placed.pixel_m * placed.crowns.cores.shape[1])

    def add(self, placed: Placed, levels: Floats) -> None:
        assert placed.keyframe is not None
        self._centres = np.append(self._centres, centre_of(*placed.pose, placed.canopy_down_m))
        self._undeveloped.append((placed.keyframe, placed.view, levels))

    def develop(self) -> None:
        for keyframe, view, levels in self._undeveloped:
            picture = self._colourist.picture(view, levels)
            if (zoom := PIXELS_A_FRAME / picture.shape[1]) < 1:
                picture = np.asarray(cv2.resize(picture, None, fx=zoom, fy=zoom), np.uint8)
            self._tiles[keyframe] = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 90))[1]
        self._undeveloped.clear()

    def paint(self, keyframes: Keyframes, span: float, aspect: float) -> Canvas:
        rays = corner_rays(span, aspect)
        corners = np.array([to_ground(*keyframes.pose(k), rays, keyframes.deviation[k, LEVEL]) for k in self._tiles])
        height_m, width_m = float(np.ptp(corners.real)), float(np.ptp(corners.imag))
        pixel_m = max(
            np.median(np.abs(corners[:, 1] - corners[:, 0])) / PIXELS_A_FRAME, max(height_m, width_m) / MAX_SIDE_PX
        )
        image = np.zeros((math.ceil(height_m / pixel_m), math.ceil(width_m / pixel_m), 4), np.uint8)
        canvas = Canvas(image, complex(corners.real.max(), corners.imag.min()), float(pixel_m))
        nearest = np.full(image.shape[:2], 255, np.uint8)
        for tile, outline in zip(self._tiles.values(), map(canvas.pixels, corners), strict=True):
            picture = np.asarray(cv2.imdecode(tile, cv2.IMREAD_COLOR), np.uint8)
            rows, columns = picture.shape[:2]
            own = np.array([(0, 0), (columns, 0), (columns, rows), (0, rows)], np.float32) - 0.5
            to_picture = np.asarray(cv2.getPerspectiveTransform(outline.astype(np.float32), own), np.float64)
            _lay(image, nearest, picture, to_picture, outline)
        return canvas


@compiled
def _lay(image: Image, nearest: Image, picture: Image, to_picture: Floats, outline: Floats) -> None:
    """Each pixel of the mosaic comes from the frame that saw it from most nearly overhead."""
    rows, columns, h = picture.shape[0], picture.shape[1], to_picture
    for row in range(max(int(outline[:, 1].min()), 0), min(int(outline[:, 1].max()) + 1, image.shape[0])):
        for col in range(max(int(outline[:, 0].min()), 0), min(int(outline[:, 0].max()) + 1, image.shape[1])):
            scale = 1 / (h[2, 0] * col + h[2, 1] * row + h[2, 2])
            x, y = (h[0, 0] * col + h[0, 1] * row + h[0, 2]) * scale, (h[1, 0] * col + h[1, 1] * row + h[1, 2]) * scale
            off_centre = int(
                254 * 2 * math.sqrt(((x - columns / 2) ** 2 + (y - rows / 2) ** 2) / (columns**2 + rows**2))
            )
            if 0 <= x < columns - 1 and 0 <= y < rows - 1 and off_centre < nearest[row, col]:
                nearest[row, col], image[row, col, 3] = off_centre, 255
                i, j = int(y), int(x)
                for c in range(3):
                    upper = picture[i, j, c] * (j + 1 - x) + picture[i, j + 1, c] * (x - j)
                    lower = picture[i + 1, j, c] * (j + 1 - x) + picture[i + 1, j + 1, c] * (x - j)
                    image[row, col, c] = upper * (i + 1 - y) + lower * (y - i) + 0.5
