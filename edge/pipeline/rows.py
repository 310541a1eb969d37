"""Finding the rows, and numbering rows and trees as a grower would. Places are complex: north + i·east."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from edge.arrays import Array, Floats, Ints
from edge.records.survey import Corner

INWARD_DEG = {"southwest": 38.0, "southeast": -38.0, "northwest": 142.0, "northeast": -142.0}
"""Numbers grow along this bearing. Rows square to it have no such corner, so it avoids 45°, a usual one."""

OFF_LINE = 0.3
"""How far a tree may stand from its row's line, or from its place along it, in tree spacings."""

LONGEST_LINK = 3.4
"""Tree spacings: a row is followed across two missing trees, and joined up by its line across more."""

SAME_START = 0.4

LONGEST_END_GAP = 3
"""A row that begins more places than this inside a straight headland is a short one, and counts from its own start."""

LEAST_IN_ROW = 3

LEAST_SLANTING_ROWS = 5
"""With fewer, a missing tree or two looks like a headland that is not square to the rows."""


class Gap(NamedTuple):
    row: int
    tree: int
    east_m: float
    north_m: float


@dataclass(frozen=True, slots=True)
class Layout:
    row: Ints
    tree: Ints
    """Both (n,), from 1; 0 for a tree in no row."""
    gaps: tuple[Gap, ...] = ()
    along_m: complex = 0j
    across_m: complex = 0j
    """The steps to the next tree and to the next row; 0 where unknown."""


def number_trees(
    east_north_m: Floats, corner: Corner, unseen: Callable[[complex], bool] = lambda _: False, lanes: complex = 1
) -> Layout:
    """Numbers for trees at (n, 2), counted from a corner. A gap keeps its number, and so does `unseen` ground.

    `lanes` is the direction of flight, which a square planting's rows are taken to follow.
    """
    places = east_north_m[:, 1] + 1j * east_north_m[:, 0]
    row, tree = np.zeros(len(places), int), np.zeros(len(places), int)
    if len(places) < LEAST_IN_ROW:
        return Layout(row, tree)
    inward = cmath.rect(1, math.radians(INWARD_DEG[corner]))
    step, chains = _chains(places, lanes)
    along = step if (step / inward).real >= 0 else -step
    across = 1j * along if (1j * along / inward).real >= 0 else -1j * along
    ahead, aside = (places / along).real, (places / across).real
    rows = [_count_along(members, ahead, aside) for members in _rows(ahead, aside, chains)]
    if not rows:
        return Layout(row, tree)
    offsets = np.array([aside[members].mean() for members, _ in rows])
    before = _end_gaps(np.array([ahead[members[0]] for members, _ in rows]), offsets, [counts for _, counts in rows])
    after = _end_gaps(
        np.array([-ahead[members[-1]] for members, _ in rows]), offsets, [c[-1] - c[::-1] for _, c in rows]
    )
    gaps: list[Gap] = []
    for number, ((members, counts), lead, trail) in enumerate(
        zip(rows, before.tolist(), after.tolist(), strict=True), 1
    ):
        lead *= lead <= LONGEST_END_GAP or unseen(places[members[0]] - along * lead / 2)
        trail *= trail <= LONGEST_END_GAP
        kept = slice(int(lead < 0), len(members) - int(trail < 0))
        members, counts = members[kept], counts[kept] - counts[kept][0] + max(lead, 0) + 1
        row[members], tree[members] = number, counts
        for vacant in sorted(set(range(1, counts[-1] + max(trail, 0) + 1)) - set(counts.tolist())):
            place = np.interp(vacant, counts, places[members]) + along * (
                vacant - min(max(vacant, counts[0]), counts[-1])
            )
            gaps.append(Gap(number, vacant, place.imag, place.real))
    return Layout(row, tree, tuple(gaps), along, across * float(np.median(np.diff(offsets))) if len(rows) > 1 else 0j)


def _chains(places: Array, lanes: complex) -> tuple[complex, Ints]:
    """The step from tree to tree, and (n,) the unbroken run of trees that each belongs to."""
    points = np.c_[places.real, places.imag]
    neighbours = KDTree(points).query(points, k=min(len(places), 21))[1][:, 1:]
    reaches = places[neighbours] - places[:, None] + 1e-9
    step = _commonest_step(reaches[:, 0], lanes)
    for _ in range(2):
        steps = reaches / step
        in_line = (np.abs(steps.imag) < OFF_LINE) & (steps.real > 0.5) & (steps.real < LONGEST_LINK)
        linked = np.flatnonzero(in_line.any(axis=1))
        link = linked, in_line[linked].argmax(axis=1)
        if len(linked):  # Summed along a run, the links' errors cancel: this is the direction from end to end.
            step = reaches[link].sum() / np.rint(steps[link].real).sum()
    graph = coo_array((np.ones(len(linked)), (linked, neighbours[link])), shape=(len(places), len(places)))
    return complex(step), connected_components(graph, directed=False)[1]


