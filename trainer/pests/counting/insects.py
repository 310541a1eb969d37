"""Which of the marks on a trap are insects."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Array
from edge.errors import InputError
from trainer.pests.counting.anatomy import is_winged, join_halves, without_wings
from trainer.pests.counting.bodies import Body
from trainer.pests.counting.clumps import Build, part, usual_build
from trainer.pests.counting.floor import find_floor
from trainer.pests.counting.light import darkness, trap_colour
from trainer.pests.counting.marks import find_marks
from trainer.pests.counting.photo import Photo
from trainer.pests.counting.trunks import TooCrowded, find_trunks

DIMMEST = 25
"""Of 255. A darker trap would give a count of 0, whatever it held."""
SHORTEST = 0.009
"""The shortest insect, as a share of the trap's width: 2 mm on a card of 22 cm."""
SURELY = 1.7
"""A body that would fill a square of so many times that length is no speck, whatever lies beside it."""
SPECK = 1 / 10
"""Below that, a body with less than this share of the usual insect's area is debris."""
GRIT = 1.6
"""A speck of grit is less than this many widths long."""
SCRAP = 1 / 9
"""A piece with less than this share of the area of one that it touches is a head or a bunch of legs."""
LACY = 0.82
"""So is a larger one that the light shows through: its mean is less than this share of its darkest tenth."""
THINNEST_PX = 4.5
"""Smoothing makes a hair nearly this wide."""
MOST_SLENDER = 6.0
SOFT_EDGE = 0.6
"""The width of an edge over that of its body: 0.8 for a blur, and below 0.5 for the smallest insect in focus."""
BLURRED_PX = 11
"""However dark it is, what has an edge as wide as this lies far behind the trap."""
BLACK = 170
"""Of 255. No shadow of something so small is this dark."""
HEAP = 50
"""A ragged clump with the area of so many insects hides some of them."""
ON_BOUNDARY = 0.2
"""A body with more of its outline than this on the floor's boundary is a slice of the rim or of the surroundings."""


@dataclass(frozen=True)
class Catch:
    insects: list[Body]
    floor: Array
    """(rows, columns), not 0 on the trap."""
    dark: Array
    trap_px: float
    """The trap's width: the side of a square with the floor's area."""
    heaped: bool
    """Whether so many lie on one another that the count is likely to be short."""


def catch_on(photo: Photo, source: object, shortest: float = SHORTEST) -> Catch:
    """Refuses a photo whose count would mean nothing."""
    if trap_colour(photo.rgb).max() < DIMMEST:
        raise InputError(source, "it is too dark to tell insects from the trap", "take it again in better light")
    try:
        return find_insects(photo.rgb, shortest)
    except TooCrowded as error:
        raise InputError(source, str(error), "photograph the trap alone, or a part of it") from error


def find_insects(rgb: Array, shortest: float = SHORTEST) -> Catch:
    """`rgb` is at the working size."""
    dark = darkness(rgb)
    floor = find_floor(rgb, dark)
    trap_px = math.sqrt(max(cv2.countNonZero(floor), 1))
    shortest_px = shortest * trap_px
    least_area = shortest_px**2 / 4
    marks = [
        [trunk for trunk in trunks if (trunk.around(floor).min(axis=0) == 0).mean() <= ON_BOUNDARY]
        for trunks in find_trunks(find_marks(dark, floor, trap_px), least_area)
    ]
    every = [trunk for trunks in marks for trunk in trunks]
    build = usual_build(every)
    parted = [_bodies_of_mark(trunks, build, least_area, dark) for trunks in marks]
    lone = [piece for pieces in parted if len(pieces) <= 2 for piece in pieces]
    clumped = [piece for pieces in parted if len(pieces) > 2 for piece in pieces]  # Cuts leave these stubby.
    bodies = [
        body
        for body in join_halves(lone, min(build.slenderness, Build.slenderness)) + clumped
        if body.length >= shortest_px
        and body.width >= max(shortest_px / 3, THINNEST_PX)
        and body.slenderness <= MOST_SLENDER
        if not _is_shadow(body, dark)
    ]
    insects = _without_debris(without_wings(bodies, dark), (SURELY * shortest_px) ** 2)
    heap_area = HEAP * np.median([body.area for body in insects or every] or [0])
    heaped = any(trunk.area > heap_area and trunk.roughness > Build.roughness / 2 for trunk in every)
    return Catch(insects, floor, dark, trap_px, heaped)


def _bodies_of_mark(trunks: list[Body], build: Build, least_area: float, dark: Array) -> list[Body]:
    pieces = []
    for trunk in trunks:
        parts = part(trunk, build, least_area)
        pieces += [trunk] if 1 < len(parts) < 5 and is_winged(trunk, dark) else parts
    return [piece for piece in pieces if not any(_is_scrap_of(piece, other, dark) for other in pieces)]


def _is_scrap_of(piece: Body, other: Body, dark: Array) -> bool:
    if piece.area > other.area / 2 or math.dist(piece.centre, other.centre) > 0.6 * (piece.length + other.length):
        return False
    pixels = piece.pixels(dark)
    return piece.area < SCRAP * other.area or bool(pixels.mean() < LACY * np.quantile(pixels, 0.9))


def _is_shadow(body: Body, dark: Array) -> bool:
    darkest = float(body.pixels(dark).max())
    right, left, below, above = around = body.around(dark)
    free = around.min(axis=0) < 0.8 * darkest  # Not along a cut through a clump.
    slopes = np.sort(np.hypot(right - left, below - above)[free]) / 2
    edge_px = darkest / max(float(slopes[len(slopes) // 2]), 1e-3) if len(slopes) else math.inf
    if darkest < BLACK and edge_px > SOFT_EDGE * body.width:
        return True
    return edge_px > max(BLURRED_PX, SOFT_EDGE * body.width / 2)


def _without_debris(bodies: list[Body], sure_area: float) -> list[Body]:
    """The usual insect is the median by area, in which no moth weighs more than a few midges."""
    if not bodies:
        return []
    areas, slenderness = np.array([(body.area, body.slenderness) for body in bodies]).T
    usual = np.quantile(areas, 0.5, weights=np.minimum(areas, 4 * sure_area), method="inverted_cdf")
    small = areas < sure_area
    stubby = small & (slenderness < GRIT)
    # Where half the small bodies are round, all that is of their size is grit, whatever its shape.
    grit_area = 2 * np.median(areas[stubby]) if stubby.any() and stubby.sum() >= small.sum() / 2 else 0
    debris = small & ((areas < max(grit_area, SPECK * usual)) | (stubby & (grit_area > 0 or areas < usual / 3)))
    return [body for body, is_debris in zip(bodies, debris, strict=True) if not is_debris]
