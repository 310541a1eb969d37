"""The onboard service: one thread records, this one scores, and a third reports."""

import fcntl
import gc
import logging
import queue
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from edge.drivers.cameras.live import open_camera
from edge.drivers.telemetry.live import LiveTelemetry
from edge.errors import InputError
from edge.formats.journal import JOURNAL_NAME
from edge.formats.settings import AircraftSettings
from edge.link.address import Address
from edge.link.publisher import Publisher
from edge.pipeline.scoring import make_scorer
from edge.pipeline.warm_up import warm_up
from edge.service.health import Monitor
from edge.service.intake import Intake
from edge.service.loop import TURN_S
from edge.service.mapper import Mapper
from edge.service.outfit import Outfit
from edge.service.sortie import RESUME_WITHIN_S, Sortie, find_leftovers
from edge.service.watchdog import notify

LOCK_NAME = ".lock"
TAKEN_NAME = ".exports-taken"
FEED_EVERY_S = 1.0
STUCK_S = 30.0
"""Recording that has not turned for this long is stuck, in the camera's library or on the disk."""
SWITCH_INTERVAL_S = 0.001
"""A frame crosses three threads on its way out, and Python's usual 5 ms at each would add up."""

log = logging.getLogger(__name__)


def fly(outfit: Outfit, out: Path, stop: threading.Event) -> None:
    """Map one flight after another, until `stop` is set and the last map is finished."""
    aircraft = outfit.settings.aircraft
    if outfit.references:
        outfit.check(outfit.references[1])
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    with ExitStack() as stack:
        stack.enter_context(_alone_in(out))
        keys = outfit.folder / aircraft.keys if aircraft.keys else None
        publisher = stack.enter_context(Publisher(aircraft.publish, keys))
        left = find_leftovers(out)
        telemetry = stack.enter_context(closing(LiveTelemetry(aircraft.telemetry, left.clock)))
        camera = open_camera(outfit.settings.camera, outfit.folder, left.clock, out / TAKEN_NAME, RESUME_WITHIN_S)
        stack.callback(camera.close)
        resumed = Sortie.reopen(left.maybe_flying, outfit, left.clock) if left.maybe_flying else None
        intake = Intake(out, outfit, left.clock, camera, telemetry, resumed)
        if resumed:
            log.info("resuming %s after %d recorded frames", resumed.folder.name, resumed.recorded)
            intake.notices.post("Restarted", f"{resumed.recorded} frames kept; {resumed.folder.name} goes on")
            intake.sorties.put(resumed)
        _Service(out, intake, publisher, stop).run(left.over)


class _Service:
    def __init__(self, out: Path, intake: Intake, publisher: Publisher, stop: threading.Event) -> None:
        self._out, self._intake, self._publisher, self._stop = out, intake, publisher, stop
        self._monitor = Monitor(out, intake, publisher)
        self._recording = threading.Thread(target=intake.run, args=[stop], name="intake", daemon=True)
        self._fed_s = 0.0

    def run(self, over: list[Path]) -> None:
        """`over` are earlier flights with no results yet. They wait for any that is in the air."""
        self._recording.start()  # Before anything slow: compiling can take a minute, and the aircraft may be aloft.
        with self._monitor.reporting():
            self._warm_up()
            notify("READY=1")
            log.info("ready; %s", _how_to_follow(self._intake.outfit.settings.aircraft))
            has_flown = False
            while self._recording.is_alive() or not self._intake.sorties.empty():
                self._alive()
                try:
                    self._map(self._intake.sorties.get(timeout=TURN_S), self._out)
                    has_flown = True
                except queue.Empty:
                    if over and not self._stop.is_set():
                        sortie = Sortie.reopen(over.pop(0), self._intake.outfit, self._intake.clock)
                        sortie.close()
                        self._map(sortie, None if has_flown else self._out)
            self._alive()

    def _warm_up(self) -> None:
        warm_up()
        outfit = self._intake.outfit
        if outfit.model and outfit.references and not outfit.model.card.patch:
            make_scorer(outfit.model, outfit.calibration, outfit.references[1])
        gc.collect()
        gc.freeze()  # Or every full collection walks all that the libraries loaded, while a frame waits.

    def _map(self, sortie: Sortie, latest: Path | None) -> None:
        mapper = self._monitor.mapper = Mapper(sortie, latest, self._publisher, self._intake.notices, self._alive)
        mapper.run(has_other_work=lambda: self._stop.is_set() or not self._intake.sorties.empty())
        self._monitor.mapper = None

    def _alive(self) -> None:
        """The watchdog hears from the scoring loop itself, and only while recording turns too."""
        if not (self._monitor.is_alive and (self._recording.is_alive() or self._stop.is_set())):
            raise SystemExit("grovewatch: a thread has died, as logged above; a restart resumes the flight")
        is_stuck = self._intake.clock() - self._intake.turned_s > STUCK_S and self._recording.is_alive()
        if time.monotonic() - self._fed_s >= FEED_EVERY_S and not is_stuck:
            self._fed_s = time.monotonic()
            notify("STOPPING=1\nWATCHDOG=1" if self._stop.is_set() else "WATCHDOG=1")


def _how_to_follow(aircraft: AircraftSettings) -> str:
    if not aircraft.publish:
        return "with no `publish` address, the crew gets the map only after landing"
    address = Address.parse(aircraft.publish, paired=True)
    link = address.live if address.is_loopback else f"tcp://AIRCRAFT:{address.port}"
    return f"follow it with `grovewatch station {link}{' --keys DIR' if aircraft.keys else ''}`"


@contextmanager
def _alone_in(out: Path) -> Iterator[None]:
    if (out / JOURNAL_NAME).exists():
        raise InputError(out, "it holds one flight's results, whose map would be replaced", "choose another place")
    out.mkdir(parents=True, exist_ok=True)
    with (out / LOCK_NAME).open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(out, "another `grovewatch fly` is writing there", "stop that one first") from error
        yield
