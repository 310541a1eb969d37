"""Where one map of trees lies on another. Places are complex numbers: metres east + 1j × metres north.

GNSS can be off by a whole tree, and an orchard shifted by a tree still lines up. So every shift that lines the trees
up is tried, and judged on what does not repeat: gaps, edges, crown sizes, and each tree's own step off the line.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from edge.arrays import Floats, Ints, Mask

Places = NDArray[np.complexfloating[Any, Any]]

SEARCH_M = 8.0  # Two consumer receivers, each at the far end of its error.
OVERLAP_M = 4.0  # No place within a block is further from a tree, and the lane to the next block is wider.
SAME_TREE_SPACINGS = 0.45  # Any further, and the next tree is as near.
SEED_TREES = 60  # So few stand close together, where a slight turn of the map does not yet show.
FEWEST_PAIRS = 8
FEWEST_PAIRS_TO_TURN = 30
NEIGHBOURS = 7
MOST_SHIFTS = 60  # More than a dense orchard has within reach.
PLACING_NOISE_M = 0.03  # No map is better, so a closer match is no further evidence.
CONFLICT_COST = 0.7  # In standard deviations, like the rest of a score. One ghost or missed tree must not decide.
MOST_GNSS_COST = 14.0  # Receivers now and then claim far better than they deliver.
CLEAR_MARGIN = 7.0  # Two wrong fits' scores differ by about 2, so chance does not reach this.
MOST_CONFLICTS = 0.2  # As a share of the pairs. Past it, these are hardly the same trees.


@dataclass(frozen=True)
class Pattern:
    places: Places
    """(n,) trees and gaps."""
    crown_m2: Floats
    """(n,) 0 in a gap."""
    frames: Places
    """(m,) the centres of frames, around which any tree would be on the map."""
    frame_reach_m: float
    error_m: float
    """The 95% radius of the whole map's place on Earth."""

    @cached_property
    def index(self) -> KDTree:
        return KDTree(xy(self.places))

    @cached_property
    def spacing_m(self) -> float:
        return min(float(np.median(self.index.query(xy(self.places), k=2)[0][:, 1])), SEARCH_M)

    @cached_property
    def _frame_index(self) -> KDTree:
        return KDTree(xy(self.frames))

    def saw(self, places: Places) -> Mask:
        return np.asarray(self._frame_index.query(xy(places))[0] < self.frame_reach_m)

    def within(self, distance_m: float, places: Places) -> Mask:
        return np.asarray(self.index.query(xy(places), distance_upper_bound=distance_m)[0] < np.inf)


@dataclass(frozen=True)
class Fit:
    """A flight's place z lies at turn × z + shift on the block."""

    turn: complex = 1
    shift: complex = 0
    pairs: int = 0
    conflicts: int = 0
    """Trees where the other map has a gap or bare ground."""
    score: float = 0.0

    def move(self, places: Places) -> Places:
        return np.asarray(self.turn * places + self.shift)


def xy(places: Places) -> Floats:
    return np.column_stack([places.real, places.imag])


def find_fits(flight: Pattern, block: Pattern) -> list[Fit]:
    """Every way to line the flight's trees up with the block's, best first."""
    near = flight.places[block.within(OVERLAP_M, flight.places)]
    if len(near) < FEWEST_PAIRS or len(block.places) < FEWEST_PAIRS:
        return []
    centre = near[np.argmin(abs(near - near.mean()))]
    outward = flight.places[np.argsort(abs(flight.places - centre))]
    fits: list[Fit] = []
    for shift in _likely_shifts(near[np.argsort(abs(near - centre))[:SEED_TREES]], block):
        fit = _grow(Fit(shift=shift), outward, block)
        if all(abs(fit.move(centre) - other.move(centre)) > SAME_TREE_SPACINGS * block.spacing_m for other in fits):
            fits.append(fit)
    return _ranked(fits, flight, block, centre)


def is_clear(fits: list[Fit]) -> bool:
    """Whether the best fit may be taken without asking."""
    if not fits or fits[0].conflicts > MOST_CONFLICTS * fits[0].pairs:
        return False
    return fits[0].score - (fits[1].score if len(fits) > 1 else 0.0) >= CLEAR_MARGIN


def pair_up(fit: Fit, flight: Places, block: Pattern) -> tuple[Ints, Ints]:
    """Indices of the same trees in both. Follows the slow bending that drift leaves in a long map."""
    moved = fit.move(flight)
    ours, theirs = _nearest(moved, block)
    for _ in range(3 if len(ours) > NEIGHBOURS else 0):
        around = KDTree(xy(moved[ours])).query(xy(moved), k=min(2 * NEIGHBOURS, len(ours)))[1]
        ours, theirs = _nearest(moved + (block.places[theirs] - moved[ours])[around].mean(axis=1), block)
    return ours, theirs


