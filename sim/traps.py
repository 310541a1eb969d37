"""Rendered photos of insect traps, with the truth: sticky cards and dishes, as a phone sees them."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from edge.arrays import Array, Floats, Image, Ints

Colour = tuple[float, float, float]
"""Red, green and blue, from 0 to 255."""

CARDS: tuple[Colour, ...] = ((240, 215, 40), (235, 200, 25), (238, 238, 230), (90, 160, 235))
SURROUNDINGS: tuple[Colour, ...] = ((55, 85, 40), (120, 90, 60), (45, 45, 50), (190, 190, 185))
OVERLAP = 0.08
"""The share of an insect that may lie on others. They touch, but are not heaped."""
SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Species:
    name: str
    length: float
    """Relative to the trap's `insect_length`."""
    slenderness: float
    colour: Colour


SPECIES = (
    Species("psyllid", 1.0, 2.9, (85, 60, 40)),
    Species("beetle", 1.35, 2.2, (40, 28, 25)),
    Species("gnat", 0.9, 2.5, (55, 55, 55)),
)


@dataclass(frozen=True)
class Trap:
    insects: int
    kind: Literal["card", "dish"] = "card"
    seed: int = 0
    size_px: tuple[int, int] = (2000, 1500)
    insect_length: float = 0.025
    """As a share of the photo's shorter side."""
    touching: float = 0.3
    """The share of insects that are laid against an earlier one."""
    debris: int = 40


@dataclass(frozen=True)
class TrapPhoto:
    rgb: Image
    boxes: Ints
    """(insects, 4): left, top, right, bottom, around each body."""
    species: tuple[str, ...]
    cover: float
    """The share of the trap's floor that lies under bodies."""


def render_trap(trap: Trap) -> TrapPhoto:
    random = np.random.default_rng(trap.seed)
    rgb = _surroundings(trap, random)
    floor = (_draw_card if trap.kind == "card" else _draw_dish)(rgb, random)
    length_px = trap.insect_length * min(trap.size_px)
    insects, covered = _lay_insects(trap, floor, length_px, random)
    _draw_debris(rgb, floor, trap.debris, length_px, random)
    _cast_shadows(rgb, covered, length_px, random)
    for insect in insects:
        insect.draw(rgb, random)
    boxes = np.array([[*insect.body.min(axis=0), *insect.body.max(axis=0)] for insect in insects]).reshape(-1, 4)
    names = tuple(insect.species.name for insect in insects)
    return TrapPhoto(_photograph(rgb, random), boxes.round().astype(int), names, float(covered.sum() / floor.sum()))


@dataclass(frozen=True)
class _Insect:
    species: Species
    centre: Floats
    heading_rad: float
    length_px: float

    @property
    def body(self) -> Floats:
        """(points, 2): a blunt oval, narrower at the head, and pinched behind the thorax."""
        turn = np.linspace(0, 2 * np.pi, 40, endpoint=False)
        along = np.cos(turn)
        girth = (1 - 0.15 * along) * (1 - 0.18 * np.exp(-(((along - 0.3) / 0.15) ** 2)))
        across = np.sign(np.sin(turn)) * np.abs(np.sin(turn)) ** 0.8 * girth / self.species.slenderness
        return self._placed(np.column_stack([along, across]))

    def draw(self, rgb: Image, random: np.random.Generator) -> None:
        colour = np.array(self.species.colour) * random.uniform(0.7, 1.25)
        reach = 1 / self.species.slenderness
        for side in (-1, 1):
            legs = [[(hip, 0), (1.4 * hip, side * (reach + 0.15)), (2 * hip, side * (reach + 0.35))] for hip in _HIPS]
            for limb in (*legs, [(0.9, 0), (1.15, side * 0.1), (1.35, side * 0.25)]):
                joints = self._placed(np.array(limb) + random.normal(0, 0.05, (3, 2)))
                _stroke(rgb, joints, 1.2 * colour, 0.025 * self.length_px)
        _fill(rgb, self.body, colour)
        glint = random.uniform(-0.4, 0.4) + np.array([-0.06, 0.06])
        _stroke(rgb, self._placed(np.column_stack([glint, [0.05, 0.05]])), colour + 90, 0.04 * self.length_px)

    def _placed(self, points: Floats) -> Floats:
        cos, sin = np.cos(self.heading_rad), np.sin(self.heading_rad)
        return np.asarray(self.centre + points @ np.array([[cos, sin], [-sin, cos]]) * self.length_px / 2)


