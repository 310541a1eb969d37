"""frames.csv: each shot's time, as people write it and as the recorder appends it."""

import zlib
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

from edge.errors import InputError
from edge.formats.cells import plain
from edge.formats.tables import Table, csv_bytes, read_table
from edge.records.frame import Clock

Stamp = tuple[float, Clock]

_RECORDED_COLUMNS = ("frame", "time", "clock", "checksum")
RECORDED_HEADER = csv_bytes(_RECORDED_COLUMNS, [])


def unix_s(moment: datetime) -> float:
    """A time with no zone is read as if it were UTC."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def recorded_row(name: str, time_s: float) -> bytes:
    """The row for a shot stamped on telemetry's clock. Its first line end closes off whatever a torn write left."""
    time = datetime.fromtimestamp(time_s, UTC).isoformat(timespec="microseconds")
    return f"\n{name},{time},telemetry,{_checksum(name, time)}".encode()


def read_frame_times(path: Path, names: Iterable[str]) -> dict[str, Stamp]:
    """Each listed shot's time. A row that means one of `names`, in any letter case or by a file's name, goes by it."""
    table = _without_torn_rows(read_table(path, needs=("frame", "time")))
    frame_column, time_column, clock_column = table.column("frame"), table.column("time"), table.find("clock")
    clocks = [""] * len(table) if clock_column is None else table.texts(clock_column)
    known = {plain(name): name for name in names}
    moments = table.times(time_column)
    stamps: dict[str, Stamp] = {}
    for row, (cell, moment, clock) in enumerate(zip(table.texts(frame_column), moments, clocks, strict=True)):
        if (moment.tzinfo is None) != (moments[0].tzinfo is None):
            cause = "differs from the first row in having a time zone or not"
            raise table.error(row, time_column, cause, "give every time a zone, or none")
        name = known.get(plain(cell)) or known.get(plain(PureWindowsPath(cell).stem), cell)
        kind: Clock = "local" if moment.tzinfo is None else "telemetry" if plain(clock) == "telemetry" else "utc"
        if stamps.setdefault(name, (unix_s(moment), kind))[0] != unix_s(moment):
            raise table.error(row, frame_column, "is listed twice, with different times", "keep the right row")
    if known and stamps.keys().isdisjoint(known.values()):
        raise InputError(path, "it lists none of the shots", f"name them as their files: {min(known.values())}")
    return stamps


def _checksum(name: str, time: str) -> str:
    """The letter keeps a spreadsheet from taking it for a number."""
    return f"c{zlib.crc32(f'{name},{time}'.encode()):08x}"


def _without_torn_rows(table: Table) -> Table:
    if tuple(map(plain, table.header)) != _RECORDED_COLUMNS:
        return table
    cells = zip(table.texts(0), table.texts(1), table.texts(3), strict=True)
    whole = [row for row, (name, time, checksum) in enumerate(cells) if checksum == _checksum(name, time)]
    if 2 * len(whole) < len(table) - 1:
        remedy = "if the rows were changed on purpose, delete the checksum column"
        raise InputError(table.source, "most of its rows do not match their checksums", remedy)
    return replace(table, records=[table.records[row] for row in whole], lines=[table.lines[row] for row in whole])
