"""The survey store: one SQLite file. It keeps what was said and decided; everything shown is worked out from that."""

import io
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import cv2
import msgspec
import numpy as np

from edge.errors import InputError
from edge.formats.encoding import to_json
from edge.records.flight import Preview
from edge.records.survey import Evidence, Footprint, Mosaic, Tree
from ground.survey.records import BlockRecord, FlightRecord, Sighting, Verdict

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"Grov")
SCHEMA = f"""
    BEGIN;
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE blocks (id INTEGER PRIMARY KEY, record TEXT);
    CREATE TABLE flights (key TEXT PRIMARY KEY, record TEXT);
    CREATE TABLE sightings (serial INTEGER PRIMARY KEY, flight TEXT, record TEXT, tree_id INTEGER);
    CREATE TABLE footprints (flight TEXT, frame TEXT, record TEXT, PRIMARY KEY (flight, frame));
    CREATE TABLE verdicts (key TEXT PRIMARY KEY, record TEXT);
    CREATE TABLE previews (flight TEXT, sighting INTEGER, bands_f32 BLOB, jpeg BLOB, PRIMARY KEY (flight, sighting));
    CREATE TABLE patches (flight TEXT, sighting INTEGER, pixel_m REAL, npy BLOB, PRIMARY KEY (flight, sighting));
    CREATE TABLE mosaics (flight TEXT PRIMARY KEY, south REAL, west REAL, north REAL, east REAL, png BLOB);
    COMMIT;
"""

Record = TypeVar("Record")


class Store:
    """Not for two threads at once. Writes count from `commit`."""

    def __init__(self, path: Path | None) -> None:
        """With no path, the store is in memory."""
        try:
            self._db = sqlite3.connect(path or ":memory:", check_same_thread=False)
            if not self._one("SELECT count(*) FROM sqlite_schema")[0]:
                self._db.executescript(SCHEMA)
            application, version = self._one("SELECT * FROM pragma_application_id, pragma_user_version")
        except sqlite3.DatabaseError as error:
            raise InputError(path, f"it cannot be opened as a survey store ({error})", "check --store") from error
        if application != APPLICATION_ID:
            raise InputError(path, "it is another program's database", "check --store")
        if version > FORMAT_VERSION:
            raise InputError(path, f"it is a survey store of version {version}", "upgrade Grovewatch to open it")
        self._db.execute("PRAGMA journal_mode = WAL")

    def commit(self) -> None:
        self._db.commit()

    def roll_back(self) -> None:
        self._db.rollback()

    def close(self) -> None:
        self._db.close()

    def freeze(self) -> None:
        """Read the store as it is now from here on, whatever a running station adds to it."""
        self._db.execute("BEGIN")

    def blocks(self) -> list[BlockRecord]:
        return self._records("SELECT record FROM blocks", BlockRecord)

    def flights(self) -> list[FlightRecord]:
        return sorted(self._records("SELECT record FROM flights", FlightRecord), key=lambda flight: flight.number)

    def verdicts(self) -> list[Verdict]:
        return self._records("SELECT record FROM verdicts ORDER BY rowid", Verdict)

    def footprints(self, flight: str) -> list[Footprint]:
        return self._records("SELECT record FROM footprints WHERE flight = ? ORDER BY rowid", Footprint, flight)

    def sightings(self) -> Iterator[Sighting]:
        decode = msgspec.json.Decoder(Tree).decode
        for serial, flight, record, tree_id in self._db.execute("SELECT * FROM sightings ORDER BY serial"):
            yield Sighting(serial, flight, decode(record), tree_id)

    def preview(self, flight: str, sighting: int) -> Preview | None:
        row = self._one("SELECT * FROM previews WHERE flight = ? AND sighting = ?", flight, sighting)
        return Preview(tree_id=sighting, bands_f32=row[2], thumbnail_jpeg=row[3]) if row else None

    def evidence(self, flight: str, sighting: int) -> Evidence | None:
        """None until the flight's results folder has brought the patch."""
        row = self._one("SELECT pixel_m, npy FROM patches WHERE flight = ? AND sighting = ?", flight, sighting)
        preview = self.preview(flight, sighting)
        if not row or preview is None:
            return None
        patch = np.load(io.BytesIO(row[1])).astype(np.float32)
        return Evidence(sighting, preview.wavelengths_nm, preview.spectrum, patch, row[0], preview.thumbnail_jpeg)

    def has_mosaic(self, flight: str) -> bool:
        return bool(self._one("SELECT 1 FROM mosaics WHERE flight = ?", flight))

    def mosaic(self, flight: str) -> Mosaic:
        *bounds, png = self._one("SELECT south, west, north, east, png FROM mosaics WHERE flight = ?", flight)
        return Mosaic(np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED), np.uint8), *bounds)

    def save_block(self, block: BlockRecord) -> None:
        self._db.execute("REPLACE INTO blocks VALUES (?, ?)", (block.id, _text(block)))

    def save_flight(self, flight: FlightRecord) -> None:
        self._db.execute("REPLACE INTO flights VALUES (?, ?)", (flight.key, _text(flight)))

    def save_sightings(self, sightings: Iterable[Sighting]) -> None:
        rows = ((seen.serial, seen.flight, _text(seen.record), seen.tree_id) for seen in sightings)
        self._db.executemany("REPLACE INTO sightings VALUES (?, ?, ?, ?)", rows)

    def save_footprint(self, flight: str, footprint: Footprint) -> None:
        self._db.execute("REPLACE INTO footprints VALUES (?, ?, ?)", (flight, footprint.frame, _text(footprint)))

    def save_verdict(self, verdict: Verdict) -> None:
        self._db.execute("INSERT INTO verdicts VALUES (?, ?)", (verdict.key, _text(verdict)))

    def save_preview(self, flight: str, preview: Preview) -> None:
        row = (flight, preview.tree_id, preview.bands_f32, preview.thumbnail_jpeg)
        self._db.execute("REPLACE INTO previews VALUES (?, ?, ?, ?)", row)

    def save_evidence(self, flight: str, evidence: Evidence) -> None:
        self.save_preview(flight, Preview.of(evidence))
        npy = io.BytesIO()
        np.save(npy, evidence.patch.astype(np.float16))  # Finer than the camera's noise, at half the size.
        row = (flight, evidence.tree_id, evidence.pixel_m, npy.getvalue())
        self._db.execute("REPLACE INTO patches VALUES (?, ?, ?, ?)", row)

    def save_mosaic(self, flight: str, mosaic: Mosaic) -> None:
        png = cv2.imencode(".png", mosaic.image)[1].tobytes()
        row = (flight, mosaic.south, mosaic.west, mosaic.north, mosaic.east, png)
        self._db.execute("REPLACE INTO mosaics VALUES (?, ?, ?, ?, ?, ?)", row)

    def _one(self, query: str, *values: object) -> sqlite3.Row:
        """The first row, or None."""
        row: sqlite3.Row = self._db.execute(query, values).fetchone()
        return row

    def _records(self, query: str, kind: type[Record], *values: object) -> list[Record]:
        return [msgspec.json.decode(record, type=kind) for (record,) in self._db.execute(query, values)]


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Keep a second station off the store. SQLite's lock works on every system, and ends with the process."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = sqlite3.connect(path.with_name(f"{path.name}-lock"), timeout=0)
    except sqlite3.OperationalError as error:
        raise InputError(path, "its folder cannot be written", "choose another place with --store") from error
    try:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise InputError(path, "another station is using it", "stop that one, or give another --store") from error
        yield
    finally:
        lock.close()


def _text(record: object) -> str:
    return to_json(record).decode()
