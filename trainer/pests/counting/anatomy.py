"""Single insects that look like several: those with spread wings, and those that are pinched at the waist."""

import cmath

import cv2
import numpy as np

from edge.arrays import Array
from trainer.pests.counting.bodies import Body, bodies_in
from trainer.pests.counting.marks import NEARBY_PX, depth, opened

TRANSLUCENT = 0.85
"""A wing is less dark than this share of its body."""
CLEAR = 0.62
"""And a clear wing, less than this share."""
WING_AREA = 0.08
"""The least share of the whole outline that a wing fills."""
LOPSIDED = 0.35
"""How far one wing may lie from the other's mirror image, as a share of the span between them."""
HALF = 0.88
"""Two pieces that average less than this share of a plump insect's slenderness are too stubby to be whole."""
HULL_FILLED = 0.75
"""End to end, they fill this share of their convex hull."""


def join_halves(bodies: list[Body], slenderness: tuple[float, float]) -> list[Body]:
    """Stubby pieces that lie end to end, and together are shaped like one insect, become one."""
    plump, slender = slenderness
    stubby = sorted((body for body in bodies if body.slenderness < 1.1 * plump), key=lambda body: -body.area)
    centres = np.array([complex(*body.centre) for body in stubby])
    joined: dict[Body, Body | None] = {}
    for index, one in enumerate(stubby):
        for offset in np.flatnonzero(np.abs(centres[index + 1 :] - centres[index]) < 1.1 * one.length):
            other = stubby[index + 1 + offset]
            if one in joined or other in joined or one.slenderness + other.slenderness >= 2 * HALF * plump:
                continue
            whole = _hull(one, other)
            gap = _gap(one, other)
            if (
                gap < one.width / 4
                and one.area + other.area > HULL_FILLED * whole.area
                and plump < whole.slenderness < slender
            ):
                joined[one], joined[other] = whole, None
    return [kept for body in bodies if (kept := joined.get(body, body))]


def _hull(one: Body, other: Body) -> Body:
    inside, (rows, columns) = Body(cv2.convexHull(np.concatenate([one.outline, other.outline]))).mask()
    return bodies_in(inside, (columns.start, rows.start))[0]


def without_wings(bodies: list[Body], dark: Array) -> list[Body]:
    """A clear wing is a mark of its own: a far paler one, at the side of a larger one."""
    centres = np.array([complex(*body.centre) for body in bodies])
    areas, lengths, darkness = np.reshape(
        [(body.area, body.length, body.pixels(dark).mean()) for body in bodies], (-1, 3)
    ).T
    kept = []
    for body, centre, own in zip(bodies, centres, darkness, strict=True):
        hosts = np.flatnonzero((CLEAR * darkness > own) & (areas > body.area) & (np.abs(centres - centre) < lengths))
        if not any(_gap(body, bodies[host]) <= NEARBY_PX for host in hosts):
            kept.append(body)
    return kept


def _gap(one: Body, other: Body) -> float:
    return float(np.abs(one.points[::2, None] - other.points[::2]).min())


def is_winged(whole: Body, dark: Array) -> bool:
    """Whether it is one dark body with two pale lobes that mirror each other about it."""
    inside, window = whole.mask()
    solid = dark[window] > TRANSLUCENT * np.quantile(dark[window][inside > 0], 0.75)
    fringe = 0.2 * float(depth(inside).max()) + 1
    wings, bodies = (
        [lobe for lobe in bodies_in(opened(inside & part, fringe)) if lobe.area > WING_AREA * whole.area]
        for part in (~solid, solid)
    )
    if len(wings) != 2 or len(bodies) != 1 or max(wing.area for wing in wings) > bodies[0].area / 2:
        return False
    left, right = (complex(*(wing.centre - bodies[0].centre)) * cmath.rect(1, -bodies[0].heading_rad) for wing in wings)
    return abs(left - right.conjugate()) < LOPSIDED * abs(left - right)
