"""A subscriber's copy of the aircraft's records, and the events that it gives. No sockets and no clock."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct, structs

from edge.formats.encoding import MalformedError, decode_record
from edge.formats.messages import Entry, Fetch, Heartbeat, Page, Push
from edge.records.flight import Flight, Key, Record, key_of
from edge.records.survey import Tree

MAX_RECORDS = 500_000  # Trees, previews and footprints together: twenty times a half-hour flight's.


class Ended(Struct, frozen=True):
    """The flight is over, and all of it has arrived."""

    last: bool
    """No other flight will follow on this address."""


class Replica:
    def __init__(self, lanes: int) -> None:
        self.flight: Flight | None = None
        self.trees: dict[int, Tree] = {}
        """Retracted ones too."""
        self.dropped: Counter[str] = Counter()
        self._lanes = lanes
        self._run = ""
        self._after = [0] * lanes
        self._seqs: dict[Key, int] = {}
        """The number under which each record is held, in this run."""
        self._unconfirmed: set[int] = set()
        """Trees from before the aircraft restarted, which it has not yet sent again."""
        self._announced = Heartbeat("", 0)
        self._complete_to: int | None = None
        self._ended = False

    @property
    def is_behind(self) -> bool:
        if not self._announced.run:
            return False
        return self._announced.run != self._run or self._complete_to is None or self._complete_to < self._announced.seq

    def fetch(self, budget_bytes: int) -> Fetch:
        return Fetch(self._run, self._after, budget_bytes)

    def take_heartbeat(self, heartbeat: Heartbeat) -> None:
        self._announced = heartbeat

    def take_push(self, push: Push) -> Iterator[Record]:
        """One from another run is left to be fetched: only pages, which come in order, may change the run."""
        if push.run == self._run:
            yield from self._take(push.entries)

    def take_page(self, page: Page) -> Iterator[Flight | Record | Ended]:
        if page.flight != self.flight:
            self.flight, self.trees = page.flight, {}
            yield page.flight
        if page.run != self._run:
            self._run, self._seqs, self._ended = page.run, {}, False
            self._unconfirmed = set(self.trees)
        if self._announced.run != page.run:
            self._announced = Heartbeat(page.run, page.seq)
        self._after = (page.after + [0] * self._lanes)[: self._lanes]
        self._complete_to = None if page.more else page.seq
        yield from self._take(page.entries)
        if not page.more:
            yield from self._retract_unconfirmed()
            if page.ended and not self._ended:
                self._ended = True
                yield Ended(page.last)

    def _take(self, entries: list[Entry]) -> Iterator[Record]:
        for entry in entries:
            try:
                record = decode_record(entry.kind, entry.record)
            except MalformedError as error:
                self.dropped[error.reason] += 1
                continue
            key = key_of(record)
            if key not in self._seqs and len(self._seqs) + len(self._unconfirmed) >= MAX_RECORDS:
                self.dropped["too many"] += 1
            elif entry.seq > self._seqs.get(key, 0):  # A push and a page may cross.
                self._seqs[key] = entry.seq
                if not isinstance(record, Tree) or self._is_news(record):
                    yield record

    def _is_news(self, tree: Tree) -> bool:
        self._unconfirmed.discard(tree.id)
        known, self.trees[tree.id] = self.trees.get(tree.id), tree
        return tree != known

    def _retract_unconfirmed(self) -> Iterator[Tree]:
        """The aircraft has lost these, to a full disk and then a restart."""
        for tree_id in sorted(self._unconfirmed):
            if self._is_news(tree := structs.replace(self.trees[tree_id], status="retracted")):
                yield tree
