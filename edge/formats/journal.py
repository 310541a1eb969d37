"""A flight's journal: a checksummed line for each update, only ever appended to."""

import logging
import os
import secrets
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from edge.errors import InputError
from edge.formats.encoding import KIND_NAMES, MAX_RECORD_BYTES, MalformedError, decode_record, from_json, to_json
from edge.formats.files import sync_to_disk
from edge.records.flight import Flight, Key, Record, key_of

JOURNAL_NAME = "journal.log"
VERSION = 1
MAX_BYTES = 1 << 30  # Twenty times the journal of a half-hour flight.
HEADER = "grovewatch-journal/"

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Contents:
    flight: Flight | None
    """None if the first line never reached the disk."""
    records: dict[Key, Record]
    """The latest of each."""
    damaged_lines: int


def read_journal(path: Path) -> Contents:
    """A damaged line costs only itself, wherever it lies."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, f"it is larger than {MAX_BYTES >> 20} MB, so it is no journal", "move it away")
    flight, records, damaged = None, dict[Key, Record](), 0
    for line in _lines(path):
        checksum, _, body = line.partition(b" ")
        label, _, content = body.partition(b" ")
        kind = label.decode("ascii", "replace")
        try:
            if checksum != b"%08x" % zlib.crc32(body):
                raise MalformedError("wrong checksum")
            if kind == f"{HEADER}{VERSION}":
                flight = from_json(content, Flight)
            elif kind.startswith(HEADER):
                raise InputError(path, f"it is a newer journal, {kind[:30]!r}", "upgrade Grovewatch")
            else:
                record = decode_record(kind, content)
                records.pop(key_of(record), None)  # Keep them in the order of their last change.
                records[key_of(record)] = record
        except MalformedError:
            damaged += 1
    return Contents(flight, records, damaged)


class Journal:
    """Starts a journal, or carries one on. What a full disk refuses is kept, and written once there is room."""

    def __init__(self, path: Path, name: str) -> None:
        contents = read_journal(path) if path.is_file() else Contents(None, {}, 0)
        if contents.damaged_lines:
            log.warning("%s: skipped %d damaged lines", path, contents.damaged_lines)
        self.flight = contents.flight or Flight(id=secrets.token_hex(16), name=name[:255])
        self.earlier = contents.records
        self.fault: str | None = None
        """Why the last write failed, until one succeeds."""
        self._path = path
        self._is_new = contents.flight is None
        self._unwritten: dict[Key, bytes] = {}

    def append(self, encoded: Mapping[Key, bytes], *, durable: bool = True) -> None:
        """`durable` waits until the records, and all before them, would survive a power cut."""
        self._unwritten.update({key: _line(KIND_NAMES[key[0]], content) for key, content in encoded.items()})
        try:
            self._write(durable=durable or self._is_new)
        except OSError as error:
            if self.fault is None:
                log.error("%s: %s; updates are still sent, and kept in memory", self._path, error.strerror)
            self.fault = str(error.strerror).lower()
        else:
            self.fault, self._is_new = None, False
            self._unwritten.clear()

    def _write(self, *, durable: bool) -> None:
        header = [_line(f"{HEADER}{VERSION}", to_json(self.flight))] if self._is_new else []
        if self._is_new:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as file:
            # The leading line end closes off whatever a torn write left, so that it cannot spoil the next record.
            file.write(b"".join([b"\n", *header, *self._unwritten.values()]))
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if self._is_new and os.name == "posix":
            sync_to_disk(self._path.parent)


def _line(kind: str, content: bytes) -> bytes:
    body = b"%s %s" % (kind.encode(), content)
    return b"%08x %s\n" % (zlib.crc32(body), body)


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        for line in iter(partial(file.readline, 2 * MAX_RECORD_BYTES), b""):
            if line := line.rstrip(b"\r\n"):
                yield line
