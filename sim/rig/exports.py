"""The rig's camera: a flight's shots appear in a folder, as Cubert's software would export them."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from edge.formats.envi import write_cube
from edge.formats.flight import FlightFolder, TimedShot
from edge.records.frame import Cube
from edge.records.telemetry import Position, Sample
from sim.cubert import time_stamp
from sim.rig.faults import Fault, active
from sim.rig.timeline import Step, Timeline

AIRBORNE_M = 2.0
ZONE_STEP_S = 900.0
SLOW_WRITE_S = 0.5
STILL_EVERY_S = 1.0
_STAMP = re.compile(rb"Date: *\d[^,]*,\s*Time:[^,}]*")


@dataclass(frozen=True)
class Cue:
    at_s: float
    """Seconds into the log."""
    timed: TimedShot


def cue_shots(flight: FlightFolder, samples: Sequence[Sample]) -> list[Cue]:
    """When to play each shot. A camera clock that is far out is brought onto the time spent in the air."""
    times = np.array([timed.time_s for timed in flight.shots])
    offset_s = flight.settings.camera.clock_offset_s
    if offset_s is None:
        airborne = [s.time_s for s in samples if isinstance(s, Position) and s.height_m > AIRBORNE_M]
        up_s, down_s = (airborne[0], airborne[-1]) if airborne else (samples[0].time_s, samples[-1].time_s)
        centring_s = (up_s + down_s - times[0] - times[-1]) / 2
        slack_s = abs(down_s - up_s - np.ptp(times)) / 2 + 1
        guesses = (0.0, ZONE_STEP_S * round(centring_s / ZONE_STEP_S), centring_s)
        offset_s = next(guess_s for guess_s in guesses if abs(guess_s - centring_s) <= slack_s)
    return [Cue(timed.time_s + offset_s - samples[0].time_s, timed) for timed in flight.shots]


class Exports:
    def __init__(self, folder: Path, cues: Sequence[Cue], faults: Sequence[Fault]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._cues, self._faults = folder.resolve(), cues, faults
        self._unplugged = self._folder.with_name(f".{self._folder.name}.unplugged")
        self._random = np.random.default_rng(0)
        # Like the camera, the rig never uses a name twice.
        present = {path.name for path in folder.iterdir()}
        names = [path.name for cue in cues for path in _files(cue.timed)]
        prefixes = ("" if take == 1 else f"take{take}_" for take in count(1))
        self._prefix = next(prefix for prefix in prefixes if present.isdisjoint(prefix + name for name in names))
        self.whole_s: dict[str, float] = {}
        """When each shot was there in full, by the monotonic clock."""

    @property
    def written(self) -> list[str]:
        return list(self.whole_s)

    def steps(self, timeline: Timeline) -> list[Step]:
        steps: list[Step] = []
        for fault in self._faults:
            if fault.kind == "camera-unplugged":
                steps += [(fault.start_s, self._unplug), (fault.end_s, self.plug_in)]
        corrupt = {
            cue.at_s
            for fault in self._faults
            if fault.kind == "corrupt-frame"
            for rank, cue in enumerate(cue for cue in self._cues if cue.at_s >= fault.start_s)
            if rank == 0 or cue.at_s < fault.end_s
        }
        for cue in self._cues:
            if not any(active(self._faults, kind, cue.at_s) for kind in ("camera-stall", "camera-unplugged")):
                steps += self._shot_steps(cue, timeline, corrupt=cue.at_s in corrupt)
        return sorted(steps, key=lambda step: step[0])

    def still_steps(self, view: Cube, timeline: Timeline, last_s: float) -> list[Step]:
        """A camera that keeps shooting one thing, such as its own cap."""

        def shoot(name: str) -> None:
            write_cube(self._folder / f"{name}.hdr", view)
            self._note_whole(name)

        times_s = np.arange(timeline.first_s, last_s, STILL_EVERY_S).tolist()
        return [(at_s, partial(shoot, f"still{timeline.wall_s(at_s) * 1000:.0f}")) for at_s in times_s]

    def plug_in(self) -> None:
        if self._unplugged.exists():
            self._unplugged.rename(self._folder)

    def _unplug(self) -> None:
        if not self._unplugged.exists():
            self._folder.rename(self._unplugged)

    def _shot_steps(self, cue: Cue, timeline: Timeline, *, corrupt: bool) -> Iterator[Step]:
        backlog = active(self._faults, "camera-backlog", cue.at_s)
        due_s = backlog.end_s if backlog else cue.at_s
        # The camera's clock keeps its zone and its error, but runs with the wall's.
        stamp_s = timeline.wall_s(cue.at_s) + cue.timed.time_s - timeline.log_start_s - cue.at_s
        files = _files(cue.timed)
        pieces, spread_s = [(path, 0.0, 1.0) for path in files], 0.0
        if active(self._faults, "slow-files", cue.at_s):
            halves = ((0.0, 0.5), (0.5, 1.0))
            pieces = [(files[i], *half) for half in halves for i in self._random.permutation(len(files))]
            spread_s = SLOW_WRITE_S
        for number, (path, begin, end) in enumerate(pieces):
            kept = 0.4 if corrupt and path == cue.timed.shot.data else 1.0
            yield (
                due_s + spread_s * number / len(pieces),
                partial(self._append, path, kept * begin, kept * end, stamp_s),
            )
        if not corrupt:
            yield due_s + spread_s, partial(self._note_whole, self._prefix + cue.timed.shot.name)

    def _note_whole(self, name: str) -> None:
        self.whole_s[name] = time.monotonic()

    def _append(self, source: Path, begin: float, end: float, stamp_s: float) -> None:
        """Copy the stretch of a file between two shares of its length."""
        content = source.read_bytes()
        if source.suffix.lower() == ".hdr":
            content = _STAMP.sub(time_stamp(stamp_s).encode(), content)
        folder = self._unplugged if self._unplugged.exists() else self._folder
        with (folder / (self._prefix + source.name)).open("ab") as file:
            file.write(content[round(begin * len(content)) : round(end * len(content))])


def _files(timed: TimedShot) -> list[Path]:
    shot = timed.shot
    return [path for path in dict.fromkeys((shot.pan, shot.highres_header, shot.data, shot.header)) if path]
