"""A dark shape on the trap, and its measures."""

import cmath
import math
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from edge.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class Body:
    outline: Array
    """(points, 1, 2) int32: columns and rows, at the working size."""
    _misfits: dict[float, float] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def points(self) -> Array:
        """(points,) the outline as complex numbers, which turn by multiplying."""
        return np.asarray(self.outline[:, 0] @ np.array([1, 1j]))

    @cached_property
    def _moments(self) -> dict[str, float]:
        return cv2.moments(self.outline)

    @cached_property
    def area(self) -> float:
        """In pixels. The outline runs through the middles of the outermost ones, which adds half a pixel all round."""
        return self._moments["m00"] + len(self.outline) / 2 + 1

    @cached_property
    def centre(self) -> Floats:
        weight = self._moments["m00"]
        if not weight:
            return np.asarray(self.outline.mean(axis=(0, 1)))
        return np.array([self._moments["m10"] / weight, self._moments["m01"] / weight])

    @cached_property
    def _spreads(self) -> tuple[float, float]:
        """The variances along and across."""
        xx, xy, yy = (self._moments[key] / max(self._moments["m00"], 1) for key in ("mu20", "mu11", "mu02"))
        mean, apart = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy)
        return mean + apart, max(mean - apart, 0)

    @property
    def length(self) -> float:
        """Of the ellipse with the same moments, as is `width`."""
        return 4 * math.sqrt(self._spreads[0]) + 1

    @property
    def width(self) -> float:
        return 4 * math.sqrt(self._spreads[1]) + 1

    @property
    def slenderness(self) -> float:
        return self.length / self.width

    @property
    def heading_rad(self) -> float:
        """Of the long axis, from the columns' direction towards the rows'."""
        return math.atan2(2 * self._moments["mu11"], self._moments["mu20"] - self._moments["mu02"]) / 2

    @property
    def roughness(self) -> float:
        """The share of its area by which it differs from an ellipse."""
        return self.misfit((1, math.inf)) / self.area

    def misfit(self, slenderness: tuple[float, float]) -> float:
        """The area that it does not share with the likest ellipse of its size and of a slenderness in this range."""
        stretch = math.sqrt(min(max(self.slenderness, slenderness[0]), slenderness[1]))
        if stretch not in self._misfits:  # Parting a clump asks this of each piece several times.
            points = (self.points - complex(*self.centre)) * cmath.rect(1, -self.heading_rad)
            points.real /= stretch
            points.imag *= stretch  # The ellipse is now a circle.
            swept = np.angle(points[1:] * points[:-1].conj())
            beyond = np.abs(points[1:]) ** 2 - self._moments["m00"] / math.pi
            self._misfits[stretch] = float(np.abs(beyond * swept).sum() / 2)
        return self._misfits[stretch]

    def cut(self, start: int, end: int) -> tuple["Body", "Body"]:
        """The two sides of a straight cut between these places on the outline."""
        start, end = sorted((start, end))
        step = self.outline[end] - self.outline[start]
        count = max(int(np.abs(step).max()), 1)
        line = np.round(self.outline[start] + np.arange(count + 1)[:, None, None] * step / count).astype(np.int32)
        return (
            Body(np.concatenate([self.outline[start:end], line[:0:-1]])),
            Body(np.concatenate([self.outline[:start], line[:-1], self.outline[end:]])),
        )

    def mask(self) -> tuple[Array, tuple[slice, slice]]:
        """1 inside the outline, over a window of the picture; and that window."""
        left, top, width, height = cv2.boundingRect(self.outline)
        inside = cv2.fillPoly(np.zeros((height, width), np.uint8), [self.outline], 1, offset=(-left, -top))
        return inside, (slice(top, top + height), slice(left, left + width))

    def around(self, picture: Array) -> Floats:
        """(4, points): the picture to the right of, to the left of, below and above each point of the outline."""
        stride = picture.shape[1]
        places = self.outline[:, 0] @ np.array([1, stride]) + np.array([[1], [-1], [stride], [-stride]])
        return np.asarray(picture.take(places, mode="clip"), np.float32)

    def pixels(self, picture: Array) -> Array:
        """The picture's values inside the outline."""
        inside, window = self.mask()
        return np.asarray(picture[window][inside > 0])


def bodies_in(mask: Array, corner: tuple[int, int] = (0, 0)) -> list[Body]:
    """`corner` is the column and row of the mask's first pixel."""
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=corner)
    return [Body(outline) for outline in outlines]
