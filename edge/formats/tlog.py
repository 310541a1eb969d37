"""A tlog: for each packet, the recorder's Unix time in big-endian microseconds, then the packet.

Records are found by their packets' checksums, so a torn one costs only itself, and a log can always be appended to.
"""

import struct
from operator import attrgetter
from pathlib import Path

from edge.errors import InputError
from edge.formats.mavlink.packets import Framer
from edge.formats.mavlink.tracker import WANTED, Tracker
from edge.records.telemetry import Sample

STAMP = struct.Struct(">Q")
CHUNK_BYTES = 1 << 16
MAX_FALSE_STARTS = 100_000
"""Beyond this, and more of them than of packets, it is some other kind of file."""


def stamp(time_s: float) -> tuple[bytes, float]:
    """The bytes that go before a packet, and the time that they will be read back as."""
    microseconds = round(time_s * 1e6)
    return STAMP.pack(microseconds), microseconds / 1e6


def read_tlog(path: Path) -> tuple[list[Sample], dict[str, object]]:
    """The aircraft's samples in time order, and what else the log shows."""
    framer, tracker, count = Framer(STAMP.size), Tracker(), 0
    take, read_stamp = tracker.take, STAMP.unpack_from
    with path.open("rb") as file:
        while framer.false_starts <= max(MAX_FALSE_STARTS, count):
            chunk = file.read(CHUNK_BYTES)
            packets = framer.feed(chunk, last=not chunk)
            count += len(packets)
            for message_id, source, payload, record in packets:
                if message_id in WANTED:
                    take(read_stamp(record)[0] / 1e6, message_id, source, payload)
            if not chunk:
                break
        else:
            count = 0
    if not count:
        remedy = "give a ground station's .tlog or an ArduPilot .bin"
        raise InputError(path, "it is not a telemetry log, or is damaged throughout", remedy)
    samples = sorted(tracker.drain(last=True), key=attrgetter("time_s"))
    facts: dict[str, object] = {"packets": count}
    if vehicle := tracker.vehicle:
        facts |= {
            "system": vehicle.source[0],
            "component": vehicle.source[1],
            "reboots": vehicle.clock.reboots,
            "positions_without_fix": vehicle.without_fix,
            "positions_frozen": vehicle.guard.withheld,
        }
    return samples, facts
