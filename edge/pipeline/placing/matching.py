"""Laying one frame on another by their textures.

Rows are periodic, so a fit that is off by one tree also correlates well. Every rival peak is therefore refined to the
end, where the true one leaves several times less unexplained, and a match with no clear winner is no match.
"""

import cmath
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from edge.arrays import Floats
from edge.compiled import compiled
from edge.pipeline.small_systems import solve_small

MIN_OVERLAP = 0.15
"""Of a frame's area. Less is hardly more than one row of trees."""

MIN_CORRELATION = 0.6
"""Parallax between crowns and ground keeps true matches from 1, but unrelated frames stay below this."""

CLEAR_WIN = 1.4
"""The runner-up must leave this many times more of the texture unexplained than the winner does."""

RIVALS = 4
RIVAL_SHARE = 0.7
"""Peaks of the coarse search that are at least this high, beside the highest, are refined."""

SAME_FIT_WIDTHS = 0.03
"""Two fits that end this close are one."""


class Similarity(NamedTuple):
    """Takes a spot in one frame to `turn * spot + shift` in another."""

    turn: complex
    shift: complex

    def overlap(self, aspect: float) -> float:
        """Roughly, the share of one frame that the other covers."""
        return max(0.0, 1 - abs(self.shift.real) / aspect) * max(0.0, 1 - abs(self.shift.imag))


class Match(NamedTuple):
    similarity: Similarity
    correlation: float


def match(texture: Floats, reference: Floats, guesses: Iterable[Similarity], reach_widths: float) -> Match | None:
    """The similarity from `texture` to `reference`, within `reach_widths` of one of the guesses."""
    peaks = [peak for guess in guesses for peak in _search(texture, reference, *guess, reach_widths)]
    if not peaks:
        return None
    peaks.sort(key=lambda peak: -peak[0])
    rivals = [peak for peak in peaks[:RIVALS] if peak[0] >= RIVAL_SHARE * peaks[0][0]]
    fits = [_refine(texture, reference, turn, shift) for _, turn, shift in rivals]
    correlation, turn, shift = max(fits, key=lambda fit: fit[0])
    others = (fit[0] for fit in fits if abs(fit[2] - shift) + abs(fit[1] - turn) / 2 > SAME_FIT_WIDTHS)
    if correlation < MIN_CORRELATION or 1 - max(others, default=-1.0) < CLEAR_WIN * (1 - correlation):
        return None
    return Match(Similarity(turn, shift), correlation)


def refined(texture: Floats, reference: Floats, guess: Similarity) -> Match:
    """The best fit within a pixel or two of the guess, however poor."""
    correlation, turn, shift = _refine(texture, reference, *guess)
    return Match(Similarity(turn, shift), correlation)


def every_turn(around: Similarity) -> list[Similarity]:
    """Guesses for when the heading is unknown: close enough together that one of them refines to the answer."""
    return [Similarity(around.turn * cmath.exp(2j * math.pi * step / 36), around.shift) for step in range(36)]


# The kernels work in pixels. With z = line − i·sample, a similarity of spots is one of pixels with the same turn.


@compiled
def _origin(texture: Floats, turn: complex, shift: complex) -> complex:
    """Where pixel (0, 0) lands in the reference."""
    _, lines, samples = texture.shape
    centre = complex(lines - 1, 1 - samples) / 2
    return centre - turn * centre - shift * int(samples)


