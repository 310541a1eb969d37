"""A block: its flights, and the one map of trees that they make together."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations

from edge.records.survey import Corner, Numbering
from ground.survey.flight import Flight
from ground.survey.numbering import Numbers, count_from
from ground.survey.records import BlockRecord, BlockTree, Sighting, Verdict

VISIT_S = 3 * 86_400  # Sorties this close together are one survey: symptoms take weeks to change.
SAME_START_S = 60.0  # No two sorties begin so close together: these are one recording, mapped twice.
URGENCY = {"retracted": 0, "unsure": 1, "missing": 2, "healthy": 3, "suspect": 4}
"""Where the sorties of one visit disagree on a tree, the higher wins: a miss costs more than a false alert."""


class Block:
    def __init__(self, record: BlockRecord) -> None:
        self.record = record
        self.flights: dict[str, Flight] = {}
        """By key, in the order that they were laid."""
        self.trees: dict[int, BlockTree] = {}
        self.changes: list[int] = []
        """The id of each tree that changed or went, in order, so that a page can catch up from any point."""
        self.edition = secrets.token_hex(4)
        """Tells these changes from those of an earlier run."""
        self.visit_of: dict[str, int] = {}
        self._last_visit = 0
        self._outdated: set[str] = set()  # Flights whose recording has since been mapped again.
        self._sightings: dict[int, list[Sighting]] = defaultdict(list)
        self._numbers: Numbers | None = None  # None while the aircraft's own numbers serve.
        self._numbering: Numbering = "provisional"
        self._renumbered = 0

    @property
    def name(self) -> str:
        summaries = (flight.record.summary for flight in self.flights.values())
        named = (summary.block for summary in summaries if summary and summary.block)
        return self.record.name or next(named, f"Block {self.record.id}")

    @property
    def corner(self) -> Corner:
        summaries = (flight.record.summary for flight in self.flights.values())
        return self.record.corner or next((summary.corner for summary in summaries if summary), "southwest")

    @property
    def numbering(self) -> Numbering:
        return "final" if any(tree.numbering == "final" for tree in self.trees.values()) else "provisional"

    @property
    def counts_for_itself(self) -> bool:
        """Whether a new tree's number waits for `rebuild`."""
        return self._numbers is not None

    def by_time(self) -> list[Flight]:
        return sorted(self.flights.values(), key=lambda flight: (flight.record.time_s, flight.record.number))

    def latest_visit(self) -> list[Flight]:
        return [flight for flight in self.by_time() if self.visit_of[flight.key] == self._last_visit]

    def row_name(self, row: int) -> str:
        return self.record.row_names.get(row, str(row))

    def title(self, tree: BlockTree) -> str:
        return f"Row {self.row_name(tree.row)}, tree {tree.tree}" if tree.row else "Unnumbered tree"

    def corner_sentence(self) -> str:
        return f"Row {self.row_name(1)}, tree 1 is at the {self.corner} corner. Numbers are {self.numbering}."

    def warnings(self) -> list[str]:
        """What the crew must know before trusting the list."""
        cut_short = (
            flight for flight in self.latest_visit() if flight.is_cut_short() and flight.key not in self._outdated
        )
        lacking = "The end of flight {} never arrived, so suspects may be lacking. Open its results folder."
        return [*(lacking.format(flight.record.name) for flight in cut_short), *self._numbering_warnings()]

    def _numbering_warnings(self) -> list[str]:
        """Where the aircraft's own files, or `watch`, would give a tree another number than the station does."""
        flight = self.by_time()[-1]
        if not self._counts_alike(flight):
            return [f'The aircraft counts from another corner. In its [block] settings, set corner = "{self.corner}".']
        if self._renumbered:
            return [f"The aircraft's own files give {self._renumbered} trees other numbers. Go by the station's."]
        return []

    def sightings(self, tree_id: int) -> list[Sighting]:
        return sorted(self._sightings[tree_id], key=lambda seen: self.flights[seen.flight].record.time_s)

    def verdicts(self, tree_id: int) -> list[Verdict]:
        """Every one given, corrections included, oldest first."""
        seen = self._sightings[tree_id]
        given = (verdict for one in seen for verdict in self.flights[one.flight].verdicts.get(one.record.id, ()))
        return sorted(given, key=lambda verdict: verdict.time_s)

    def standing_verdicts(self, tree_id: int) -> list[Verdict]:
        """The last word of each visit, oldest first."""
        last = {self.visit_of[verdict.flight]: verdict for verdict in self.verdicts(tree_id)}
        return [last[visit] for visit in sorted(last) if last[visit].finding != "withdrawn"]

    def findings(self) -> Iterator[tuple[BlockTree, Verdict]]:
        """Every standing verdict that says what a tree is."""
        for tree in self.trees.values():
            for verdict in self.standing_verdicts(tree.id) if tree.verdict else ():
                if verdict.finding != "not found":
                    yield tree, verdict

    def place(self, tree_id: int) -> tuple[float, float]:
        """Where it was first mapped: later flights are moved to agree with that."""
        first = min(self._sightings[tree_id], key=lambda seen: (seen.record.status == "retracted", seen.serial))
        return self.flights[first.flight].on_block(first.record.lat, first.record.lon)

    def admit(self, sighting: Sighting) -> None:
        self._sightings[sighting.tree_id].append(sighting)

    def rebuild(self) -> None:
        """Work everything out again, after any change beyond one tree's."""
        self._sightings.clear()
        self.visit_of.clear()
        visit, began_s = -1, -float("inf")
        for flight in self.by_time():
            if flight.record.time_s - began_s > VISIT_S:
                visit, began_s = visit + 1, flight.record.time_s
            self.visit_of[flight.key] = visit
            flight.draw_spot_checks()
            for sighting in flight.sightings.values():
                self.admit(sighting)
        self._last_visit = visit
        self._outdated = {
            earlier.key
            for earlier, later in permutations([flight.record for flight in self.flights.values()], 2)
            if earlier.number < later.number
            and earlier.name == later.name
            and abs(earlier.time_s - later.time_s) < SAME_START_S
        }
        self._number()
        self.refresh(self._sightings.keys() | self.trees.keys())
        self._renumbered = sum(
            self.trees[seen.tree_id].number not in (None, (seen.record.row, seen.record.tree))
            for seen in self.by_time()[-1].mapped()
            if seen.record.numbering == "final"
        )

    def refresh(self, tree_ids: Iterable[int]) -> None:
        for tree_id in tree_ids:
            tree = self._compose(tree_id)
            if tree != self.trees.get(tree_id):
                self.changes.append(tree_id)
                if tree:
                    self.trees[tree_id] = tree
                else:
                    del self.trees[tree_id]

    def _number(self) -> None:
        """Final numbers never change: those that the grower fixed, or else those of the first whole flight."""
        flights = list(self.flights.values())
        self._numbering = "provisional"
        if any(flight.record.question for flight in flights):
            self._numbers = {}  # These trees have numbers on another block, and must not get second ones here.
        elif len(flights) == 1 and self._counts_alike(flights[0]) and not self.record.fixed_numbers:
            self._numbers = None
        else:
            whole = next((flight for flight in flights if flight.saw_whole_block()), None)
            kept = self.record.fixed_numbers or (self._numbers_of(whole) if whole else {})
            places = {seen.tree_id: self.place(seen.tree_id) for flight in flights for seen in flight.mapped()}
            self._numbers = count_from(self.corner, places, kept)
            self._numbering = "final" if kept else "provisional"

    def _counts_alike(self, flight: Flight) -> bool:
        return flight.record.summary is None or flight.record.summary.corner == self.corner

    def _numbers_of(self, flight: Flight) -> Numbers:
        trees = {seen.tree_id: seen.record for seen in flight.mapped()}
        if self._counts_alike(flight):
            return {id_: (tree.row, tree.tree) for id_, tree in trees.items() if tree.row and tree.tree}
        return count_from(self.corner, {id_: (tree.lat, tree.lon) for id_, tree in trees.items()}, {})

    def _compose(self, tree_id: int) -> BlockTree | None:
        sightings = self._sightings.get(tree_id)
        if not sightings:
            return None
        shown = max(sightings, key=self._precedence) if len(sightings) > 1 else sightings[0]
        record, visit = shown.record, self.visit_of[shown.flight]
        judged = any(seen.record.id in self.flights[seen.flight].verdicts for seen in sightings)
        verdict = next(reversed(self.standing_verdicts(tree_id)), None) if judged else None
        if record.status == "retracted" and not verdict:  # With one, it stays: someone stood there.
            return None
        row, tree, numbering = record.row, record.tree, record.numbering
        if record.status == "retracted" or self._numbers is not None:
            row, tree = (self._numbers or {}).get(tree_id, (None, None))
            numbering = self._numbering
        lat, lon = self.place(tree_id)
        return BlockTree(
            id=tree_id, lat=lat, lon=lon, row=row, tree=tree, numbering=numbering,
            status=record.status, probability=record.probability, affected_fraction=record.affected_fraction,
            crown_m2=record.crown_m2, views=record.views, error_m=record.error_m,
            class_name=record.class_name, reason=record.reason, flight=shown.flight, sighting=record.id,
            newly_suspect=record.status == "suspect" and self._was_healthy(sightings, visit),
            spot_check=record.status == "healthy" and self._was_drawn(sightings),
            verdict=verdict, inspected=verdict is not None and self.visit_of[verdict.flight] >= visit,
        )  # fmt: skip

    def _precedence(self, seen: Sighting) -> tuple[bool, int, bool, int, int]:
        status, is_current = seen.record.status, seen.flight not in self._outdated
        return status != "retracted", self.visit_of[seen.flight], is_current, URGENCY[status], seen.serial

    def _was_healthy(self, sightings: list[Sighting], visit: int) -> bool:
        judged = (seen for seen in sightings if seen.record.status in ("healthy", "suspect"))
        before = max(
            (seen for seen in judged if self.visit_of[seen.flight] < visit), key=self._precedence, default=None
        )
        return before is not None and before.record.status == "healthy"

    def _was_drawn(self, sightings: list[Sighting]) -> bool:
        return any(
            seen.record.id in self.flights[seen.flight].spot_checks
            and self.visit_of[seen.flight] == self._last_visit
            and seen.flight not in self._outdated
            for seen in sightings
        )
