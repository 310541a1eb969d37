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
"""So are the small bodies of a trap on which their usual length is less than this many widths."""
SCRAP = 1 / 9
"""A piece with less than this share of the area of one that it touches is a head or a bunch of legs."""
LACY = 0.8
"""So is a larger one that the light shows through: its median is less than this share of its darkest."""
MOST_SLENDER = 6.0
SOFT_EDGE = 1.6
"""An edge's slope, times the body's width, over its darkness: 1.2 for a blur, and above 2 for a body in focus."""
BLACK = 170
"""Of 255. No shadow of something so small is this dark."""
HEAP = 0.3
"""An outline that is rougher than this holds more than one insect."""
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

    @property
    def heaped(self) -> bool:
        """Whether so many lie on one another that the count is well short."""
        unparted = [body.area for body in self.insects if body.roughness > HEAP]
        return len(unparted) > 2 and sum(unparted) > 0.15 * sum(body.area for body in self.insects)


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
    build = usual_build([trunk for trunks in marks for trunk in trunks])
    pieces = [piece for trunks in marks for piece in _bodies_of_mark(trunks, build, least_area, dark)]
    bodies = [
        body
        for body in join_halves(pieces, min(build.slenderness, Build.slenderness))
        if body.length >= shortest_px and body.width >= shortest_px / 3 and body.slenderness <= MOST_SLENDER
        if not _is_shadow(body, dark)
    ]
    return Catch(_without_debris(without_wings(bodies, dark), (SURELY * shortest_px) ** 2), floor, dark, trap_px)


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
    return piece.area < SCRAP * other.area or bool(np.median(pixels) < LACY * pixels.max())


def _is_shadow(body: Body, dark: Array) -> bool:
    darkest = float(body.pixels(dark).max())
    if darkest >= BLACK:
        return False
    right, left, below, above = body.around(dark)
    return bool(np.hypot(right - left, below - above).mean() / 2 * body.width < SOFT_EDGE * darkest)


def _without_debris(bodies: list[Body], sure_area: float) -> list[Body]:
    """The usual insect is the median by area, in which no moth weighs more than a few midges."""
    if not bodies:
        return []
    areas, slenderness = np.array([(body.area, body.slenderness) for body in bodies]).T
    usual = np.quantile(areas, 0.5, weights=np.minimum(areas, 4 * sure_area), method="inverted_cdf")
    small = areas < sure_area
    only_grit = small.any() and np.median(slenderness[small]) < GRIT
    debris = small & (only_grit | (areas < SPECK * usual) | ((slenderness < GRIT) & (areas < usual / 3)))
    return [body for body, is_debris in zip(bodies, debris, strict=True) if not is_debris]
