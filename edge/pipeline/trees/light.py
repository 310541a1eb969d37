"""The light on each frame, with the canopy as its grey card.

A tree seen before has a known brightness beside its neighbours', so the overlaps measure how the light has changed,
across a frame and between frames. A tree not seen before is taken to be typical, which stops the chain from drifting
and catches a cloud's shadow that stands still.
"""

import math

import numpy as np

from edge.arrays import Array, Floats
from edge.compiled import compiled
from edge.pipeline.small_systems import solve_small

TREE_SPREAD, VIEW_SPREAD = 0.10, 0.05
"""Of log brightness: from tree to tree, and from view to view of one tree."""

CHANGE = np.array([0.3, 0.3, 0.3, 0.5, 0.5, 0.5])
"""How large the field's terms may be: its change of level since the last frame, two slopes and three curvatures."""

ENOUGH_CROWNS = 4


class Light:
    """Levels are the infrared reflectance that a typical crown would show, by the white reference."""

    def __init__(self) -> None:
        self.level = 0.0
        """At the centre of the latest frame that held crowns; 0 until one has."""
        self.clear = 0.0
        """Under this flight's clear sky: it rises quickly to brighter frames, and sinks slowly."""

    def measure(
        self, spots: Array, infrared: Floats, albedo: Floats, views: Floats, shape: tuple[int, int]
    ) -> tuple[Floats, Floats]:
        """The level over the frame (lines, samples), and each crown's log brightness beside it.

        `albedo` is that brightness as `views` earlier views gave it.
        """
        logs = np.log(np.maximum(infrared, 1e-3))
        trust = views / (views + (VIEW_SPREAD / TREE_SPREAD) ** 2 + 0.5)
        weights = (infrared > 0) / (VIEW_SPREAD**2 + (1 - trust) * TREE_SPREAD**2)
        expected = math.log(self.level) if self.level else float(logs.mean())
        field, fitted = _fit(spots, logs - trust * albedo, weights, expected, *shape)
        self.level = float(field[shape[0] // 2, shape[1] // 2])
        if len(spots) >= ENOUGH_CROWNS or not self.clear:
            self.clear += (self.level - self.clear) * (
                1 if not self.clear else 0.25 if self.level > self.clear else 0.004
            )
        return field, logs - fitted


@compiled
def _terms(spot: complex) -> tuple[float, float, float, float, float, float]:
    x, y = spot.real, spot.imag
    return 1.0, x, y, x * x, x * y, y * y


@compiled
def _fit(
    spots: Array, logs: Floats, weights: Floats, expected: float, lines: int, samples: int
) -> tuple[Floats, Floats]:
    """A robust quadratic through the crowns' log levels: the level at every pixel, and its log at every crown."""
    fitted = np.zeros(len(spots))
    terms: Floats = np.zeros(6)
    for robust in range(3):
        normal, right = np.zeros((6, 6)), np.zeros(6)
        for i in range(6):
            normal[i, i] = CHANGE[i] ** -2
        right[0] = normal[0, 0] * expected
        for n in range(len(spots)):
            weight = weights[n] / (1 + (robust > 0) * weights[n] * (logs[n] - fitted[n]) ** 2 / 4)
            basis = _terms(spots[n])
            for i in range(6):
                right[i] += weight * basis[i] * logs[n]
                for j in range(6):
                    normal[i, j] += weight * basis[i] * basis[j]
        terms = solve_small(normal, right)
        for n in range(len(spots)):
            fitted[n] = _value(terms, spots[n])
    field = np.empty((lines, samples), np.float32)
    for line in range(lines):
        for sample in range(samples):
            spot = complex((lines - 1) / 2 - line, sample - (samples - 1) / 2) / samples
            field[line, sample] = np.exp(np.float32(_value(terms, spot)))
    return field, fitted


@compiled
def _value(terms: Floats, spot: complex) -> float:
    total = 0.0
    for i, term in enumerate(_terms(spot)):
        total += terms[i] * term
    return total
