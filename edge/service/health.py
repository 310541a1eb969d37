"""Once a second: the service's state on the link and in the log, and what is new of it to the pilot."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path

from edge.errors import InputError
from edge.link.publisher import Publisher
from edge.records.health import Health
from edge.records.survey import Tree
from edge.service.intake import Intake
from edge.service.mapper import Mapper
from edge.service.recorder import free_gb

EVERY_S = 1.0
STALL_S = 3.0
STALL_INTERVALS = 3
"""A camera has stalled when it is silent for both so many seconds and so many of its usual intervals."""
HOT_C = 80.0  # Companion computers slow themselves down from about here.
CLOCK_STEP_S = 2.0  # Time services slew anything smaller.
MAX_FAULT_LENGTH = 200

_THERMAL = Path("/sys/class/thermal")

log = logging.getLogger(__name__)


class Monitor:
    """It has a thread of its own, so that it is heard when scoring or recording is not."""

    def __init__(self, out: Path, intake: Intake, publisher: Publisher) -> None:
        self.mapper: Mapper | None = None
        self._out, self._intake, self._publisher = out, intake, publisher
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run, name="health", daemon=True)
        self._seen: set[str] = set()
        self._announced: dict[str, str] = {}
        self._suspects: set[int] = set()
        self._skipped = self._reboots = 0
        self._wall_ahead_s = time.time() - intake.clock()

    @property
    def is_alive(self) -> bool:
        return self._thread.is_alive()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        self._thread.start()
        try:
            yield
        finally:
            self._done.set()
            self._thread.join()

    def _run(self) -> None:
        while not self._done.wait(EVERY_S):
            health, faults = self._look()
            self._publisher.report(health)
            log.info("%s", _line(health))
            self._announce_faults(faults)
            self._announce_suspects()

    def _look(self) -> tuple[Health, dict[str, str]]:
        intake, mapper = self._intake, self.mapper
        sortie = intake.sortie or (mapper.sortie if mapper else None)
        telemetry, (rate_hz, stall) = intake.telemetry.status(), self._camera()
        disk_gb, temperature_c = free_gb(self._out), _temperature_c()
        self._notice_counts(sortie.backlog.skipped if sortie else 0, telemetry.reboots)
        self._notice_clock()
        found = {
            "Camera": stall,
            "Disk": self._disk_fault(disk_gb),
            "Cannot score": self._misfit(),
            "Hot": f"{temperature_c:.0f} °C" if temperature_c and temperature_c >= HOT_C else None,
        }
        faults = {
            topic: f"{topic}: {detail}"[:MAX_FAULT_LENGTH]
            for topic, detail in (found | intake.notices.current()).items()
            if detail
        } | {fault: fault for fault in telemetry.faults}
        health = Health(
            time_s=intake.clock(),
            phase="flying" if intake.sortie else "catching up" if mapper else "waiting",
            camera_ok=stall is None,
            frames_per_s=rate_hz,
            telemetry_ok=telemetry.ok,
            positions_per_s=round(telemetry.position_hz, 1),
            attitudes_per_s=round(telemetry.attitude_hz, 1),
            disk_free_gb=round(disk_gb, 2),
            recording=sortie is not None and sortie is intake.sortie and not sortie.recorder.fault,
            temperature_c=temperature_c,
            backlog=len(sortie.backlog) if sortie else 0,
            frames_recorded=sortie.recorded if sortie else 0,
            frames_skipped=self._skipped,
            light=mapper.summary.light if mapper and mapper.summary else None,
            faults=tuple(faults.values()),
        )
        return health, faults

    def _camera(self) -> tuple[float, str | None]:
        """Its rate, and what is wrong with it."""
        arrivals_s, fault = list(self._intake.arrivals_s.copy()), self._intake.camera.fault
        if fault or not arrivals_s:
            return 0.0, fault or "no frame has come yet"
        intervals_s = sorted(later - earlier for earlier, later in pairwise(arrivals_s))
        usual_s = intervals_s[len(intervals_s) // 2] if intervals_s else 0.0
        silent_s = self._intake.clock() - arrivals_s[-1]
        if silent_s > max(STALL_S, STALL_INTERVALS * usual_s):
            return 0.0, f"no frame for {silent_s:.0f} s"
        return round(len(intervals_s) / max(arrivals_s[-1] - arrivals_s[0], 1e-3), 2), None

    def _disk_fault(self, disk_gb: float) -> str | None:
        sortie = self._intake.sortie
        refusal = (sortie.recorder.fault if sortie else None) or self._publisher.journal_fault
        if disk_gb < self._intake.outfit.settings.aircraft.min_free_gb:
            return f"{disk_gb:.1f} GB left, so cubes are not recorded; alerts go on"
        return f"{refusal}; alerts go on" if refusal else None

    def _misfit(self) -> str | None:
        """Seen on the ground too, while it can still be mended."""
        try:
            if cube := self._intake.latest_cube:
                self._intake.outfit.check(cube)
        except InputError as error:
            return f"{error.cause}; {error.remedy}"
        return None

    def _notice_counts(self, skipped: int, reboots: int) -> None:
        if skipped > self._skipped:
            self._intake.notices.post("Overload", f"scoring fewer frames; {skipped} wait until landing")
        if reboots > self._reboots:
            self._intake.notices.post("Autopilot", "it has rebooted")
        self._skipped, self._reboots = skipped, reboots

    def _notice_clock(self) -> None:
        ahead_s = time.time() - self._intake.clock()
        if abs(step_s := ahead_s - self._wall_ahead_s) > CLOCK_STEP_S:
            self._intake.notices.post("Clock", f"it stepped {step_s:+.0f} s; stamps run on without the step")
        self._wall_ahead_s = ahead_s

    def _announce_faults(self, faults: dict[str, str]) -> None:
        """Once each, and only if it is seen twice running: the pilot has an aircraft to fly."""
        for topic in (faults.keys() & self._seen) - self._announced.keys():
            self._announced[topic] = faults[topic].partition(";")[0]
            log.warning("%s", faults[topic])
            self._intake.telemetry.say(f"GW {self._announced[topic]}", warning=True)
        for topic in self._announced.keys() - faults.keys():
            log.info("over: %s", self._announced.pop(topic))
        self._seen = set(faults)

    def _announce_suspects(self) -> None:
        trees = mapper.trees.copy() if (mapper := self.mapper) else {}
        suspects = {tree.id for tree in trees.values() if tree.status == "suspect"}
        if new := suspects - self._suspects:
            self._intake.telemetry.say(f"GW suspect {_place(trees[max(new)])}; {len(suspects)} so far")
        self._suspects = suspects


def _place(tree: Tree) -> str:
    if not (tree.row and tree.tree):
        return f"id {tree.id}"
    return f"{'' if tree.numbering == 'final' else 'near '}row {tree.row} tree {tree.tree}"


def _temperature_c() -> float | None:
    """The hottest of this computer's sensors."""
    readings = []
    for sensor in _THERMAL.glob("thermal_zone*/temp"):
        with suppress(OSError, ValueError):  # Some zones cannot be read while their device sleeps.
            readings.append(int(sensor.read_bytes()) / 1000)
    return max(readings, default=None)


def _line(health: Health) -> str:
    parts = [
        f"{health.phase}: camera {health.frames_per_s:.1f}/s",
        f"positions {health.positions_per_s:.0f}/s",
        f"disk {health.disk_free_gb:.1f} GB",
        "temperature unknown" if health.temperature_c is None else f"temperature {health.temperature_c:.0f} °C",
        f"recorded {health.frames_recorded}",
        f"backlog {health.backlog}",
        "light unknown" if health.light is None else f"light {health.light:.2f}",
    ]
    return " | ".join([", ".join(parts), *health.faults])
