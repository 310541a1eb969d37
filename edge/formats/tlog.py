"""A tlog: for each packet, the recorder's Unix time in big-endian microseconds, then the packet.

Records are found by their packets' checksums, so a torn one costs only itself, and a log can always be appended to.
"""

import struct
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path

from edge.errors import InputError
from edge.formats.mavlink.packets import Framer, Packet
from edge.formats.mavlink.tracker import WANTED, Tracker
from edge.formats.mavlink.vehicle import SANE_UTC_S
from edge.records.telemetry import Sample

STAMP = struct.Struct(">Q")
GIVE_A_LOG = "give a ground station's .tlog or an ArduPilot .bin"
CHUNK_BYTES = 1 << 16
MAX_FALSE_STARTS = 100_000
"""Beyond this, and more of them than of packets, it is some other kind of file."""


def stamp(time_s: float) -> tuple[bytes, float]:
    """The bytes that go before a packet, and the time that they will be read back as."""
    microseconds = round(time_s * 1e6)
    return STAMP.pack(microseconds), microseconds / 1e6


def read_tlog(path: Path) -> tuple[list[Sample], dict[str, object]]:
    """The aircraft's samples in time order, and what else the log shows."""
    tracker, count = Tracker(), 0
    take, read_stamp = tracker.take, STAMP.unpack_from
    for packets in _packets(path):
        for message_id, source, payload, record in packets:
            # No checksum covers a stamp. One in the past may be true: not every recorder knows the date.
            if message_id in WANTED and (arrival_s := read_stamp(record)[0] / 1e6) < SANE_UTC_S[1]:
                take(arrival_s, message_id, source, payload)
                count += 1
    if not count:
        raise _not_a_log(path)
    samples = sorted(tracker.drain(last=True), key=attrgetter("time_s"))
    facts: dict[str, object] = {}
    if vehicle := tracker.vehicle:
        facts |= {
            "system": vehicle.source[0],
            "component": vehicle.source[1],
            "reboots": vehicle.clock.reboots,
            "positions_without_fix": vehicle.without_fix,
            "positions_frozen": vehicle.guard.withheld,
        }
    return samples, facts


def _packets(path: Path) -> Iterator[list[Packet]]:
    framer, count = Framer(STAMP.size), 0
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            packets = framer.feed(chunk)
            count += len(packets)
            if framer.false_starts > max(MAX_FALSE_STARTS, count):
                raise _not_a_log(path)
            yield packets
    yield framer.feed(b"", last=True)


def _not_a_log(path: Path) -> InputError:
    return InputError(path, "it is not a telemetry log, or is damaged throughout", GIVE_A_LOG)
