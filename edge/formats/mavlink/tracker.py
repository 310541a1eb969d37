"""Following one aircraft among all that speak on a link."""

from collections import deque
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from edge.formats.mavlink.packets import Source, fields
from edge.formats.mavlink.sources import Sources, Standing
from edge.formats.mavlink.vehicle import ATTITUDE, GIMBAL, POSITION, RECEIVER, SYSTEM_TIME, Vehicle
from edge.records.telemetry import Sample

HEARTBEAT: int = mavlink.MAVLINK_MSG_ID_HEARTBEAT
WANTED = frozenset({HEARTBEAT, POSITION, ATTITUDE, RECEIVER, GIMBAL, SYSTEM_TIME})
LISTEN_S = 1.5
"""Every source sends a heartbeat each second, so by then all have said what they are."""
MAX_WAITING = 2000
"""Several times what the busiest link sends in that time."""


class Tracker:
    """Messages wait until the aircraft is known, so that a gimbal's or an antenna's pose is never taken for its own.

    Once its heartbeat vouches for it, the aircraft is kept however long it is silent: a neighbour's is no substitute.
    """

    def __init__(self) -> None:
        self.sources = Sources()
        self.vehicle: Vehicle | None = None
        self._samples: list[Sample] = []
        self._waiting: deque[tuple[float, int, Source, bytes]] = deque(maxlen=MAX_WAITING)
        self._candidates: dict[Source, bool] = {}  # Whether each has sent a position, in the order first heard.
        self._choose_at_s = 0.0
        self._latest: dict[int, bytes] = {}

    @property
    def settled(self) -> bool:
        """The choice is for good."""
        return self.vehicle is not None and self.sources.standing(self.vehicle.source) >= Standing.ABOARD

    def take(self, arrival_s: float, message_id: int, source: Source, payload: bytes) -> bool:
        """Take a packet whose message is in WANTED, and say whether it was news of the aircraft."""
        vehicle = self.vehicle
        if message_id == HEARTBEAT:
            self._hear(source, fields(message_id, payload))
        elif vehicle is None:
            self._wait(arrival_s, message_id, source, payload)
        elif source == vehicle.source or (message_id == GIMBAL and source[0] == vehicle.source[0]):
            return self._pass_on(vehicle, arrival_s, message_id, source, payload)
        elif message_id == POSITION and not self.settled and self.sources.standing(source) >= Standing.ABOARD:
            self.vehicle = Vehicle(source, self._samples)
            return self._pass_on(self.vehicle, arrival_s, message_id, source, payload)
        return False

    def drain(self, *, last: bool = False) -> list[Sample]:
        """The samples since the last call. `last` chooses an aircraft now, if none is chosen yet."""
        if last and self.vehicle is None:
            self._choose()
        samples = self._samples.copy()
        self._samples.clear()
        return samples

    def _pass_on(self, vehicle: Vehicle, arrival_s: float, message_id: int, source: Source, payload: bytes) -> bool:
        values = fields(message_id, payload)
        # A repeat, boot time and all, came by a second route, or from a bridge that has heard nothing new.
        if payload == self._latest.get(message_id) and values[0] and message_id in (POSITION, ATTITUDE):
            return False
        self._latest[message_id] = payload
        if message_id == ATTITUDE:
            vehicle.attitude(arrival_s, values)
        elif message_id == POSITION:
            vehicle.position(arrival_s, values)
        elif message_id == GIMBAL:
            vehicle.gimbal(arrival_s, values, source)
        elif message_id == RECEIVER:
            vehicle.receiver(arrival_s, values)
        else:
            vehicle.system_time(arrival_s, values)
        return True

    def _hear(self, source: Source, heartbeat: tuple[Any, ...]) -> None:
        self.sources.hear(source, kind=heartbeat[1], autopilot=heartbeat[2])
        if self.vehicle and self.sources.standing(self.vehicle.source) == Standing.BYSTANDER:
            self.vehicle = None

    def _wait(self, arrival_s: float, message_id: int, source: Source, payload: bytes) -> None:
        standing = self.sources.standing(source)
        self._waiting.append((arrival_s, message_id, source, payload))
        if message_id in (POSITION, ATTITUDE) and standing != Standing.BYSTANDER:
            if not self._candidates:
                self._choose_at_s = arrival_s + LISTEN_S
            self._candidates[source] = self._candidates.get(source) or message_id == POSITION
            if standing == Standing.AUTOPILOT or arrival_s >= self._choose_at_s or len(self._waiting) == MAX_WAITING:
                self._choose()

    def _choose(self) -> None:
        """Only an autopilot is believed on its attitude alone: PX4 sends no position until it has a fix."""
        standings = {source: self.sources.standing(source) for source in self._candidates}
        eligible = [
            source
            for source, standing in standings.items()
            if standing == Standing.AUTOPILOT or (standing != Standing.BYSTANDER and self._candidates[source])
        ]
        self._candidates.clear()
        if eligible:
            self.vehicle = Vehicle(max(eligible, key=standings.__getitem__), self._samples)
            while self._waiting:
                self.take(*self._waiting.popleft())
