"""One side of a MAVLink link, with no port, thread or clock: bytes and times go in, and samples and bytes come out."""

import math
from collections import deque

from edge.drivers.telemetry.status import TelemetryStatus
from edge.drivers.telemetry.voice import WANTED_HZ, Voice
from edge.formats.mavlink.packets import V1, Framer, Source
from edge.formats.mavlink.sources import Standing
from edge.formats.mavlink.tracker import HEARTBEAT, WANTED, Tracker
from edge.formats.mavlink.vehicle import ATTITUDE, GIMBAL, POSITION
from edge.formats.tlog import stamp
from edge.records.telemetry import Sample

SILENT_S = 3.0
"""Three heartbeats missed. Rates are measured over the same time."""
FIRST_LOOK_S = 1.0
"""How long rates are measured before any is asked for or called slow."""
MAX_BYTES_PER_S = 500_000
"""Five times what the fastest serial line carries."""
MAX_KEPT = 200_000
"""Samples, and records, that nobody has collected: many minutes' worth. The oldest go first."""


class Conversation:
    def __init__(self, system: int | None) -> None:
        self.voice = Voice(system or 1)
        self.samples: deque[Sample] = deque(maxlen=MAX_KEPT)
        self.records: deque[bytes] = deque(maxlen=MAX_KEPT)
        self._system, self._is_named = system, system is not None
        self._framer = Framer()
        self._tracker = Tracker()
        self._arrivals_s: dict[int, deque[float]] = {number: deque(maxlen=1000) for number in WANTED_HZ}
        self._heard_s = self._heard_since_s = self._flooded_s = self._crowded_s = self._second_s = -math.inf
        self._bytes = self._reboots = 0
        self._old_protocol = False

    def hear(self, chunk: bytes, now_s: float) -> bool:
        """Take what has just arrived, and say whether the aircraft spoke in it."""
        if not self._within_rate(len(chunk), now_s):
            return False
        lead, arrival_s = stamp(now_s)
        spoke = False
        for message_id, source, payload, packet in self._framer.feed(chunk):
            if self._system in (None, source[0]):  # No other is recorded, so that a replay cannot choose it.
                self.records.append(lead + packet)
                if message_id in WANTED and self._take(arrival_s, message_id, source, payload):
                    spoke, self._old_protocol = True, packet[0] == V1
            elif message_id == HEARTBEAT:
                self._overhear(arrival_s, source, payload)
        self.samples.extend(self._tracker.drain())
        return spoke

    def speak(self, now_s: float) -> list[bytes]:
        """The packets that are due."""
        vehicle = self._tracker.vehicle
        if vehicle and vehicle.clock.reboots != self._reboots:
            self._reboots = vehicle.clock.reboots
            self.voice.ask_afresh()
        ready = now_s - self._heard_s < SILENT_S and now_s - self._heard_since_s >= FIRST_LOOK_S
        autopilot = self._tracker.sources.autopilot(vehicle.source[0] if vehicle else self._system)
        aircraft = (autopilot or (vehicle.source if vehicle else None)) if ready else None
        return self.voice.due(now_s, aircraft, self._old_protocol, self._rates_hz(now_s))

    def status(self, now_s: float, connected: bool, error: str | None) -> TelemetryStatus:
        vehicle, rates_hz, heard = self._tracker.vehicle, self._rates_hz(now_s), now_s - self._heard_s < SILENT_S
        fix = vehicle.fix if vehicle and rates_hz[POSITION] else None
        return TelemetryStatus(
            connected=connected,
            heard=heard,
            position_hz=rates_hz[POSITION],
            attitude_hz=rates_hz[ATTITUDE],
            gimbal_hz=rates_hz[GIMBAL],
            fix=fix is not None,
            frozen=bool(fix and vehicle and vehicle.guard.frozen),
            height_m=fix.height_m if fix else None,
            accuracy_m=fix.accuracy_m if fix else None,
            rtk=bool(fix and fix.rtk),
            satellites=vehicle.satellites if vehicle and heard else None,
            reboots=vehicle.clock.reboots if vehicle else 0,
            utc_offset_s=vehicle.utc_offset_s if vehicle else None,
            flooded=now_s - self._flooded_s < SILENT_S,
            crowded=now_s - self._crowded_s < SILENT_S,
            error=error,
        )

    def _take(self, now_s: float, message_id: int, source: Source, payload: bytes) -> bool:
        """Pass a message on, count it if it is the aircraft's, and say whether it was."""
        tracker = self._tracker
        is_news = tracker.take(now_s, message_id, source, payload)
        if self._system is None and tracker.vehicle and tracker.settled:
            self._system = tracker.vehicle.source[0]
        if not is_news and source != tracker.sources.autopilot(self._system):
            return False
        if now_s - self._heard_s >= SILENT_S:
            self._heard_since_s = now_s
            self.voice.ask_afresh()
        self._heard_s, self.voice.system = now_s, source[0]
        if is_news and message_id in self._arrivals_s:
            self._arrivals_s[message_id].append(now_s)
        return True

    def _overhear(self, now_s: float, source: Source, heartbeat: bytes) -> None:
        """Unless the address names ours, a second aircraft means that we may be following the wrong one."""
        self._tracker.take(now_s, HEARTBEAT, source, heartbeat)
        if not self._is_named and self._tracker.sources.standing(source) == Standing.AUTOPILOT:
            self._crowded_s = now_s

    def _rates_hz(self, now_s: float) -> dict[int, float]:
        for arrivals_s in self._arrivals_s.values():
            while arrivals_s and arrivals_s[0] <= now_s - SILENT_S:
                arrivals_s.popleft()
        span_s = min(max(now_s - self._heard_since_s, FIRST_LOOK_S), SILENT_S)
        return {number: len(arrivals_s) / span_s for number, arrivals_s in self._arrivals_s.items()}

    def _within_rate(self, size: int, now_s: float) -> bool:
        if now_s - self._second_s >= 1:
            self._second_s, self._bytes = now_s, 0
        self._bytes += size
        if self._bytes > MAX_BYTES_PER_S:
            self._flooded_s = now_s
        return self._bytes <= MAX_BYTES_PER_S