def fit_pairs(ours: Places, theirs: Places) -> Fit:
    """The least-squares fit of places known to be the same trees."""
    spread = ours - ours.mean()
    turn = complex(np.vdot(spread, theirs) / np.vdot(spread, spread)) if len(ours) >= FEWEST_PAIRS_TO_TURN else 1
    return Fit(turn, complex(theirs.mean() - turn * ours.mean()))


def _nearest(moved: Places, block: Pattern) -> tuple[Ints, Ints]:
    """Each of the block's trees goes to the nearest of ours, if one is near enough."""
    distances, found = block.index.query(xy(moved), distance_upper_bound=SAME_TREE_SPACINGS * block.spacing_m)
    closest_first = np.argsort(distances)[: np.isfinite(distances).sum()]
    theirs, first = np.unique(found[closest_first], return_index=True)
    return closest_first[first], theirs


def _likely_shifts(seeds: Places, block: Pattern) -> list[complex]:
    """The steps from a seed to a block's tree on which many seeds agree."""
    reached = block.index.query_ball_point(xy(seeds), SEARCH_M)
    steps = np.concatenate([block.places[found] - seed for seed, found in zip(seeds, reached, strict=True)])
    tolerance_m = SAME_TREE_SPACINGS * block.spacing_m / 2
    votes = KDTree(xy(steps)).query_ball_point(xy(steps), tolerance_m, return_length=True)
    enough = votes.max(initial=0) / 5
    shifts: list[complex] = []
    while len(shifts) < MOST_SHIFTS and votes.max(initial=0) > enough:
        shifts.append(complex(steps[votes.argmax()]))
        votes[abs(steps - shifts[-1]) < 2.5 * tolerance_m] = 0
    return shifts


def _grow(fit: Fit, outward: Places, block: Pattern) -> Fit:
    """Fit ever more trees, from the seeds outward, so that a turn never carries one past its neighbour."""
    count = SEED_TREES
    while count < 9 * max(len(outward), SEED_TREES):
        ours, theirs = _nearest(fit.move(outward[:count]), block)
        if len(ours) >= FEWEST_PAIRS:
            fit = fit_pairs(outward[ours], block.places[theirs])
        count *= 3
    return fit


def _ranked(fits: list[Fit], flight: Pattern, block: Pattern, centre: Places) -> list[Fit]:
    judged = [found for fit in fits if (found := _judge(fit, flight, block))]
    if not judged:
        return []
    # Most fits are wrong, so the middle one shows what chance gives. A larger overlap earns nothing by itself.
    usual_scatter = np.median([scatter for _, _, scatter in judged])
    usual_pairs = np.median([fit.pairs for fit, _, _ in judged])
    gnss_m = max(np.hypot(flight.error_m, block.error_m) / 2.45, PLACING_NOISE_M)  # From a 95% radius to one sigma.
    scored = []
    for fit, likeness, scatter in judged:
        evidence = (likeness + np.log(usual_scatter / scatter)) * np.sqrt(min(fit.pairs, usual_pairs))
        gnss_cost = min((abs(fit.move(centre) - centre) / gnss_m) ** 2 / 2, MOST_GNSS_COST)
        scored.append(replace(fit, score=float(evidence - CONFLICT_COST * fit.conflicts - gnss_cost)))
    return sorted(scored, key=lambda fit: -fit.score)


def _judge(fit: Fit, flight: Pattern, block: Pattern) -> tuple[Fit, float, float] | None:
    """The fit with its counts, how alike the crown sizes are (Fisher's z), and the places' scatter in m²."""
    moved = fit.move(flight.places)
    ours, theirs = _nearest(moved, block)
    standing, stood = flight.crown_m2[ours] > 0, block.crown_m2[theirs] > 0
    conflicts = (
        (standing != stood).sum()
        + block.saw(_unpaired(moved, flight.crown_m2, ours)).sum()
        + flight.saw((_unpaired(block.places, block.crown_m2, theirs) - fit.shift) / fit.turn).sum()
    )
    ours, theirs = ours[standing & stood], theirs[standing & stood]
    if len(ours) < FEWEST_PAIRS:
        return None
    # Vigour and map errors change slowly across a block, and would vouch for a shift of one tree as well.
    around = KDTree(xy(moved[ours])).query(xy(moved[ours]), k=NEIGHBOURS)[1]
    size, size_before, step = (
        values - values[around].mean(axis=1)
        for values in (
            np.log(flight.crown_m2[ours]),
            np.log(block.crown_m2[theirs]),
            block.places[theirs] - moved[ours],
        )
    )
    correlation = size @ size_before / (np.linalg.norm(size) * np.linalg.norm(size_before) + 1e-9)
    scatter = np.mean(abs(step) ** 2) + PLACING_NOISE_M**2
    counted = replace(fit, pairs=len(ours), conflicts=int(conflicts))
    return counted, float(np.arctanh(np.clip(correlation, 0, 0.99))), float(scatter)


def _unpaired(places: Places, crown_m2: Floats, paired: Ints) -> Places:
    return np.delete(places, paired)[np.delete(crown_m2, paired) > 0]