_HIPS = (-0.25, 0.05, 0.3)


def _lay_insects(
    trap: Trap, floor: Image, length_px: float, random: np.random.Generator
) -> tuple[list[_Insect], Image]:
    """A touching insect slides out from its neighbour's centre until it overlaps little enough."""
    insects: list[_Insect] = []
    covered, spots = np.zeros_like(floor), np.argwhere(floor[::4, ::4])[:, ::-1] * 4.0
    for _ in range(100 * trap.insects):
        species = SPECIES[random.choice(len(SPECIES), p=(0.5, 0.25, 0.25))]
        length, heading = length_px * species.length * random.uniform(0.85, 1.15), random.uniform(0, 2 * np.pi)
        path = spots[random.integers(len(spots), size=1)]
        if insects and random.random() < trap.touching:
            bearing, steps = random.uniform(0, 2 * np.pi), np.arange(0.25, 1.3, 0.04) * length
            path = insects[random.integers(len(insects))].centre + np.outer(steps, [np.cos(bearing), np.sin(bearing)])
        for centre in path:
            insect = _Insect(species, centre, heading, length)
            if _claim(insect.body.round().astype(np.int32), floor, covered):
                insects.append(insect)
                break
        if len(insects) == trap.insects:
            break
    if len(insects) < trap.insects:
        raise ValueError(f"{trap.insects} insects of that length do not fit on the trap")
    return insects, covered


def _claim(body: Array, floor: Image, covered: Image) -> bool:
    left, top, width, height = cv2.boundingRect(body)
    window = np.s_[max(top, 0) : top + height, max(left, 0) : left + width]
    shape = np.zeros((height, width), np.uint8)
    cv2.fillPoly(shape, [body], 1, offset=(-left, -top))
    if floor[window].shape != shape.shape or (shape > floor[window]).any():
        return False
    if (shape & covered[window]).sum() > OVERLAP * shape.sum():
        return False
    covered[window] |= shape
    return True


def _surroundings(trap: Trap, random: np.random.Generator) -> Image:
    """Foliage, wood, or a dark or pale table, mottled on the scale of an insect."""
    mottle = 1 + random.uniform(0.03, 0.3) * random.normal(size=(45, 60, 1))
    coarse = np.clip(mottle * SURROUNDINGS[random.integers(len(SURROUNDINGS))], 0, 255).astype(np.uint8)
    return np.asarray(cv2.resize(coarse, trap.size_px, interpolation=cv2.INTER_CUBIC), np.uint8)


def _draw_card(rgb: Image, random: np.random.Generator) -> Image:
    """A turned and tilted card with a printed grid. Returns its floor, 1 on 0."""
    size, side = np.array(rgb.shape[1::-1]), min(rgb.shape[:2])
    square, turn = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float32), random.uniform(-0.25, 0.25)
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    corners = size / 2 + (square * size * random.uniform(0.36, 0.44, (4, 2))) @ rotation
    view = cv2.getPerspectiveTransform(square, corners.astype(np.float32))
    paper = np.array(CARDS[random.integers(len(CARDS))])
    _fill(rgb, corners, paper)
    ink, width_px = paper * random.uniform(0.15, 0.7), side * random.uniform(0.001, 0.0025)
    for at in np.linspace(-1, 1, random.integers(6, 13))[1:-1]:
        for ends in ([[at, -1], [at, 1]], [[-1, at], [1, at]]):
            _stroke(rgb, cv2.perspectiveTransform(np.array([ends], float), view)[0], ink, width_px)
    return _mask(rgb, corners)


