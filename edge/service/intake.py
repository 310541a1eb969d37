"""Recording: it takes what the camera and the autopilot give, finds the flights in it, and waits on no scoring."""

import logging
import math
import queue
import threading
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from edge.drivers.cameras.live import LiveCamera
from edge.drivers.clocks import SteadyClock
from edge.drivers.telemetry.live import LiveTelemetry
from edge.errors import InputError
from edge.records.frame import Cube, Frame
from edge.records.telemetry import Position, Sample
from edge.service.airborne import GAP_S, GROUND_M, SETTLE_S, Airborne
from edge.service.backlog import FRAMES_IN_MEMORY
from edge.service.notices import Notices
from edge.service.outfit import Outfit
from edge.service.scenery import Scenery
from edge.service.sortie import Sortie

TURN_S = 0.1
LEAD_IN_S = 30.0
"""What came this long before a flight was noticed is recorded with it: the service may have started in the air."""
LAST_SHOTS_S = 3.0
"""After landing, exports may still be catching up. A camera that has been silent for this long has no more."""
ALL_SILENT_S = 30.0
"""With nothing from either device for this long, the flight is over, wherever it was last seen."""
STILL_S = 120.0
"""So it is, with no position and a view that has stood still for this long, which is longer than a pilot hovers."""
BLIND_S = 1800.0
"""Frames are recorded without telemetry for as long as a battery could last."""
DRAIN_S = 5.0  # The longest that stopping waits for shots that are already taken.

log = logging.getLogger(__name__)


class Intake:
    """`run` is its thread. Each flight is put on `sorties` as it begins; its backlog is closed as it ends."""

    def __init__(
        self,
        out: Path,
        outfit: Outfit,
        clock: SteadyClock,
        camera: LiveCamera,
        telemetry: LiveTelemetry,
        resumed: Sortie | None,
    ) -> None:
        self.outfit, self.clock, self.camera, self.telemetry = outfit, clock, camera, telemetry
        self.sortie = resumed
        self.sorties: queue.SimpleQueue[Sortie] = queue.SimpleQueue()
        self.notices = Notices()
        self.arrivals_s: deque[float] = deque(maxlen=25)
        """When the latest frames came."""
        self.latest_cube: Cube | None = None
        self.turned_s = self._started_s = clock()
        self._placed_s = clock()
        """When a position last came, or else when the service started or a flight began without one."""
        self._scenery = Scenery()
        self._may_begin_blind = True
        self._out = out
        self._airborne = Airborne(flying=resumed is not None)
        self._aloft_s = clock()
        self._latest_shot_s = -math.inf
        self._early_frames: deque[Frame] = deque(maxlen=2 * FRAMES_IN_MEMORY)
        self._early_telemetry: deque[tuple[float, Sequence[Sample], bytes]] = deque()

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self._turn(TURN_S)
        deadline_s = time.monotonic() + DRAIN_S
        while self._turn(0.0) and time.monotonic() < deadline_s and self._latest_shot_s < self.clock() - TURN_S:
            pass
        self._end("the service is stopping")

    def _turn(self, timeout_s: float) -> bool:
        """True if a frame came."""
        frame = self._next_frame(timeout_s)
        now_s = self.turned_s = self.clock()
        samples = self.telemetry.poll()
        self._look_for_flight([*samples, *self._frozen_position(now_s)], frame, now_s)
        self._early_telemetry.append((now_s, samples, self.telemetry.records()))
        while self._early_telemetry[0][0] < now_s - LEAD_IN_S:
            self._early_telemetry.popleft()
        if frame:
            self._early_frames.append(frame)
        if self._airborne.flying:
            self._aloft_s = now_s
            self.sortie = self.sortie or self._begin()
        if self.sortie:
            self._record(self.sortie)
            if reason := self._why_it_is_over(now_s):
                self._end(reason)
        return frame is not None

    def _next_frame(self, timeout_s: float) -> Frame | None:
        try:
            frame = self.camera.next_frame(timeout_s)
        except InputError as error:
            log.warning("skipped %s", error)
            self.notices.post("Bad frame", f"{Path(error.source).name}: {error.cause}")
            if self.sortie:
                self.sortie.backlog.put_bad(error)
            return None
        if frame:
            self.arrivals_s.append(self.clock())
            self.latest_cube, self._latest_shot_s = frame.cube, frame.time_s
        return frame

    def _look_for_flight(self, samples: Sequence[Sample], frame: Frame | None, now_s: float) -> None:
        """By positions or, while none come, by the view: a dead autopilot must not cost a flight's frames."""
        self._airborne.observe(samples)
        if any(isinstance(each, Position) for each in samples):
            self._placed_s, self._may_begin_blind = now_s, True
        elif frame and now_s - self._placed_s > GAP_S:
            self._scenery.observe(frame, now_s)
            if self._scenery.moved_s == now_s and self._may_begin_blind and not self.sortie:
                log.warning("the view is moving and there is no position, so this is taken for a flight")
                self._airborne, self._placed_s = Airborne(flying=True), now_s

    def _frozen_position(self, now_s: float) -> list[Sample]:
        """A frozen receiver gives no positions, but the barometer still shows a landing."""
        latest = self._airborne.latest
        if latest is None or now_s - latest.time_s < 1 or not (status := self.telemetry.status()).frozen:
            return []
        return [] if status.height_m is None else [replace(latest, time_s=now_s, height_m=status.height_m)]

    def _begin(self) -> Sortie:
        try:  # The crew may have taken new references since the service started.
            self.outfit = Outfit.of(self.outfit.settings, self.outfit.folder, self.outfit.model)
        except (InputError, OSError) as error:
            log.warning("flying with the earlier references: %s", error)
        sortie = Sortie.begin(self._out, self.outfit, self.clock)
        self.sorties.put(sortie)
        log.info("in the air: recording %s", sortie.folder)
        return sortie

    def _record(self, sortie: Sortie) -> None:
        while self._early_telemetry:
            _, samples, records = self._early_telemetry.popleft()
            sortie.take_telemetry(samples, records)
        while self._early_frames:
            if (frame := self._early_frames.popleft()).time_s >= sortie.began_s - LEAD_IN_S:
                sortie.take_frame(frame)
        sortie.keep_safe()

    def _why_it_is_over(self, now_s: float) -> str | None:
        position = self._airborne.latest
        blind_s = now_s - self._placed_s
        idle_s = now_s - (self.arrivals_s[-1] if self.arrivals_s else self._started_s)
        if not self._airborne.flying:
            return "landed" if self._latest_shot_s > self._aloft_s or idle_s > LAST_SHOTS_S else None
        if position and position.height_m < GROUND_M and min(blind_s, idle_s) > 2 * SETTLE_S:
            return "last seen on the ground"
        if blind_s > BLIND_S:
            self._may_begin_blind = False  # Or grass waving under a parked aircraft could fill the disk.
            return "there has been no position for longer than a battery lasts"
        if min(blind_s, now_s - self._scenery.moved_s) > STILL_S:
            return "there is no position, and the view stands still"
        return "nothing more is heard" if min(blind_s, idle_s) > ALL_SILENT_S else None

    def _end(self, reason: str) -> None:
        if self.sortie:
            log.info("%s: finishing %s", reason, self.sortie.folder.name)
            self.sortie.close()
            self.sortie, self._airborne = None, Airborne()
