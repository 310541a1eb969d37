"""A tlog: for each packet, the recorder's Unix time in big-endian microseconds, then the packet.

Records are found by their packets' checksums, so a torn one costs only itself, and a log can always be appended to.
"""

import math
import struct
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from pathlib import Path

from edge.errors import InputError
from edge.formats.mavlink.packets import Framer, Packet, Source
from edge.formats.mavlink.tracker import WANTED, Tracker
from edge.formats.mavlink.vehicle import SANE_UTC_S
from edge.records.telemetry import Sample

STAMP = struct.Struct(">Q")
GIVE_A_LOG = "give a ground station's .tlog or an ArduPilot .bin"
CHUNK_BYTES = 1 << 16
MAX_FALSE_STARTS = 100_000
"""Beyond this, and more of them than of packets, it is some other kind of file."""
BARE_SAMPLE_BYTES = 2000
LEAP_S = 60.0
"""Far longer than a live link is silent."""


def stamp(time_s: float) -> tuple[bytes, float]:
    """The bytes that go before a packet, and the time that they will be read back as."""
    microseconds = round(time_s * 1e6)
    return STAMP.pack(microseconds), microseconds / 1e6


def read_tlog(path: Path) -> tuple[list[Sample], dict[str, object]]:
    """The aircraft's samples in time order, and what else the log shows."""
    tracker, is_empty = Tracker(), True
    for message in _messages(path):
        tracker.take(*message)
        is_empty = False
    if not path.stat().st_size:  # As `fly` leaves it when no autopilot spoke.
        raise InputError(path, "it is empty: no telemetry was recorded", GIVE_A_LOG)
    if is_empty:
        raise not_a_log(path)
    samples = sorted(tracker.drain(last=True), key=attrgetter("time_s"))
    if not (vehicle := tracker.vehicle):
        return samples, {}
    return samples, {
        "system": vehicle.source[0],
        "component": vehicle.source[1],
        "other_aircraft": [system for system in tracker.sources.aircraft() if system != vehicle.source[0]],
        "reboots": vehicle.clock.reboots,
        "positions_without_fix": vehicle.without_fix,
        "positions_frozen": vehicle.guard.withheld,
    }


def not_a_log(path: Path) -> InputError:
    return InputError(path, "it is not a telemetry log, or is damaged throughout", GIVE_A_LOG)


def _messages(path: Path) -> Iterator[tuple[float, int, Source, bytes]]:
    """The wanted ones, each with its arrival. No checksum covers a stamp, so a leap counts once the next confirms it.

    A stamp far in the past may be true: not every recorder knows the date.
    """
    latest_s, doubted = -math.inf, None
    for packets in _packets(path):
        for message_id, source, payload, record in packets:
            if message_id not in WANTED or (arrival_s := STAMP.unpack_from(record)[0] / 1e6) > SANE_UTC_S[1]:
                continue
            if abs(arrival_s - latest_s) > LEAP_S:
                if not doubted or abs(arrival_s - doubted[0]) > LEAP_S:
                    doubted = arrival_s, message_id, source, payload
                    continue
                yield doubted
            latest_s, doubted = arrival_s, None
            yield arrival_s, message_id, source, payload


def _packets(path: Path) -> Iterator[list[Packet]]:
    framer, count = Framer(STAMP.size), 0
    with path.open("rb") as file:
        if _is_bare(file.peek()[:BARE_SAMPLE_BYTES]):
            raise InputError(path, "it is raw MAVLink, with no times", GIVE_A_LOG)
        while chunk := file.read(CHUNK_BYTES):
            packets = framer.feed(chunk)
            count += len(packets)
            if framer.false_starts > max(MAX_FALSE_STARTS, count):
                raise not_a_log(path)
            yield packets
    yield framer.feed(b"", last=True)


def _is_bare(start: bytes) -> bool:
    """Packets lie back to back in the raw capture that ground stations save beside a tlog."""
    packets = [packet for *_, packet in Framer().feed(start)]
    return 2 * sum(first + second in start for first, second in pairwise(packets)) > len(packets)
