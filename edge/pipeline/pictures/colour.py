"""Frames in true colour, sharpened by their pan images, and thumbnails cut from them."""

import cmath
from collections import OrderedDict

import cv2
import numpy as np

from edge.arrays import Floats, Image
from edge.compiled import compiled
from edge.formats.pan import decode_pan
from edge.pipeline.placing.mapper import Placed
from edge.pipeline.view import View

WHITE = 0.42
"""The reflectance that is shown white, as a share of a crown's infrared: a little above bright soil."""

THUMBNAIL_PX, THUMBNAIL_RADII = 80, 2.4
RING_BGR = (255, 255, 255)

OFFSET_FRAMES = 4
"""The pan image's offset is measured on this many frames."""

RECENT_FRAMES = 12


class Colourist:
    def __init__(self) -> None:
        self._offsets: list[tuple[float, float]] = []
        self._recent: OrderedDict[tuple[str, float], Image] = OrderedDict()

    @property
    def pan_offset(self) -> tuple[float, float] | None:
        """Where the cube's centre lies in the pan image: right and down from its centre, in widths."""
        if not self._offsets:
            return None
        right, down = (sorted(each)[len(each) // 2] for each in zip(*self._offsets, strict=True))
        return right, down

    def thumbnail(self, placed: Placed, levels: Floats, crown: int) -> bytes:
        """A JPEG with north up and the crown ringed."""
        picture, spot = self.picture(placed.view, levels), complex(placed.crowns.spots[crown])
        rows, columns = picture.shape[:2]
        radius = float(placed.crowns.radius_px[crown]) * columns / levels.shape[1]
        step = cmath.rect(2 * THUMBNAIL_RADII * radius / THUMBNAIL_PX, -placed.pose.heading_rad)
        middle = (THUMBNAIL_PX - 1) / 2
        corner = complex(
            (columns - 1) / 2 + spot.imag * columns, (rows - 1) / 2 - spot.real * columns
        ) - step * middle * (1 + 1j)
        matrix = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
        cut = cv2.warpAffine(
            picture, matrix, (THUMBNAIL_PX, THUMBNAIL_PX), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        )
        cv2.circle(cut, (THUMBNAIL_PX // 2, THUMBNAIL_PX // 2), round(0.65 * THUMBNAIL_PX / THUMBNAIL_RADII), RING_BGR)
        return cv2.imencode(".jpg", cut, (cv2.IMWRITE_JPEG_QUALITY, 70))[1].tobytes()

    def _sharpened(self, colour: Image, pan: Image | None) -> Image:
        """The colour image at the pan image's size, with its detail."""
        if pan is None or pan.shape[1] <= colour.shape[1]:
            return colour
        zoom = pan.shape[1] / colour.shape[1]
        sharp = _aligned(pan, self.pan_offset or (0.0, 0.0), round(colour.shape[0] * zoom))
        picture = np.asarray(cv2.resize(colour, sharp.shape[::-1], interpolation=cv2.INTER_LINEAR), np.uint8)
        _add_detail(picture, sharp, np.asarray(cv2.blur(sharp, (round(1.4 * zoom) | 1,) * 2), np.float32))
        return picture

    def picture(self, view: View, levels: Floats) -> Image:
        """BGR, as sharp as the pan image allows."""
        key = view.frame.name, view.frame.time_s
        if key not in self._recent:
            pan = decode_pan(view.frame.pan or b"")
            if pan is not None and len(self._offsets) < OFFSET_FRAMES:
                self._offsets.append(_pan_offset(pan, view.planes))
            self._recent[key] = self._sharpened(_true_colour(view.planes, levels), pan)
            if len(self._recent) > RECENT_FRAMES:
                self._recent.popitem(last=False)
        return self._recent[key]


@compiled
def _true_colour(planes: Floats, levels: Floats) -> Image:
    """(lines, samples, 3) BGR with the light evened out."""
    colour = np.zeros((*levels.shape, 3), np.uint8)
    for line in range(levels.shape[0]):
        for sample in range(levels.shape[1]):
            for channel in range(3):
                share = planes[channel, line, sample] / (WHITE * levels[line, sample])
                if share > 0:
                    colour[line, sample, channel] = 255 * np.sqrt(min(share, 1.0))
    return colour


@compiled
def _add_detail(picture: Image, pan: Floats, smooth: Floats) -> None:
    for row in range(pan.shape[0]):
        for col in range(pan.shape[1]):
            detail = np.sqrt((pan[row, col] + np.float32(1)) / (smooth[row, col] + np.float32(1)))
            for channel in range(3):
                picture[row, col, channel] = min(picture[row, col, channel] * detail, np.float32(255))


def _aligned(pan: Image, offset: tuple[float, float], rows: int) -> Floats:
    """The part of the pan image that the cube covers."""
    centre = (pan.shape[1] - 1) / 2 + offset[0] * pan.shape[1], (pan.shape[0] - 1) / 2 + offset[1] * pan.shape[1]
    return np.asarray(cv2.getRectSubPix(pan, (pan.shape[1], rows), centre, patchType=cv2.CV_32F), np.float32)


def _pan_offset(pan: Image, planes: Floats) -> tuple[float, float]:
    """The pan image is some mixture of the cube's bands, slid a little: fit the mixture and the slide together."""
    _, lines, samples = planes.shape
    inner = np.s_[2:-2, 2:-2]
    terms = np.ones((len(planes) + 3, lines - 4, samples - 4))
    terms[3:] = np.nan_to_num(planes[:, *inner])
    design, offset = terms.reshape(len(terms), -1), np.zeros(2)
    for _ in range(4):
        aligned = _aligned(pan, (offset[0], offset[1]), round(lines * pan.shape[1] / samples))
        reduced = cv2.resize(aligned, (samples, lines), interpolation=cv2.INTER_AREA)
        terms[0], terms[1] = (
            (reduced[2:-2, 1:-3] - reduced[2:-2, 3:-1]) / 2,
            (reduced[1:-3, 2:-2] - reduced[3:-1, 2:-2]) / 2,
        )
        slide_px = np.linalg.solve(design @ design.T + 1e-9 * np.eye(len(design)), design @ reduced[inner].ravel())[:2]
        offset += 0.8 * slide_px.clip(-1, 1) / samples
    return float(offset[0]), float(offset[1])
