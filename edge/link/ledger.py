"""A flight's current records, numbered and sorted into lanes by urgency. No sockets and no clock."""

import secrets
from bisect import bisect_right
from collections.abc import Iterator
from operator import itemgetter

from msgspec import Raw

from edge.formats.encoding import KIND_NAMES
from edge.formats.messages import Entry, Fetch, Page
from edge.records.flight import Flight, Key, Preview, Record, key_of
from edge.records.survey import Footprint, Summary, Tree

LANES = ALERTS, SUSPECTS, TREES, TRACK, SUSPECT_PREVIEWS, PREVIEWS = range(6)
MAX_PAGE_BYTES = 65_536
ENTRY_OVERHEAD_BYTES = 50  # Its number, its kind and their punctuation.


class Ledger:
    def __init__(self, flight: Flight) -> None:
        self.flight = flight
        self.run = secrets.token_hex(8)
        self.seq = 0
        self._ended = self._last = False
        self._current: dict[Key, Entry] = {}
        self._lanes: list[list[tuple[int, Key]]] = [[] for _ in LANES]
        self._is_suspect: dict[int, bool] = {}
        """For each tree that ever was: withdrawing an alert is as urgent as raising it."""

    def put(self, record: Record, encoded: bytes) -> Entry | None:
        """Returns the entry if it raises or withdraws an alert."""
        key = key_of(record)
        alert = isinstance(record, Tree) and (record.status == "suspect") != self._is_suspect.get(record.id, False)
        if isinstance(record, Tree) and alert:
            self._is_suspect[record.id] = record.status == "suspect"
            if preview := self._current.get((Preview, record.id)):
                self._file((Preview, record.id), preview.record, SUSPECT_PREVIEWS)
        self._file(key, Raw(encoded), ALERTS if alert else self._lane(record))
        return self._current[key] if alert else None

    def entry(self, key: Key) -> Entry:
        return self._current[key]

    def end(self, *, last: bool) -> None:
        self.seq += 1
        self._ended, self._last = True, last

    def page(self, fetch: Fetch) -> Page:
        """What the subscriber lacks, most urgent first, until its budget is spent."""
        after = [seq if fetch.run == self.run else 0 for seq in fetch.after[: len(LANES)]]
        room = min(fetch.budget_bytes, MAX_PAGE_BYTES)
        entries: list[Entry] = []
        more = False
        for lane, entry in self._unseen(after.copy()):
            room -= len(entry.record) + ENTRY_OVERHEAD_BYTES
            if more := bool(entries) and room < 0:
                break
            entries.append(entry)
            after[lane] = entry.seq
        return Page(
            flight=self.flight,
            run=self.run,
            seq=self.seq,
            entries=entries,
            after=after,
            more=more,
            ended=self._ended,
            last=self._last,
        )

    def _lane(self, record: Record) -> int:
        match record:
            case Tree():
                return SUSPECTS if record.id in self._is_suspect else TREES
            case Summary():  # It names the corner that numbers start from; the final one follows the last tree.
                return TREES if record.finished else ALERTS
            case Footprint():
                return TRACK
            case Preview():
                return SUSPECT_PREVIEWS if record.tree_id in self._is_suspect else PREVIEWS

    def _file(self, key: Key, encoded: Raw, lane: int) -> None:
        self.seq += 1
        self._current[key] = Entry(self.seq, KIND_NAMES[key[0]], encoded)
        filed = self._lanes[lane]
        filed.append((self.seq, key))
        if len(filed) > 2 * len(self._current):  # Mostly replaced records: sweep them out, so that memory stays level.
            filed[:] = [(seq, held) for seq, held in filed if self._current[held].seq == seq]

    def _unseen(self, after: list[int]) -> Iterator[tuple[int, Entry]]:
        for lane, reached in enumerate(after):
            filed = self._lanes[lane]
            for index in range(bisect_right(filed, reached, key=itemgetter(0)), len(filed)):
                seq, key = filed[index]
                if self._current[key].seq == seq:
                    yield lane, self._current[key]