def _commonest_step(nearest: Array, lanes: complex) -> complex:
    """Rows run where nearest neighbours lie. In a square planting that is either way."""
    bearings = np.exp(1j * np.radians(np.arange(0, 180, 5)))
    aligned = np.abs((nearest / np.abs(nearest) / bearings[:, None]).imag) < math.sin(math.radians(12))
    votes = aligned.sum(axis=1)
    best = int(votes.argmax())
    square = (best + 18) % 36
    if votes[square] > 0.3 * votes[best] and abs((lanes / bearings[square]).real) > abs((lanes / bearings[best]).real):
        best = square
    steps = nearest[aligned[best]] * np.sign((nearest[aligned[best]] / bearings[best]).real)
    return complex(steps.sum() / abs(steps.sum()) * np.median(np.abs(steps)))


def _rows(ahead: Floats, aside: Floats, chains: Ints) -> list[Ints]:
    """Each row's trees, in the rows' order. Runs on one line are one row; a short line must keep the rows' rhythm."""
    offsets = (np.bincount(chains, aside) / np.bincount(chains))[chains]
    order = np.argsort(offsets, kind="stable")
    lines = np.split(order, np.flatnonzero(np.diff(offsets[order]) > OFF_LINE) + 1)
    centres = np.array([np.median(offsets[line]) for line in lines])
    lines = [
        line[np.abs(offsets[line] - centre) <= 1.5 * OFF_LINE] for line, centre in zip(lines, centres, strict=True)
    ]
    runs = np.array([np.bincount(chains[line]).max(initial=0) for line in lines])
    is_row = runs >= max(LEAST_IN_ROW, min(6, runs.max() // 2))
    if is_row.sum() > 1:
        pitch = np.median(np.diff(centres[is_row]))
        for index in (*range(len(lines)), *reversed(range(len(lines)))):
            beside = abs(np.abs(centres[is_row] - centres[index]).min() / pitch - 1) < 0.12
            between = centres[is_row][0] < centres[index] < centres[is_row][-1]
            is_row[index] |= beside and len(lines[index]) >= (1 if between else 2)
    return [line[np.argsort(ahead[line])] for line, kept in zip(lines, is_row, strict=True) if kept]


def _count_along(members: Ints, ahead: Floats, aside: Floats) -> tuple[Ints, Ints]:
    """A row's trees and their places from 0. Counting step by step follows a spacing that drifts."""
    along = ahead[members]
    # The row's own rhythm, from the trees around each one, tells which of two in one place is the intruder.
    beats = np.exp(2j * np.pi * along)
    rhythm = np.convolve(beats, np.ones(7))[3:-3]
    counts = np.rint(along - np.unwrap(np.angle(rhythm)) / (2 * np.pi)).astype(int)
    misfit = np.hypot(np.angle(beats / rhythm) / (2 * np.pi), aside[members] - np.median(aside[members]))
    order = np.lexsort((misfit, counts))
    kept = order[np.r_[True, np.diff(counts[order]) > 0]]
    return members[kept], counts[kept] - counts[kept[0]]


def _end_gaps(starts: Floats, offsets: Floats, counts: list[Ints]) -> Ints:
    """How many places each row lacks at a straight headland; -1 if its first tree stands alone outside the block."""
    best = _insets(starts, least_share=0.0)
    if len(starts) >= LEAST_SLANTING_ROWS:
        i, j = np.triu_indices(len(starts), 1)
        slanting = _insets(starts - np.median((starts[j] - starts[i]) / (offsets[j] - offsets[i])) * offsets, 0.7)
        if slanting is not None and (best is None or _at_edge(slanting) > 1.3 * _at_edge(best)):
            best = slanting
    if best is None:
        return np.zeros(len(starts), int)
    lacking = np.floor(best + 0.3).astype(int)
    alone = np.array([len(each) > LEAST_IN_ROW and each[1] > 1 for each in counts]) & (best < -1.5)
    return np.where(alone, -1, np.maximum(lacking, 0))


def _insets(starts: Floats, least_share: float) -> Floats | None:
    """How far each row starts inside the outermost line that several share; None if too few start on that line."""
    agreeing = (np.abs(starts[:, None] - starts) < SAME_START).sum(axis=1)
    edge = starts[agreeing >= (max(2, 0.25 * len(starts)) if len(starts) > 2 else 1)]
    if not edge.size:
        return None
    insets = starts - float(np.median(edge[edge < edge.min() + SAME_START]))
    return insets if _at_edge(insets) >= least_share * len(starts) else None


def _at_edge(insets: Floats) -> int:
    return int(np.count_nonzero(np.abs(insets) < SAME_START))
