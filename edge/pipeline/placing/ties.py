"""Tie points: patches of texture that are followed from keyframe to keyframe, where crowns are too few to hold the map.

A match between two frames is one similarity, but crowns, ground and a slope each move by their own parallax. So the
match only says where to look, and each patch is then found by itself.
"""

import math

import numpy as np

from edge.arrays import Array, Floats, Ints
from edge.compiled import compiled
from edge.pipeline.placing.matching import Similarity
from edge.pipeline.placing.network import LEVEL, Landmarks
from edge.pipeline.placing.projection import to_ground
from edge.pipeline.placing.references import References
from edge.pipeline.placing.revisiting import Revisit
from edge.pipeline.sampling import bilinear

CELLS = 3
"""A keyframe keeps one point in each of this many by this many parts."""

HALF_PATCH_PX = 5
MARGIN_PX = 4
FURTHEST_PX = 2.0
"""From where the match puts it. Parallax moves no patch further."""

LEAST_CORRELATION = 0.8
LEAST_DOUBT_PX = 0.08


class Ties:
    def __init__(self, marks: Landmarks, references: References) -> None:
        self._marks, self._references = marks, references
        self._spots: Array = np.zeros(0, np.complex128)
        self._ids: Ints = np.zeros(0, np.int64)
        """The points of the last keyframe."""
        self._keyframe = -1

    def tie(self, texture: Floats, followed: Similarity | None, revisit: Revisit | None) -> None:
        """Tie the newest keyframe to those that it was matched to."""
        frames, span = self._references.keyframes, self._references.span
        newest, carried = frames.count - 1, self._spots[:0]
        if followed and self._keyframe == newest - 1:
            back = 1 / followed.turn, -followed.shift / followed.turn
            self._spots, self._ids = self._find(
                self._references[newest - 1].texture, self._spots, self._ids, newest, texture, back
            )
            carried = self._spots
        spots, down_m = fresh_spots(texture, carried), frames.deviation[newest, LEVEL]
        ids = self._marks.create(to_ground(*frames.pose(newest), spots * span, down_m), down_m, crowns=False)
        self._marks.sight(ids, newest, spots * span, np.full(len(ids), LEAST_DOUBT_PX * span / texture.shape[2]))
        if followed:
            self._find(texture, spots, ids, newest - 1, self._references[newest - 1].texture, followed)
        self._spots, self._ids = np.append(carried, spots), np.append(self._ids[: len(carried)], ids)
        self._keyframe = newest
        if revisit:
            older = revisit.keyframe
            self._find(texture, self._spots, self._ids, older, self._references[older].texture, revisit.similarity)

    def _find(
        self, texture: Floats, spots: Array, ids: Ints, keyframe: int, other: Floats, match: tuple[complex, complex]
    ) -> tuple[Array, Ints]:
        """Add a ray from the other keyframe to each point that is found in it. Gives those points there."""
        there, doubts = find_again(texture, spots, other, *match)
        found, span = ~np.isnan(doubts), self._references.span
        self._marks.sight(ids[found], keyframe, there[found] * span, doubts[found] * span)
        return there[found], ids[found]


@compiled
def fresh_spots(texture: Floats, kept: Array) -> Array:
    """For each cell that holds none of the `kept` spots, the one whose patch is best held both ways."""
    _, lines, samples = texture.shape
    best, spots = np.zeros((CELLS, CELLS)), np.zeros((CELLS, CELLS), np.complex128)
    for spot in kept:
        line, sample = _pixel(texture, spot)
        best[int(line * CELLS / lines), int(sample * CELLS / samples)] = math.inf
    for line in range(HALF_PATCH_PX + 1, lines - HALF_PATCH_PX - 1, 3):
        for sample in range(HALF_PATCH_PX + 1, samples - HALF_PATCH_PX - 1, 3):
            cell = line * CELLS // lines, sample * CELLS // samples
            if best[cell] < math.inf:
                hold = _hold(texture, line, sample)
                if hold > best[cell]:
                    best[cell], spots[cell] = (
                        hold,
                        complex((lines - 1) / 2 - line, sample - (samples - 1) / 2) / samples,
                    )
    return spots.ravel()[(best.ravel() > 0) & (best.ravel() < math.inf)]