@compiled
def _halved(texture: Floats, origin: complex, turn: complex, margin: int) -> Floats:
    """(3, rows, columns) the two channels and a mask, at half size, resampled and with a margin all round."""
    _, lines, samples = texture.shape
    half = np.zeros((3, lines // 2 + 2 * margin, samples // 2 + 2 * margin), np.float32)
    for row in range(half.shape[1]):
        for col in range(half.shape[2]):
            z = origin + turn * complex(2 * (row - margin) + 0.5, -2 * (col - margin) - 0.5)
            if 0 <= z.real < lines - 1 and 0 <= -z.imag < samples - 1:
                line, sample = int(z.real), int(-z.imag)
                for channel in range(2):
                    t = texture[channel]
                    half[channel, row, col] = t[line, sample] + t[line + 1, sample] + t[line, sample + 1]
                    half[channel, row, col] += t[line + 1, sample + 1]
                half[2, row, col] = 1
    return half


@compiled
def _correlations(ours: Floats, theirs: Floats) -> Floats:
    """Normalised correlation at every offset of `ours` within `theirs`, over the pixels that both have."""
    _, rows, cols = ours.shape
    stride = theirs.shape[2]
    steps = stride - cols + 1
    # With both flattened at one row length, each offset is a few long dot products, which vectorise.
    padded = np.zeros((4, rows, stride), np.float32)
    padded[:3, :, :cols] = ours
    padded[3] = padded[0] ** 2 + padded[1] ** 2
    a, b = padded.reshape(4, -1), theirs.reshape(3, -1)
    a0, a1, a_mask, a_energy = a[0], a[1], a[2], a[3]
    energy = b[0] ** 2 + b[1] ** 2
    length = (rows - 1) * stride + cols
    scores = np.zeros((steps, steps), np.float32)
    for down in range(steps):
        for right in range(steps):
            start = down * stride + right
            b0, b1, b_mask, b_energy = b[0, start:], b[1, start:], b[2, start:], energy[start:]
            product = our_energy = their_energy = shared = np.float32(0)
            for i in range(length):
                product += a0[i] * b0[i] + a1[i] * b1[i]
                our_energy += a_energy[i] * b_mask[i]
                their_energy += a_mask[i] * b_energy[i]
                shared += a_mask[i] * b_mask[i]
            if shared >= MIN_OVERLAP * rows * cols:
                # Small overlaps correlate by chance more easily, so they are marked down a little.
                weight = (shared / (rows * cols)) ** 0.1
                scores[down, right] = weight * product / math.sqrt(our_energy * their_energy + 1e-9)
    return scores


@compiled
def _search(
    texture: Floats, reference: Floats, turn: complex, shift: complex, reach_widths: float
) -> list[tuple[float, complex, complex]]:
    """(score, turn, shift) of each peak of correlation near a guess."""
    samples = texture.shape[2]
    reach = math.ceil(reach_widths * samples / 2) + 1
    scores = _correlations(
        _halved(texture, 0j, 1 + 0j, 0), _halved(reference, _origin(texture, turn, shift), turn, reach)
    )
    peaks = []
    for down in range(1, 2 * reach):
        for right in range(1, 2 * reach):
            around = scores[down - 1 : down + 2, right - 1 : right + 2]
            if around[1, 1] > 0.25 and around[1, 1] >= around.max():
                dy, rise_y = _vertex(around[0, 1], around[1, 1], around[2, 1])
                dx, rise_x = _vertex(around[1, 0], around[1, 1], around[1, 2])
                moved = 2 * complex(down + dy - reach, reach - right - dx) / samples
                peaks.append((float(around[1, 1] + rise_y + rise_x), turn, shift - turn * moved))
    return peaks


@compiled
def _vertex(before: float, peak: float, after: float) -> tuple[float, float]:
    """How far the top of a parabola through three points lies from the middle one: along, and up."""
    along = 0.5 * (after - before) / max(2 * peak - before - after, 1e-6)
    return along, 0.25 * (after - before) * along


@compiled
def _refine(texture: Floats, reference: Floats, turn: complex, shift: complex) -> tuple[float, complex, complex]:
    """Gauss-Newton on every other pixel: (correlation, turn, shift)."""
    _, lines, samples = texture.shape
    centre = complex(lines - 1, 1 - samples) / 2
    guess, correlation = turn, 0.0
    for _ in range(8):
        origin = _origin(texture, turn, shift)
        h00 = h01 = h02 = h03 = h11 = h12 = h13 = h22 = h23 = h33 = g0 = g1 = g2 = g3 = 0.0
        product = ours = theirs = 0.0
        count = 0
        for line in range(1, lines - 1):
            for sample in range(1 + line % 2, samples - 1, 2):
                z = origin + turn * complex(line, -sample)
                if not (0 <= z.real < lines - 1 and 0 <= -z.imag < samples - 1):
                    continue
                y, x = int(z.real), int(-z.imag)
                fy, fx = z.real - y, -z.imag - x
                p, q = line - centre.real, -sample - centre.imag
                count += 1
                for c in range(2):
                    upper = reference[c, y, x] + fx * (reference[c, y, x + 1] - reference[c, y, x])
                    lower = reference[c, y + 1, x] + fx * (reference[c, y + 1, x + 1] - reference[c, y + 1, x])
                    seen, own = upper + fy * (lower - upper), texture[c, line, sample]
                    j0 = 0.5 * (texture[c, line + 1, sample] - texture[c, line - 1, sample])
                    j1 = 0.5 * (texture[c, line, sample - 1] - texture[c, line, sample + 1])
                    j2, j3, error = j0 * p + j1 * q, j1 * p - j0 * q, own - seen
                    h00, h01, h02, h03 = h00 + j0 * j0, h01 + j0 * j1, h02 + j0 * j2, h03 + j0 * j3
                    h11, h12, h13 = h11 + j1 * j1, h12 + j1 * j2, h13 + j1 * j3
                    h22, h23, h33 = h22 + j2 * j2, h23 + j2 * j3, h33 + j3 * j3
                    g0, g1, g2, g3 = g0 + j0 * error, g1 + j1 * error, g2 + j2 * error, g3 + j3 * error
                    product, ours, theirs = product + own * seen, ours + own * own, theirs + seen * seen
        if count < MIN_OVERLAP * lines * samples / 2 or not abs(turn / guess - 1) < 0.3:
            return 0.0, turn, shift
        correlation = product / math.sqrt(ours * theirs + 1e-9)
        normal = np.array(((h00, h01, h02, h03), (h01, h11, h12, h13), (h02, h12, h22, h23), (h03, h13, h23, h33)))
        step = solve_small(normal, np.array((g0, g1, g2, g3)))
        slide, grow = complex(step[0], step[1]), complex(step[2], step[3])
        shift -= turn * slide / samples
        turn *= 1 + grow
        if abs(slide) + abs(grow) * samples / 3 < 0.12:
            break
    return correlation, turn, shift


@compiled
def sharpness(texture: Floats, reference: Floats, turn: complex, shift: complex) -> float:
    """The frame's finest detail over the reference's, where they overlap."""
    _, lines, samples = texture.shape
    origin = _origin(texture, turn, shift)
    ours = theirs = 1e-9
    for line in range(1, lines - 1):
        for sample in range(1, samples - 1):
            z = origin + turn * complex(line, -sample)
            y, x = int(z.real + 0.5), int(0.5 - z.imag)
            if 1 <= y < lines - 1 and 1 <= x < samples - 1:
                ours += _roughness(texture, line, sample)
                theirs += _roughness(reference, y, x)
    return ours / theirs


@compiled
def _roughness(t: Floats, y: int, x: int) -> float:
    return float(4 * t[1, y, x] - t[1, y - 1, x] - t[1, y + 1, x] - t[1, y, x - 1] - t[1, y, x + 1]) ** 2
