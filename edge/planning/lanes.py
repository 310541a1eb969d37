"""Parallel lanes over an outline. Points are complex, east + north·j, in metres."""

import math

import numpy as np

from edge.arrays import Array

STRAY_M = 5.0
"""An outline walked with a phone, or closed by hand, overshoots and crosses itself by up to this much."""


def area_m2(corners: Array) -> float:
    return abs(float((corners.conj() * np.roll(corners, -1)).imag.sum())) / 2


def crosses_itself(corners: Array) -> bool:
    """As when corners are listed out of order."""
    aside_m = ((corners - corners[:, None]) / _ways(corners)[:, None]).imag  # From each edge, of each corner.
    side = np.sign(aside_m) * (np.abs(aside_m) > STRAY_M)
    straddles = side * np.roll(side, -1, axis=1) < 0
    return bool((straddles & straddles.T).any())


def narrowest_way(corners: Array) -> complex:
    """The unit direction, among those of the edges, that needs the fewest lanes. Rows mostly run so too."""
    ways = _ways(corners)
    return complex(ways[np.ptp((corners / ways[:, None]).imag, axis=1).argmin()])


def lay_lanes(corners: Array, way: complex, most_spacing_m: float) -> tuple[list[tuple[complex, complex]], float]:
    """Each lane's ends, and the spacing. The outer lanes lie on the outline, so that edge trees are seen twice too."""
    turned = corners / way
    low, high = float(turned.imag.min()), float(turned.imag.max())
    gaps = max(1, math.ceil((high - low) / most_spacing_m))
    spacing_m = (high - low) / gaps
    lanes = []
    for across in np.linspace(low, high, gaps + 1):
        first, last = _reach(turned, across - spacing_m / 2, across + spacing_m / 2)
        lanes.append((complex(first, across) * way, complex(last, across) * way))
    return lanes, spacing_m


def back_and_forth(lanes: list[tuple[complex, complex]], home: complex) -> list[tuple[complex, complex]]:
    """In flying order, from the end nearest home."""
    routes = [
        [(end, start) if (number + flipped) % 2 else (start, end) for number, (start, end) in enumerate(order)]
        for order in (lanes, lanes[::-1])
        for flipped in (0, 1)
    ]
    return min(routes, key=lambda route: abs(route[0][0] - home))


def _ways(corners: Array) -> Array:
    """Each edge's unit direction."""
    ways: Array = np.exp(1j * np.angle(np.roll(corners, -1) - corners))
    return ways


def _reach(corners: Array, low: float, high: float) -> tuple[float, float]:
    """How far east and west the outline goes between two northings."""
    following = np.roll(corners, -1)
    along = [corners.real[(corners.imag >= low) & (corners.imag <= high)]]
    for across in (low, high):
        cut = (corners.imag < across) != (following.imag < across)
        start, edge = corners[cut], (following - corners)[cut]
        along.append(start.real + edge.real * (across - start.imag) / edge.imag)
    reach = np.concatenate(along)
    return float(reach.min()), float(reach.max())