def _draw_dish(rgb: Image, random: np.random.Generator) -> Image:
    """A white dish, seen a little from the side, with a dark or a pale rim that the frame may cut."""
    side = min(rgb.shape[:2])
    centre = np.array(rgb.shape[1::-1]) / 2 + random.uniform(-0.04, 0.04, 2) * side
    turn = np.linspace(0, 2 * np.pi, 240)
    circle = np.column_stack([np.cos(turn), random.uniform(0.9, 1) * np.sin(turn)]) * side * random.uniform(0.42, 0.5)
    _fill(rgb, centre + 1.1 * circle, np.array([222, 224, 220]))
    _fill(rgb, centre + random.uniform(1.015, 1.05) * circle, np.full(3, random.choice([40, 90, 180])))
    _fill(rgb, centre + circle, np.array([240, 240, 243]))
    return _mask(rgb, centre + circle)


def _draw_debris(rgb: Image, floor: Image, pieces: int, length_px: float, random: np.random.Generator) -> None:
    """Grit up to a fifth of an insect's length across, fibres, and lost legs."""
    spots = np.argwhere(floor[::8, ::8])[:, ::-1] * 8.0
    for spot in spots[random.integers(len(spots), size=pieces)]:
        colour = np.array([90, 75, 55]) * random.uniform(0.4, 1.6)
        if random.random() < 0.7:
            turn = np.linspace(0, 2 * np.pi, 7, endpoint=False)
            radii = length_px * random.uniform(0.02, 0.1) * random.uniform(0.6, 1.2, (7, 1))
            _fill(rgb, spot + radii * np.column_stack([np.cos(turn), np.sin(turn)]), colour)
        else:
            bearings = random.uniform(0, 2 * np.pi) + random.normal(0, 0.5, random.integers(2, 12)).cumsum()
            steps = 0.2 * length_px * np.column_stack([np.cos(bearings), np.sin(bearings)])
            _stroke(rgb, spot + steps.cumsum(axis=0), colour, 0.03 * length_px)


def _cast_shadows(rgb: Image, covered: Image, length_px: float, random: np.random.Generator) -> None:
    down, right = (random.uniform(-0.2, 0.2, 2) * length_px).astype(int)
    width = int(0.25 * length_px) | 1
    shade = cv2.blur(np.roll(covered, (down, right), (0, 1)) * np.uint8(random.uniform(30, 80)), (width, width))
    cv2.multiply(rgb, cv2.merge([255 - shade] * 3), rgb, scale=1 / 255)


def _photograph(rgb: Image, random: np.random.Generator) -> Image:
    """Light that falls off across the frame, the photographer's shadow, glare, a soft lens and noise."""
    size = rgb.shape[1::-1]
    y, x = np.mgrid[-1:1:150j, -1:1:200j]
    slope, edge, spot = random.uniform(-0.2, 0.2, 2), random.normal(size=2), random.uniform(-0.6, 0.6, 2)
    light = random.uniform(0.7, 1.05) * (1 + slope[0] * x + slope[1] * y - 0.12 * (x**2 + y**2))
    light *= 1 - random.uniform(0, 0.35) * (1 + np.tanh(15 * (edge[0] * x + edge[1] * y - 0.4))) / 2
    glare = random.uniform(0, 0.4) * np.exp(-((x - spot[0]) ** 2 + (y - spot[1]) ** 2) / 0.02)
    gain, veil = (cv2.resize(field.astype(np.float32), size)[..., None] for field in (light * (1 - glare), 255 * glare))
    seen = cv2.GaussianBlur(rgb, (0, 0), random.uniform(0.0003, 0.0008) * min(size)) * gain + veil
    seen += random.uniform(1, 5) * random.standard_normal(gain.shape, np.float32)
    return np.asarray(np.clip(seen, 0, 255), np.uint8)


def _fixed(points: Array) -> list[Array]:
    return [np.round(points * 2**SUBPIXEL_BITS).astype(np.int32)]


def _fill(rgb: Image, points: Array, colour: Array) -> None:
    cv2.fillPoly(rgb, _fixed(points), colour.tolist(), cv2.LINE_8, SUBPIXEL_BITS)


def _stroke(rgb: Image, points: Array, colour: Array, width_px: float) -> None:
    cv2.polylines(rgb, _fixed(points), False, colour.tolist(), max(1, round(width_px)), cv2.LINE_8, SUBPIXEL_BITS)


def _mask(rgb: Image, points: Array) -> Image:
    mask = np.zeros(rgb.shape[:2], np.uint8)
    _fill(mask, points, np.ones(1))
    return mask
