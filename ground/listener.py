"""The station's ear on the link: records go to the survey, and the rest says whether to trust the silence."""

import sqlite3
import threading
import time
from itertools import groupby
from pathlib import Path
from typing import Literal

from msgspec import Struct

from edge.link.replica import Ended
from edge.link.subscriber import Event, LinkState, Subscriber
from edge.records.flight import Flight, Record
from edge.records.health import Health
from ground.desk import Desk
from ground.survey.intake import Intake
from ground.survey.orchard import Orchard

POLL_S = 0.2
RETRY_S = 5.0


class LinkStatus(Struct, frozen=True):
    address: str
    state: Literal["waiting", "connected", "lost", "refused"]
    detail: str
    age_s: float | None
    """Since the last message."""
    health: Health | None
    health_age_s: float | None
    flight: str | None
    ended: bool
    """The whole flight has arrived."""
    dropped: int


class Listener:
    def __init__(self, desk: Desk, address: str, keys: Path | None) -> None:
        self._desk, self._address, self._keys = desk, address, keys
        self._subscriber = Subscriber(address, keys)
        self._state: LinkState | None = None
        self._health: Health | None = None
        self._health_s: float | None = None
        self._flight: Flight | None = None
        self._intake: Intake | None = None
        self._ended = False
        self._dropped = 0

    def status(self) -> LinkStatus:
        heard_s, health_s, now_s = self._subscriber.heard_s, self._health_s, time.monotonic()
        return LinkStatus(
            address=self._address,
            state=self._state.state if self._state else "waiting",
            detail=self._state.detail if self._state else "",
            age_s=None if heard_s is None else now_s - heard_s,
            health=self._health,
            health_age_s=None if health_s is None else now_s - health_s,
            flight=self._flight.id if self._flight else None,
            ended=self._ended,
            dropped=self._dropped,
        )

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            try:
                self._step()
            except sqlite3.Error as error:
                self._state = LinkState(
                    "refused", f"the survey store cannot be written ({error}); make room on its disk"
                )
                stop.wait(RETRY_S)
                self._subscriber.close()
                self._subscriber = Subscriber(self._address, self._keys)  # A new one fetches the whole flight again.
        self._subscriber.close()

    def _step(self) -> None:
        events = self._subscriber.poll(POLL_S)
        self._dropped = self._subscriber.dropped.total()
        if not events and not (self._intake and self._intake.is_due):
            return
        with self._desk.editing() as orchard:
            for is_record, run in groupby(events, key=lambda event: isinstance(event, Record)):
                if not is_record:
                    for event in run:
                        self._on_event(orchard, event)
                elif intake := self._intake_for(orchard):
                    intake.take(event for event in run if isinstance(event, Record))
            if not events and (intake := self._intake_for(orchard)):
                intake.take([])

    def _on_event(self, orchard: Orchard, event: Event) -> None:
        match event:
            case Flight():
                for flight in list(orchard.flights.values()):
                    if flight.key != event.id and not flight.record.over:  # Its end was never heard.
                        Intake(orchard, flight).end()
                self._flight, self._intake, self._ended = event, None, False
            case Ended():
                if self._intake and (intake := self._intake_for(orchard)):
                    intake.retract_all_but(self._subscriber.trees)
                    intake.end()
                self._ended = True
            case Health():
                self._health, self._health_s = event, time.monotonic()
            case LinkState():
                self._state = event

    def _intake_for(self, orchard: Orchard) -> Intake | None:
        """A flight enters the store with its first record."""
        if self._flight:
            flight = orchard.flight(self._flight.id, self._flight.name, time.time())
            if self._intake is None or self._intake.flight is not flight:
                self._intake = Intake(orchard, flight)
            if flight.is_cut_short() and not self._ended:  # Its folder was opened while it was still being written.
                self._intake.resume()
        return self._intake
