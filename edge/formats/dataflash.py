"""ArduPilot's onboard DataFlash logs (.bin), on UTC as the GNSS receiver gave it.

Records are laid out by pymavlink's table of field types. Its own reader is not used: it prints on each damaged byte.
"""

import math
import struct
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path

from pymavlink.DFReader import FORMAT_TO_STRUCT
from pymavlink.dialects.v20.ardupilotmega import GPS_FIX_TYPE_2D_FIX, GPS_FIX_TYPE_RTK_FIXED

from edge.errors import InputError
from edge.formats.mavlink.vehicle import COAST_S, SANE_UTC_S, accuracy_m, is_a_place
from edge.formats.tlog import MAX_FALSE_STARTS, not_a_log
from edge.records.telemetry import Attitude, Position, Sample

HEAD = b"\xa3\x95"
FORMAT_ID = 0x80
FORMAT = struct.Struct("<3xBB4s16s64s")
GPS_EPOCH_S = 315_964_800 - 18
"""Less the leap seconds as they have stood since 2017."""
WEEK_S = 604_800
WANTED = ("GPS", "GPA", "POS", "ATT")

Record = dict[str, float]


def read_dataflash(path: Path) -> tuple[list[Sample], dict[str, object]]:
    """The aircraft's samples in time order, and what else the log shows."""
    track = _Track()
    for name, record in _records(path):
        try:
            track.take(name, record)
        except KeyError as error:
            cause = f"its {name} records have no field {error}"
            raise InputError(path, cause, "give a log of ArduPilot 3.2 or later, or the flight's .tlog") from error
    samples: list[Sample] = [*(track.fused or track.received), *track.attitudes]
    return sorted(samples, key=attrgetter("time_s")), {"positions_without_fix": track.without_fix}


class _Track:
    """Firmware 3.2 names its fields otherwise than later ones, and has no fused position."""

    def __init__(self) -> None:
        self.fused: list[Position] = []
        self.received: list[Position] = []
        self.attitudes: list[Attitude] = []
        self.without_fix = 0
        self._offset_s = self._fix_s = self._ground_m = math.nan
        self._status, self._stated_m = 0, 0.0

    def take(self, name: str, record: Record) -> None:
        if record.get("I"):  # A second receiver.
            return
        boot_s = record["TimeUS"] / 1e6 if "TimeUS" in record else record["T" if name == "GPS" else "TimeMS"] / 1e3
        if name == "GPS":
            self._receiver(boot_s, record)
        elif name == "GPA":
            self._stated_m = record.get("HAcc", 0.0)
        elif not abs(boot_s - self._fix_s) < COAST_S:
            return
        elif name == "POS" and "RelHomeAlt" in record:
            self._place(self.fused, boot_s, record, record["RelHomeAlt"])
        elif name == "ATT" and math.isfinite(sum(angles := (record["Roll"], record["Pitch"], record["Yaw"]))):
            self.attitudes.append(Attitude(boot_s + self._offset_s, *map(math.radians, angles)))

    def _receiver(self, boot_s: float, record: Record) -> None:
        self._status = int(record["Status"]) if math.isfinite(record["Status"]) else 0
        week, week_ms = (record["GWk"], record["GMS"]) if "GWk" in record else (record["Week"], record["TimeMS"])
        utc_s = GPS_EPOCH_S + week * WEEK_S + week_ms / 1e3
        if self._status < GPS_FIX_TYPE_2D_FIX or not SANE_UTC_S[0] < utc_s < SANE_UTC_S[1]:
            self.without_fix += 1
            return
        self._offset_s, self._fix_s = utc_s - boot_s, boot_s  # Anew at every fix, because boot time slips.
        if math.isnan(self._ground_m):
            self._ground_m = record["Alt"]
        height_m = record.get("RelAlt", record.get("RAlt", record["Alt"] - self._ground_m))
        self._place(self.received, boot_s, record, height_m)

    def _place(self, positions: list[Position], boot_s: float, record: Record, height_m: float) -> None:
        lat, lon, time_s = record["Lat"], record["Lng"], boot_s + self._offset_s
        if is_a_place(lat, lon, height_m) and math.isfinite(time_s):
            accuracy, rtk = accuracy_m(self._status, self._stated_m), self._status == GPS_FIX_TYPE_RTK_FIXED
            positions.append(Position(time_s, lat, lon, height_m, accuracy, rtk))


def _records(path: Path) -> Iterator[tuple[str, Record]]:
    """The wanted records. They have no checksum, so one counts only if the next starts where it ends."""
    lengths = {FORMAT_ID: FORMAT.size}
    readers: dict[int, tuple[str, Callable[[bytes, int], Record]]] = {}
    data = path.read_bytes()
    at, size, credit = 0, len(data), MAX_FALSE_STARTS  # Each record earns one false start.
    while 0 <= at < size - 2:
        kind = data[at + 2]
        end = at + lengths.get(kind, size + 1)
        if end != size and not data.startswith(HEAD, end):
            at, credit = data.find(HEAD, at + 1), credit - 1
            if credit < 0:
                raise not_a_log(path)
            continue
        if kind in readers:
            yield readers[kind][0], readers[kind][1](data, at)
        elif kind == FORMAT_ID:
            number, length, *texts = FORMAT.unpack_from(data, at)
            name, types, columns = (text.partition(b"\0")[0].decode("latin-1") for text in texts)
            if number not in lengths and length >= 3:
                lengths[number] = length
                if name in WANTED and (reader := _reader(length, types, columns.split(","))):
                    readers[number] = name, reader
        at, credit = end, credit + 1


def _reader(length: int, types: str, columns: list[str]) -> Callable[[bytes, int], Record] | None:
    """None for a format that is damaged: the wanted records hold numbers alone, and fill their length."""
    if any(code not in FORMAT_TO_STRUCT or FORMAT_TO_STRUCT[code][2] not in (int, float) for code in types):
        return None
    layout = struct.Struct("<3x" + "".join(FORMAT_TO_STRUCT[code][0] for code in types))
    divisors = [round(1 / (FORMAT_TO_STRUCT[code][1] or 1)) for code in types]
    if layout.size != length or len(columns) != len(types):
        return None
    return lambda data, at: {
        column: value / divisor
        for column, value, divisor in zip(columns, layout.unpack_from(data, at), divisors, strict=True)
    }
