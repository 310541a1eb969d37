"""Which exported shots have been handed on, kept across restarts so that none is scored twice."""

import logging
import re
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from edge.formats.files import write_atomically

_LINE = re.compile(r"^([0-9a-f]{8}) (-?\d+) (\S+) ;$", re.MULTILINE)  # A torn line lacks its last mark.

log = logging.getLogger(__name__)


class Fingerprint(NamedTuple):
    checksum: int
    """Of the cube. Names come round again when the camera's software is restarted."""
    header_mtime_ns: int
    """While this is the same, the cube need not be read."""


class Taken:
    """Without a path, it lasts as long as the process."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        text = path.read_text("ascii", "replace") if path and path.exists() else ""
        self._shots = {unquote(key): Fingerprint(int(crc, 16), int(ns)) for crc, ns, key in _LINE.findall(text)}
        self._unsaved: list[str] = []

    def get(self, key: str) -> Fingerprint | None:
        return self._shots.get(key)

    def add(self, key: str, fingerprint: Fingerprint) -> None:
        self._shots[key] = fingerprint
        self._unsaved.append(key)

    def save(self) -> None:
        keys, self._unsaved = self._unsaved, []
        if self._path and keys:
            try:
                with self._path.open("ab") as file:
                    file.write(b"".join(map(self._line, keys)))
            except OSError as error:  # The recorder reports the disk, and knows a shot that it holds already.
                log.debug("%s: %s", self._path, error.strerror)

    def keep_only(self, keys: Container[str]) -> None:
        self._shots = {key: fingerprint for key, fingerprint in self._shots.items() if key in keys}
        if self._path:
            try:
                write_atomically(self._path, b"".join(map(self._line, self._shots)))
            except OSError as error:  # The longer file serves as well.
                log.debug("%s: %s", self._path, error.strerror)

    def _line(self, key: str) -> bytes:
        checksum, mtime_ns = self._shots[key]
        return f"\n{checksum:08x} {mtime_ns} {quote(key, errors='replace')} ;".encode()
