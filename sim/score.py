"""A tree map against a simulated flight's truth. Places are complex numbers: metres east + i north."""

import itertools
import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from msgspec import Struct
from pyproj import Geod
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from edge.arrays import Array, Floats, Ints
from edge.errors import InputError
from edge.formats.results import TREEMAP_NAME
from edge.formats.treemap import read_treemap
from edge.records.survey import Tree
from sim.truth import TRUTH_NAME, Truth, read_truth

MATCH_M = 0.75
"""Under half the closest planting, so that a match cannot be the neighbour."""
SHIFT_M, WARP = 1.0, 0.1
"""How far GNSS drift may have moved a map on each axis, and turned and stretched it. More is the map's own fault."""
FIRST_PATCH = 40
"""Trees near the centre, where a turn or a stretch moves nothing far."""


class Score(Struct, frozen=True, kw_only=True):
    """docs/simulator.md defines each figure. Those that need a matched tree are NaN without one."""

    trees: int
    diseased: int
    right: int
    found: float
    spurious: float
    numbered_right: float
    unsure: float
    shape_rms_m: float
    position_rms_m: float
    inside_error_radius: float
    median_error_m: float
    sick_flagged: float
    false_alerts_per_100: float


def score_results(flight: Path, results: Path) -> Score:
    """Each may be the folder, or the file in it."""
    if flight.is_dir() and not (flight / TRUTH_NAME).exists():
        raise InputError(flight, f"it holds no {TRUTH_NAME}", "only a simulated flight can be scored")
    truth = read_truth(flight / TRUTH_NAME if flight.is_dir() else flight)
    return score_map(truth, read_treemap(results / TREEMAP_NAME if results.is_dir() else results)[0])


def score_map(truth: Truth, trees: Iterable[Tree]) -> Score:
    standing = [tree for tree in trees if tree.status not in ("missing", "retracted")]
    origin = truth.lat_lon[len(truth.lat_lon) // 2]
    true = _metres(truth.lat_lon, origin)
    mapped = _metres(np.array([(tree.lat, tree.lon) for tree in standing]).reshape(-1, 2), origin)
    unbiased = mapped - complex(*truth.gnss_bias_m)
    laid = _lay_on(true, unbiased)
    theirs, ours = _match(true, laid)
    status = np.array([tree.status for tree in standing], str)
    error_m = np.array([tree.error_m for tree in standing])[ours]
    sick = truth.diseased[theirs]
    caught = int((sick & (status[ours] == "suspect")).sum())
    return Score(
        trees=true.size,
        diseased=int(truth.diseased.sum()),
        right=caught + int((~sick & (status[ours] == "healthy")).sum()),
        found=theirs.size / true.size,
        spurious=(mapped.size - ours.size) / max(mapped.size, 1),
        numbered_right=_numbered_right(truth, theirs, [standing[i] for i in ours]) / true.size,
        unsure=_mean(status == "unsure"),
        shape_rms_m=math.sqrt(_mean(np.abs(laid[ours] - true[theirs]) ** 2)),
        position_rms_m=math.sqrt(_mean(np.abs(unbiased[ours] - true[theirs]) ** 2)),
        inside_error_radius=_mean(np.abs(mapped[ours] - true[theirs]) <= error_m),
        median_error_m=float(np.median(error_m)) if ours.size else math.nan,
        sick_flagged=caught / max(int(truth.diseased.sum()), 1),
        false_alerts_per_100=100 * (int((status == "suspect").sum()) - caught) / true.size,
    )


def _mean(values: Array) -> float:
    return float(values.mean()) if values.size else math.nan


def _metres(lat_lon: Floats, origin: Floats) -> Array:
    from_lat, from_lon = np.broadcast_to(origin, lat_lon.shape).T
    bearing_deg, _, distance_m = Geod(ellps="WGS84").inv(from_lon, from_lat, lat_lon[:, 1], lat_lon[:, 0])
    return np.asarray(distance_m * np.exp(1j * np.radians(90 - bearing_deg)))


def _points(places: Array) -> Floats:
    return np.column_stack([places.real, places.imag])


def _lay_on(true: Array, mapped: Array) -> Array:
    """The map after the small shift, turn and stretch that fit it best.

    Rows repeat, so a fit can lock on one tree off. Each start therefore fits the middle of the map first and works
    outwards, and the best start wins.
    """
    index, centre = KDTree(_points(true)), true.mean()
    around = mapped - centre
    outwards = around[np.argsort(np.abs(around))]
    doublings = max(0, math.ceil(math.log2(max(mapped.size, 1) / FIRST_PATCH)))
    patches = [outwards[: FIRST_PATCH << min(step // 2, doublings)] for step in range(2 * doublings + 5)]
    fits = [mapped]
    for east_m, north_m in itertools.product(np.linspace(-SHIFT_M, SHIFT_M, 5), repeat=2):
        factor, shift = 1 + 0j, centre + complex(east_m, north_m)
        for patch in patches:
            distance_m, nearest = index.query(_points(factor * patch + shift))
            if np.unique(nearest[close := distance_m < MATCH_M]).size >= 3:
                factor, shift = np.polyfit(patch[close], true[nearest[close]], 1)
        moved = shift - centre
        if abs(factor - 1) <= WARP and max(abs(moved.real), abs(moved.imag)) <= SHIFT_M + MATCH_M:
            fits.append(factor * around + shift)
    return min(fits, key=lambda laid: float(np.sum(index.query(_points(laid))[0].clip(max=MATCH_M) ** 2)))


def _match(true: Array, mapped: Array) -> tuple[Ints, Ints]:
    """Indices into each of the closest pairs, one to one. Every true tree may also go unmatched, at MATCH_M."""
    pairs = KDTree(_points(true)).sparse_distance_matrix(KDTree(_points(mapped)), MATCH_M, output_type="ndarray")
    each = np.arange(true.size)
    costs = 1 + np.r_[pairs["v"], np.full(true.size, MATCH_M)]  # The solver takes a cost of 0 for no edge.
    edges = (np.r_[pairs["i"], each], np.r_[pairs["j"], mapped.size + each])
    theirs, ours = min_weight_full_bipartite_matching(csr_array((costs, edges)))
    return theirs[ours < mapped.size], ours[ours < mapped.size]


def _numbered_right(truth: Truth, theirs: Ints, trees: list[Tree]) -> int:
    """From whichever corner suits the map. A tree in no row is right when it has no number."""
    numbers = np.column_stack([truth.row, truth.tree])
    given = np.array([(tree.row or 0, tree.tree or 0) for tree in trees]).reshape(-1, 2)
    from_far_end = np.where(numbers > 0, numbers.max(0) + 1 - numbers, 0)
    rows, places = zip((given == numbers[theirs]).T, (given == from_far_end[theirs]).T, strict=True)
    return max(int((row & place).sum()) for row in rows for place in places)