@compiled
def find_again(texture: Floats, spots: Array, other: Floats, turn: complex, shift: complex) -> tuple[Array, Floats]:
    """Where the patches at these spots lie in another frame, and each one's doubt in widths: NaN if it is lost."""
    found, doubts = spots * turn + shift, np.full(len(spots), np.nan)
    for i in range(len(spots)):
        start = found[i]
        for _ in range(4):
            line, sample = _pixel(other, found[i])
            if min(line, sample, other.shape[1] - 1 - line, other.shape[2] - 1 - sample) < MARGIN_PX:
                break
            step_px, doubt_px = _step(texture, spots[i], other, found[i], turn)
            found[i] += turn * step_px / texture.shape[2]
            if not abs(found[i] - start) * texture.shape[2] < FURTHEST_PX:
                break
            if abs(step_px) < 0.05:
                doubts[i] = doubt_px / texture.shape[2]
                break
    return found, doubts


@compiled
def _pixel(texture: Floats, spot: complex) -> tuple[float, float]:
    _, lines, samples = texture.shape
    return (lines - 1) / 2 - spot.real * samples, (samples - 1) / 2 + spot.imag * samples


@compiled
def _slopes(texture: Floats, channel: int, line: int, sample: int) -> tuple[float, float]:
    """Forward and to the right."""
    t = texture[channel]
    return 0.5 * (t[line - 1, sample] - t[line + 1, sample]), 0.5 * (t[line, sample + 1] - t[line, sample - 1])


@compiled
def _weakest(forward: float, mixed: float, right: float) -> float:
    """The smaller eigenvalue of the sums of the slopes' products. An edge or a hedge holds a patch one way only."""
    return (forward + right) / 2 - math.hypot((forward - right) / 2, mixed)


@compiled
def _hold(texture: Floats, line: int, sample: int) -> float:
    forward = mixed = right = 0.0
    for y in range(line - HALF_PATCH_PX + 1, line + HALF_PATCH_PX, 2):
        for x in range(sample - HALF_PATCH_PX + 1, sample + HALF_PATCH_PX, 2):
            a, b = _slopes(texture, 0, y, x)
            forward, mixed, right = forward + a * a, mixed + a * b, right + b * b
    return _weakest(forward, mixed, right)


@compiled
def _step(texture: Floats, spot: complex, other: Floats, there: complex, turn: complex) -> tuple[complex, float]:
    """One step of Lucas and Kanade's method, in pixels of `texture`, and its doubt; NaN if the patches differ."""
    _, lines, samples = texture.shape
    (line, sample), (their_line, their_sample) = _pixel(texture, spot), _pixel(other, there)
    forward = mixed = right = pull_forward = pull_right = product = ours = theirs = count = 0.0
    for y in range(max(round(line) - HALF_PATCH_PX, 1), min(round(line) + HALF_PATCH_PX + 1, lines - 1)):
        for x in range(max(round(sample) - HALF_PATCH_PX, 1), min(round(sample) + HALF_PATCH_PX + 1, samples - 1)):
            away = turn * complex(line - y, x - sample)
            for channel in range(2):
                seen, own = (
                    bilinear(other[channel], their_line - away.real, their_sample + away.imag),
                    texture[channel, y, x],
                )
                if not math.isnan(seen):
                    a, b = _slopes(texture, channel, y, x)
                    forward, mixed, right = forward + a * a, mixed + a * b, right + b * b
                    pull_forward, pull_right = pull_forward + a * (own - seen), pull_right + b * (own - seen)
                    product, ours, theirs, count = product + own * seen, ours + own**2, theirs + seen**2, count + 1
    step = complex(right * pull_forward - mixed * pull_right, forward * pull_right - mixed * pull_forward)
    # What is unexplained is mostly parallax, not noise, so only about one pixel in eight is a measurement of its own.
    doubt = math.sqrt(8 * (ours + theirs - 2 * product) / count / _weakest(forward, mixed, right) + LEAST_DOUBT_PX**2)
    alike = product > LEAST_CORRELATION * math.sqrt(ours * theirs)
    return step / (forward * right - mixed**2 + 1e-12), doubt if alike else math.nan
