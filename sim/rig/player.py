"""The rig itself: it keeps the camera and the autopilot in time, and listens to what `fly` says."""

import heapq
import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, Self

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from edge.errors import InputError
from edge.formats.flight import read_flight, read_references
from edge.formats.telemetry_log import read_log
from sim.autopilot import Dialect, at_dialect_rate
from sim.rig.exports import Exports, cue_shots
from sim.rig.faults import parse_fault
from sim.rig.telemetry import held, telemetry_steps
from sim.rig.timeline import Timeline
from sim.rig.wire import open_wire

HOLD_S = 600.0


class Rig:
    """A context manager. `play` blocks; `stop`, `now_s` and what it has heard may be used from another thread."""

    def __init__(
        self,
        flight: Path,
        camera: Path,
        telemetry: str,
        *,
        dialect: Dialect = "ardupilot",
        faults: Sequence[str] = (),
        speed: float = 1.0,
        start_s: float = 0.0,
        end_s: float = math.inf,
        wait_s: float = 0.0,
        linger_s: float = 0.0,
        hold: Literal["dark", "white"] | None = None,
    ) -> None:
        """`camera` and `telemetry` are what `fly` is given. `start_s`, `end_s` and faults count seconds into the log.

        The aircraft holds its first pose for `wait_s` and its last for `linger_s`, both by the wall's clock.
        With `hold`, it never takes off, and the camera sees that reference.
        """
        self._dialect, self._speed, self._faults = dialect, speed, [parse_fault(fault) for fault in faults]
        folder = read_flight(flight)
        if camera.resolve().is_relative_to(flight.resolve()):
            raise InputError(camera, "it lies within the flight that is played", "choose a folder outside it")
        self._view = None
        if hold:
            references = read_references(folder.settings, flight)
            if references is None:
                raise InputError(flight, "it has no dark and white references", "hold a flight of raw counts")
            self._view, end_s, linger_s = references[hold == "white"], start_s + 1, HOLD_S
        log = at_dialect_rate(read_log(folder.telemetry), dialect)
        self._log_start_s = log[0].time_s
        chosen = [sample for sample in log if start_s <= sample.time_s - self._log_start_s <= end_s]
        if not chosen:
            length_s = log[-1].time_s - self._log_start_s
            raise InputError(flight, f"its log runs from 0 to {length_s:.0f} s", "start and end within that")
        self._samples = held(chosen, wait_s * speed, linger_s * speed)
        self.first_s, self.last_s = (self._samples[end].time_s - self._log_start_s for end in (0, -1))
        self.now_s = self.first_s
        self.cues = [cue for cue in cue_shots(folder, log) if start_s <= cue.at_s <= min(end_s, self.last_s)]
        self.exports = Exports(camera, self.cues, self._faults)
        self.heard: Counter[str] = Counter()
        """How many MAVLink messages of each type have come back."""
        self.status_texts: list[str] = []
        self._parser = mavlink.MAVLink(None)
        self._parser.robust_parsing = True
        self._stopping = threading.Event()
        self._wire = open_wire(telemetry)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._wire.close()
        self.exports.plug_in()

    def play(
        self,
        progress: Callable[[int, int], None] = lambda done, total: None,
        on_status_text: Callable[[str], None] = lambda text: None,
    ) -> None:
        timeline, began_s = Timeline(self._log_start_s, self.first_s, time.time(), self._speed), time.monotonic()
        autopilot = telemetry_steps(self._samples, self._dialect, self._faults, timeline, self._wire.send)
        camera = [step for step in self.exports.steps(timeline) if step[0] <= self.last_s]
        if self._view:
            camera = self.exports.still_steps(self._view, timeline, self.last_s)
        for due_s, act in heapq.merge(autopilot, camera, key=lambda step: step[0]):
            if self._stopping.wait(began_s + (due_s - self.first_s) / self._speed - time.monotonic()):
                return
            self._listen(on_status_text)
            act()
            self.now_s = due_s
            progress(round(due_s - self.first_s), round(self.last_s - self.first_s))

    def stop(self) -> None:
        self._stopping.set()

    def _listen(self, on_status_text: Callable[[str], None]) -> None:
        while data := self._wire.receive():
            for message in self._parser.parse_buffer(data) or ():
                self.heard[message.get_type()] += 1
                if message.get_type() == "STATUSTEXT":
                    self.status_texts.append(message.text)
                    on_status_text(message.text)
