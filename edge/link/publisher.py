"""What the flight's loop calls: it hands updates over, and other threads journal them and then send them."""

import logging
import threading
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self

from edge.formats.encoding import MAX_RECORD_BYTES, to_json
from edge.formats.journal import JOURNAL_NAME, Journal
from edge.link.address import Address
from edge.link.ledger import Ledger
from edge.link.pairing import read_aircraft_keys
from edge.link.server import Server
from edge.records.flight import Key, Preview, Record, key_of
from edge.records.health import Health
from edge.records.survey import Evidence, Summary, Tree, Update

log = logging.getLogger(__name__)


class Publisher:
    """Serves one flight after another. Without an address it only keeps the journal.

    Nothing is sent until it is on the disk, so after a power cut no tree id that a crew has seen goes to another
    tree. The exception is a disk that refuses the write: then the alert matters more.
    """

    def __init__(self, address: str | None = None, keys: Path | None = None) -> None:
        self._server = None
        if address is not None:
            parsed = Address.parse(address, paired=keys is not None)
            self._server = Server(parsed, read_aircraft_keys(keys) if keys else None)
        self._journal: Journal | None = None
        self._waiting: dict[Key, Record] = {}
        """Only the latest of each, so a slow disk cannot make it grow past the map's size."""
        self._lock = threading.Lock()
        self._writer = ThreadPoolExecutor(1, "journal")
        self._writes: list[Future[None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def journal_fault(self) -> str | None:
        """Why the journal cannot be written just now."""
        return self._journal.fault if self._journal else None

    @property
    def dropped(self) -> Counter[str]:
        """Requests that were not understood, by reason."""
        return self._server.dropped if self._server else Counter()

    def begin(self, folder: Path, name: str) -> list[Tree]:
        """Start a flight, or resume the one whose journal is in `folder`. Returns its trees, retracted ones too."""
        self.flush()
        self._journal = journal = Journal(folder / JOURNAL_NAME, name)
        journal.append({})  # What a killed process wrote may not be on the disk yet.
        if self._server:
            ledger = Ledger(journal.flight)
            for record in journal.earlier.values():
                ledger.put(record, to_json(record))
            self._server.begin(ledger)
        return [record for record in journal.earlier.values() if isinstance(record, Tree)]

    def publish(self, updates: Iterable[Update | Summary]) -> None:
        """Returns at once, whatever the disk and the subscribers do."""
        records = [Preview.of(update) if isinstance(update, Evidence) else update for update in updates]
        with self._lock:
            write_is_due = bool(self._waiting)
            for record in records:
                key = key_of(record)
                self._waiting.pop(key, None)  # Keep them in the order of their last change.
                self._waiting[key] = record
        if records and not write_is_due:
            self._raise_failures()
            self._writes.append(self._writer.submit(self._write))

    def report(self, health: Health) -> None:
        """Health is neither journalled nor caught up on: another comes in a second."""
        if self._server:
            self._server.report(health)

    def flush(self) -> None:
        """Wait until all that was published is on the disk, if the disk will have it."""
        while self._writes:
            self._writes.pop(0).result()
        if self._journal:
            self._journal.append({})

    def end(self, *, last: bool = False) -> None:
        """The map is complete, and is served until the next flight. `last` says that none will follow."""
        self.flush()
        if self._server:
            self._server.end(last=last)

    def close(self) -> None:
        try:
            self.flush()
        finally:
            self._writer.shutdown()
            if self._server:
                self._server.close()
            self._server = self._journal = None

    def _raise_failures(self) -> None:
        """A dead thread must stop the service, which then restarts, rather than leave it silent."""
        while self._writes and self._writes[0].done():
            self._writes.pop(0).result()
        if self._server and not self._server.thread.is_alive():
            raise RuntimeError("the link's thread has stopped")

    def _write(self) -> None:
        assert self._journal, "begin a flight first"
        with self._lock:
            records, self._waiting = self._waiting, {}
        encoded = {key: to_json(record) for key, record in records.items()}
        for key in [key for key, content in encoded.items() if len(content) > MAX_RECORD_BYTES]:
            log.warning("%s %s is too large for the link, at %d bytes", key[0].__name__, key[1], len(encoded.pop(key)))
        self._journal.append(encoded, durable=self._server is not None)
        if self._server:
            self._server.send([(records[key], content) for key, content in encoded.items()])
