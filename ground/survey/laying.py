"""Laying a flight on a block that was flown before: which block, how, and which tree is which."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from edge.arrays import Floats
from edge.records.survey import Tree
from ground.survey.block import Block
from ground.survey.fit import (
    FEWEST_PAIRS,
    OVERLAP_M,
    SEARCH_M,
    Fit,
    Pattern,
    Places,
    find_fits,
    fit_pairs,
    is_clear,
    pair_up,
)
from ground.survey.flight import Flight
from ground.survey.records import Choice, Placing, Question, Sighting, grid_at

FRAME_REACH = 0.35  # Of a frame's side. Nearer its edge, a tree may be seen too little to be mapped.
MARGIN_M = 4 * SEARCH_M  # A block's trees further than this from the flight have nothing to say.
MOST_CHOICES = 4
Origin = tuple[float, float]


@dataclass(frozen=True)
class Laying:
    """Where a flight belongs. The best choice comes first."""

    question: Question
    clear: bool
    overlap: float
    """The share of the flight's trees that stand on the block."""


def find_laying(flight: Flight, blocks: Iterable[Block]) -> Laying | None:
    """None if the flight is of a block of its own."""
    found = (laying for block in blocks if flight.mapped() and (laying := _laying_on(block, flight)))
    return max(found, key=lambda laying: (laying.clear, laying.overlap), default=None)


def link(flight: Flight, block: Block) -> list[Sighting]:
    """Tell each of the flight's sightings that stands alone which of the block's trees it is. Returns those told."""
    placing, ours = flight.record.placing, flight.mapped()
    if not ours:
        return []
    origin = (placing.lat, placing.lon) if placing else origin_of(flight)
    places = _places([seen.record for seen in ours], origin)
    ids, pattern = _others(block, flight, origin, places)
    if len(ids) < 2:
        return []
    index_of = {tree_id: index for index, tree_id in enumerate(ids)}
    fit = placing.fit if placing else Fit()
    known = [index for index, seen in enumerate(ours) if seen.tree_id in index_of]
    if placing and len(known) >= FEWEST_PAIRS:  # The aircraft moves its map as it refines it.
        fit = fit_pairs(places[known], pattern.places[[index_of[ours[index].tree_id] for index in known]])
        flight.record.placing = Placing.of(origin, fit)
    claimed = {seen.tree_id for seen in ours}
    shared = {
        seen.tree_id for other in block.flights.values() if other is not flight for seen in other.sightings.values()
    }
    linked = []
    for mine, theirs in zip(*pair_up(fit, places, pattern), strict=True):
        if ours[mine].tree_id not in shared and ids[theirs] not in claimed:
            ours[mine].tree_id = ids[theirs]
            linked.append(ours[mine])
    return linked


def unlink(flight: Flight, block: Block) -> None:
    """Part the flight's trees from the block's. Those that other flights share stay shared among them."""
    born = {seen.serial for seen in flight.sightings.values()}
    orphans: dict[int, list[Sighting]] = defaultdict(list)
    for other in block.flights.values():
        for seen in other.sightings.values():
            if other is flight:
                seen.tree_id = seen.serial
            elif seen.tree_id in born:
                orphans[seen.tree_id].append(seen)
    for former_id, sightings in orphans.items():
        for seen in sightings:
            seen.tree_id = sightings[0].serial
        if former_id in block.record.fixed_numbers:
            block.record.fixed_numbers[sightings[0].serial] = block.record.fixed_numbers.pop(former_id)


def identities(flight: Flight, block: Block, placing: Placing) -> dict[int, int]:
    """The block's tree for each of the aircraft's ids, if the flight were laid so."""
    ours, origin = flight.mapped(), (placing.lat, placing.lon)
    places = _places([seen.record for seen in ours], origin)
    ids, pattern = _others(block, flight, origin, places)
    pairs = zip(*pair_up(placing.fit, places, pattern), strict=True) if len(ids) > 1 else ()
    return {ours[mine].record.id: ids[theirs] for mine, theirs in pairs}


def origin_of(flight: Flight) -> Origin:
    first = next(iter(flight.sightings.values())).record
    return first.lat, first.lon


