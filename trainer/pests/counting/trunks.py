"""From marks to trunks: the solid part of each insect or clump, without legs, antennae and fibres."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from edge.arrays import Array
from trainer.pests.counting.bodies import Body, bodies_in
from trainer.pests.counting.clumps import Build
from trainer.pests.counting.marks import depth, opened

LIMB = 0.36
"""What is thinner than this share of the body is a limb."""
GLINT = 0.05
"""A hole with less than this share of a lone body's area is a reflection on its back."""
GLINT_IN_CLUMP = 0.015
"""In a clump, all but the smallest are gaps between bodies. Its area counts up to that of a few of them."""
RIBBON_LENGTH = 7
RIBBON_RUN = 2.5
"""A mark so many widths long, whose sides run straight for so many widths at a time, is a rim, a twig or a wire."""
MOST_SLITS = 40
MOST_MARKS = 3000


class TooCrowded(Exception):
    """The photo holds more marks than any trap that can be counted."""


def find_trunks(marks: Array, least_area: float) -> Iterator[list[Body]]:
    """The trunks of each connected mark."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(marks)
    sizeable = 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= least_area)
    if len(sizeable) > MOST_MARKS:
        raise TooCrowded(f"it holds more than {MOST_MARKS} separate marks")
    for label in sizeable:
        left, top, width, height, area = stats[label].tolist()
        mark = np.zeros((height + 2, width + 2), np.uint8)
        mark[1:-1, 1:-1] = labels[top : top + height, left : left + width] == label
        holes = _holes(mark)
        solid, radius = _solid(mark, holes, GLINT * area)
        if holes and not _is_one_oval(solid):
            solid, radius = _solid(mark, holes, GLINT_IN_CLUMP * min(area, 8 * (2 * radius) ** 2))
        slight = _slight_ones(mark > solid, radius, (left - 1, top - 1))
        _slit_rings(solid, radius)
        trunks = bodies_in(solid, (left - 1, top - 1)) + slight
        yield [trunk for trunk in trunks if trunk.area >= least_area and not _is_ribbon(trunk, radius)]


def _solid(mark: Array, holes: list[Array], glint_area: float) -> tuple[Array, float]:
    """The mark with its glints filled and its limbs gone, and half the width of its usual body."""
    filled = cv2.fillPoly(mark.copy(), [hole for hole in holes if cv2.contourArea(hole) < glint_area], 1)
    radius = _radius(filled)
    return opened(filled, max(LIMB * radius, 1.0) + 0.5), radius


def _slight_ones(limbs: Array, radius: float, corner: tuple[int, int]) -> list[Body]:
    """Beside a thick clump, a whole insect can pass for a limb. It is a smooth and solid oval, as no leg is."""
    if limbs.sum() < radius**2 / 2:
        return []
    bodies = bodies_in(opened(limbs.view(np.uint8), LIMB * radius / 2 + 1), corner)
    return [body for body in bodies if body.area > radius**2 / 2 and _is_oval(body)]


def _is_oval(body: Body) -> bool:
    return body.misfit(Build.slenderness) < 1.25 * Build.roughness * body.area


def _is_one_oval(solid: Array) -> bool:
    bodies = bodies_in(solid)
    return len(bodies) == 1 and _is_oval(bodies[0])


def _radius(mark: Array) -> float:
    """Half the width of the mark's usual body. In a clump, that is less than its greatest depth."""
    inside = depth(mark)
    peaks = inside[(inside >= cv2.dilate(inside, np.ones((5, 5), np.uint8))) & (inside > inside.max() / 2)]
    return float(peaks.mean())


def _holes(mask: Array) -> list[Array]:
    outlines, nesting = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    return [outline for index, outline in enumerate(outlines) if nesting[0, index, 3] >= 0]


def _slit_rings(solid: Array, radius: float) -> None:
    """Opens each ring of insects at its thinnest, so that one outline runs past them all."""
    for hole in sorted(_holes(solid), key=len)[-MOST_SLITS:]:
        outside = np.concatenate([body.outline[::2, 0] for body in bodies_in(solid)])
        inside = hole[:: len(hole) // 30 + 1]
        near, far = np.unravel_index(np.square(inside - outside).sum(axis=2).argmin(), (len(inside), len(outside)))
        if math.dist(inside[near, 0], outside[far]) < 2 * radius:
            cv2.line(solid, inside[near, 0].tolist(), outside[far].tolist(), 0, 1, cv2.LINE_4)


def _is_ribbon(trunk: Body, radius: float) -> bool:
    widths_around = cv2.arcLength(trunk.outline, True) / (2 * radius)
    sides = len(cv2.approxPolyDP(trunk.outline, 0.4 * radius + 0.5, True))
    return widths_around > max(2 * RIBBON_LENGTH, RIBBON_RUN * sides)
