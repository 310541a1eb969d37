"""Taking in what an aircraft made, from the link as it flies or from its results folder afterwards."""

import hashlib
import time
from collections.abc import Container, Iterable
from pathlib import Path

from msgspec.structs import replace

from edge.errors import InputError
from edge.formats.results import TREEMAP_NAME, read_results
from edge.records.flight import Preview, Record
from edge.records.survey import Footprint, Summary, Tree
from ground.survey.flight import Flight
from ground.survey.orchard import Orchard

SETTLING_SHARE = 0.03  # Settling a block holds alerts up, so in the air it gets only this share of the time.
LONGEST_REST_S = 5.0  # An alert waits no longer than this for its number, however large the block.
FRAME_CORNERS = 4


class Intake:
    """One flight's records, in the order that they come."""

    def __init__(self, orchard: Orchard, flight: Flight) -> None:
        self._orchard, self.flight = orchard, flight
        self._unsettled = False
        self._rest_until_s = 0.0

    @property
    def is_due(self) -> bool:
        """Whether `take` has work to do, even with no records."""
        return self._unsettled and time.monotonic() >= self._rest_until_s

    def take(self, records: Iterable[Record]) -> None:
        """Trees show at once. Their place among other flights' trees follows on this call or a later one."""
        orchard, flight = self._orchard, self.flight
        before = replace(flight.record)
        sighted = {}
        for record in records:
            match record:
                case Tree():
                    sighted[record.id] = orchard.sight(flight, record)
                case Preview():
                    orchard.store.save_preview(flight.key, record)
                case Footprint():
                    self._take_footprint(record)
                case Summary():
                    flight.record.summary = record
        orchard.store.save_sightings(sighted.values())
        if flight.record != before:
            orchard.store.save_flight(flight.record)
        block = orchard.block_of(flight)
        recounted = bool(before.summary) != bool(flight.record.summary)
        if recounted or (
            sighted and (block.counts_for_itself or flight.record.over or orchard.is_due_for_search(flight))
        ):
            self._unsettled = True
        if self.is_due:
            self._settle()
        else:
            block.refresh(sighting.tree_id for sighting in sighted.values())

    def retract_all_but(self, mapped: Container[int]) -> None:
        """Given the ids on the aircraft's final map, drop trees whose withdrawal was never heard."""
        gone = (seen.record for seen in self.flight.mapped() if seen.record.id not in mapped)
        self.take([replace(tree, status="retracted") for tree in gone])

    def resume(self) -> None:
        """More has come of a flight that was taken for over, so how it lies is decided again with all of it."""
        self.flight.record.over = self.flight.record.settled = False

    def end(self) -> None:
        self.flight.record.over = True
        self._settle()

    def _take_footprint(self, footprint: Footprint) -> None:
        flight = self.flight
        if len(footprint.corners) == FRAME_CORNERS and flight.footprints.get(footprint.frame) != footprint:
            if not flight.footprints:
                flight.record.time_s = min(max(footprint.time_s, 0), time.time() + 1e9)  # A date that can be shown.
                self._unsettled = True
            flight.footprints[footprint.frame] = footprint
            self._orchard.store.save_footprint(flight.key, footprint)

    def _settle(self) -> None:
        began_s = time.thread_time()
        self._orchard.settle(self.flight)
        self._unsettled = False
        self._rest_until_s = time.monotonic() + min((time.thread_time() - began_s) / SETTLING_SHARE, LONGEST_REST_S)


def results_folders(folder: Path) -> list[Path]:
    """The folder itself, or each flight's in a folder that `fly` or a season's `replay` wrote."""
    if not folder.is_dir():
        raise InputError(folder, "there is no such folder", "give a results folder, or a link's tcp://HOST:PORT")
    return sorted(path.parent for path in folder.glob(f"*/{TREEMAP_NAME}")) or [folder]


def open_results(orchard: Orchard, folder: Path) -> Flight:
    """Opening a folder again, or one whose flight came over the link, adds only what was lacking."""
    results, treemap = read_results(folder), folder / TREEMAP_NAME
    key = results.flight.id if results.flight else hashlib.sha256(treemap.read_bytes()).hexdigest()[:32]
    name = results.flight.name if results.flight else folder.resolve().name
    flight = orchard.flight(key, name, treemap.stat().st_mtime)
    if results.summary.finished:
        if flight.is_cut_short():
            Intake(orchard, flight).resume()
        Intake(orchard, flight).retract_all_but({tree.id for tree in results.trees})
        news: list[Record] = [results.summary, *results.trees]
    else:  # The link may have brought later news than a folder that was still being written.
        news = [flight.record.summary or results.summary, *(t for t in results.trees if t.id not in flight.sightings)]
    for evidence in results.evidence:
        orchard.store.save_evidence(key, evidence)
    if results.mosaic:
        orchard.store.save_mosaic(key, results.mosaic)
    flight.record.over = True
    Intake(orchard, flight).take([*results.footprints, *news])
    orchard.store.save_flight(flight.record)
    return flight