def _laying_on(block: Block, flight: Flight) -> Laying | None:
    origin, trees = origin_of(flight), [seen.record for seen in flight.mapped()]
    places = _places(trees, origin)
    ids, theirs = _others(block, flight, origin, places)
    if len(ids) < FEWEST_PAIRS or not theirs.within(SEARCH_M, places).any():
        return None
    overlap = float(theirs.within(OVERLAP_M, places).mean())
    others = [other for other in block.flights.values() if other is not flight]
    complete = bool(block.record.fixed_numbers) or any(other.saw_whole_block() for other in others)
    if overlap < 0.5 and (complete or _named_apart(flight, others[0])):
        return None  # The block next door: a frame reaches across the lane between them.
    # In the air, the last frames' trees are still to come, so bare ground there means nothing.
    fits = find_fits(_pattern(trees, places, [flight] if flight.record.over else [], origin, moved=False), theirs)
    if not fits and not overlap and (not flight.record.over or flight.saw_whole_block()):
        return None
    beside = [Fit()] if overlap < 0.5 or not fits else []  # Two sorties may only touch, and share no tree.
    choices = (Choice(Placing.of(origin, fit), fit.pairs, fit.conflicts) for fit in fits[:MOST_CHOICES] + beside)
    return Laying(Question(block.record.id, tuple(choices)), is_clear(fits), overlap)


def _named_apart(*flights: Flight) -> bool:
    summaries = (flight.record.summary for flight in flights)
    return len({summary.block.casefold() for summary in summaries if summary and summary.block}) > 1


def _others(block: Block, flight: Flight, origin: Origin, near: Places) -> tuple[list[int], Pattern]:
    """The ids and the pattern of the trees that the block's other flights saw around these places."""
    flights = [other for other in block.by_time() if other is not flight]
    latest = {seen.tree_id: seen.record for other in flights for seen in other.mapped()}
    first: dict[int, tuple[int, complex]] = {}
    for other in flights:
        mapped = other.mapped()
        for seen, place in zip(mapped, _places([seen.record for seen in mapped], origin, other).tolist(), strict=True):
            if seen.serial < first.get(seen.tree_id, (np.inf,))[0]:
                first[seen.tree_id] = seen.serial, place
    places = np.array([place for _, place in first.values()], complex)
    around = abs(places - near.mean()) < abs(near - near.mean()).max() + MARGIN_M
    ids = [tree_id for tree_id, inside in zip(first, around, strict=True) if inside]
    return ids, _pattern([latest[tree_id] for tree_id in ids], places[around], flights, origin, moved=True)


def _pattern(trees: list[Tree], places: Places, flights: list[Flight], origin: Origin, *, moved: bool) -> Pattern:
    crown_m2 = np.array([0.0 if tree.status == "missing" else max(tree.crown_m2, 0.01) for tree in trees])
    centres, sides_m = [np.empty(0, complex)], []
    for flight in flights:
        if flight.footprints:
            corners = np.array([footprint.corners for footprint in flight.footprints.values()])
            outline = _metres(corners[..., 0], corners[..., 1], origin, flight if moved else None)
            centres.append(outline.mean(axis=1))
            sides_m.append(np.median(abs(np.diff(outline)).min(axis=1)))
    error_m = float(np.median([tree.error_m for tree in trees] or [0])) or SEARCH_M
    return Pattern(places, crown_m2, np.concatenate(centres), FRAME_REACH * min(sides_m, default=0), error_m)


def _places(trees: Sequence[Tree], origin: Origin, moved_as: Flight | None = None) -> Places:
    return _metres(np.array([tree.lat for tree in trees]), np.array([tree.lon for tree in trees]), origin, moved_as)


def _metres(lat: Floats, lon: Floats, origin: Origin, moved_as: Flight | None) -> Places:
    if moved_as and moved_as.record.placing:
        lat, lon = moved_as.record.placing.move(lat, lon)
    east_m, north_m = grid_at(*origin).to_metres(lat, lon)
    return np.asarray(east_m + 1j * north_m)
