"""The camera as Cubert's own software shows it: a folder in which each shot's files appear, in any order."""

import zlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from edge.drivers.cameras.cadence import Cadence
from edge.drivers.cameras.export_watch import Change, ExportWatch, State
from edge.drivers.cameras.taken import Fingerprint, Taken
from edge.drivers.clocks import CameraClock
from edge.errors import InputError
from edge.formats.cubert import PAN_ENDINGS, Shot, find_shots, shot_name, shot_time
from edge.formats.envi import DATA_SUFFIXES, locate
from edge.formats.flight import TimedShot, read_frame
from edge.formats.frame_times import unix_s
from edge.formats.pan import decode_pan
from edge.records.frame import Frame

QUIET_S = 2.0
"""Nothing marks a shot as complete. One that differs from those before it is complete once left alone for this long."""
HOLDS_BACK = 3
"""A file that is still growing after so many quiet spells is no shot to wait for: it may be the exporter's log."""
LOOK_S = 0.1
GIVE_UP_S = 60.0
"""A file that comes this long after the rest of an unfinished shot belongs to a new shot with the same name."""

_CUBE_ENDINGS = (".hdr", *filter(None, DATA_SUFFIXES))


@dataclass(slots=True)
class _Arrival:
    """The files of one shot that have come since it was last handed on."""

    arrived_s: float
    changed_s: float
    files: dict[str, State] = field(default_factory=dict)
    sizes: list[tuple[int, int]] | None = None

    @property
    def has_cube_file(self) -> bool:
        return any(name.lower().endswith(_CUBE_ENDINGS) for name in self.files)


class FolderCamera:
    """Shots that are there at the start count if they are under `backlog_s` old and `memory` does not list them."""

    def __init__(
        self, folder: Path, clock: Callable[[], float], memory: Path | None = None, backlog_s: float = 0.0
    ) -> None:
        self._folder, self._clock = folder, clock
        self._watch = ExportWatch(folder, clock)
        self._taken = Taken(memory)
        self._camera_clock, self._cadence = CameraClock(), Cadence()
        self._arrivals: dict[str, _Arrival] = {}
        self._given_up: dict[str, _Arrival] = {}
        self._usual_traits: Hashable = None
        self._latest_traits: Hashable = None
        found = self._watch.changes(0)
        if not self.fault:
            self._taken.keep_only({_key(change.name) for change in found})
        for change in found:
            if clock() - change.time_s < backlog_s:
                self._note(change)
        self._arrivals = {key: each for key, each in self._arrivals.items() if not self._is_unchanged(key, each)}

    @property
    def fault(self) -> str | None:
        return self._watch.fault

    def next_frame(self, timeout_s: float) -> Frame | None:
        self._taken.save()  # Only now that the caller has dealt with the last shot, so that a crash loses none.
        deadline_s, wait_s = self._clock() + timeout_s, 0.0
        while True:
            for change in self._watch.changes(wait_s):
                self._note(change)
            frame = self._oldest_whole()
            wait_s = min(deadline_s - self._clock(), LOOK_S)
            if frame or wait_s <= 0:
                return frame

    def close(self) -> None:
        self._taken.save()
        self._watch.close()

    def _note(self, change: Change) -> None:
        key = _key(change.name)
        if change.name.startswith("."):
            return
        if key not in self._arrivals:
            since_s = change.time_s - GIVE_UP_S
            self._given_up = {other: each for other, each in self._given_up.items() if each.changed_s > since_s}
            self._arrivals[key] = self._given_up.pop(key, _Arrival(change.time_s, change.time_s))
        arrival = self._arrivals[key]
        arrival.changed_s = max(arrival.changed_s, change.time_s)
        arrival.files[change.name] = change.state
        if change.state == "gone":
            del arrival.files[change.name]
        if not arrival.files:
            del self._arrivals[key]

    def _is_unchanged(self, key: str, arrival: _Arrival) -> bool:
        before, shots = self._taken.get(key), find_shots(self._folder, arrival.files)
        with suppress(OSError):  # Deleted since it was listed.
            return bool(before and shots and before.header_mtime_ns == shots[0].header.stat().st_mtime_ns)
        return True

    def _oldest_whole(self) -> Frame | None:
        """Shots go out in order, so one that is still being written holds back those after it."""
        for key, arrival in list(self._arrivals.items()):
            shot = next(iter(find_shots(self._folder, arrival.files)), None)
            is_quiet = self._is_quiet(arrival)
            if self._taken.get(key) and not (shot and shot.data) and not is_quiet:
                continue  # Stragglers of a shot that has gone, or the first files of a new one with its name.
            if not is_quiet and not (shot and self._is_as_usual(shot, arrival)):
                if arrival.has_cube_file and arrival.changed_s - arrival.arrived_s < HOLDS_BACK * QUIET_S:
                    return None
                continue
            if not self._folder.is_dir():
                return None  # Unplugged before this shot was read. It will be there when the folder is back.
            if shot and not self._is_dated(arrival):
                return None
            del self._arrivals[key]
            if frame := self._take(key, shot, arrival):
                return frame
        return None

    def _is_dated(self, first: _Arrival) -> bool:
        """Date back the shots that a pause held up, of which this is the first. False until all of them have come."""
        if not self._cadence.is_late(first.arrived_s):
            return True
        later = (each for each in self._arrivals.values() if each is not first and each.arrived_s >= first.arrived_s)
        waiting = [first, *(each for each in later if each.has_cube_file)]
        times_s = self._cadence.times_s([each.arrived_s for each in waiting], self._clock())
        for each, time_s in zip(waiting, times_s or (), strict=False):
            each.arrived_s = time_s
        return times_s is not None

    def _is_quiet(self, arrival: _Arrival) -> bool:
        unheard = [self._folder / name for name, state in arrival.files.items() if state == "unknown"]
        with suppress(OSError):  # Reading the shot will name the cause.
            sizes = [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, unheard)]
            if arrival.sizes not in (None, sizes):
                arrival.changed_s = self._clock()
            arrival.sizes = sizes
        return self._clock() - arrival.changed_s >= QUIET_S

    def _is_as_usual(self, shot: Shot, arrival: _Arrival) -> bool:
        """Every file that shots have had is there, closed and whole, so there is nothing to wait for."""
        if any(state != "closed" for state in _states(shot, arrival)):
            return False
        try:
            return _traits(shot) == self._usual_traits
        except (InputError, OSError):
            return False  # Not yet whole.

    def _take(self, key: str, shot: Shot | None, arrival: _Arrival) -> Frame | None:
        before = self._taken.get(key)
        if before and not (shot and shot.data and shot.data.suffix.lower() != ".cub"):
            if any(name.lower().endswith((*PAN_ENDINGS, ".hdr")) for name in arrival.files):
                self._usual_traits = None  # It went too early, so learn again what a shot consists of.
            return None
        self._given_up[key] = arrival  # If its writer was only slow, the next change brings it back.
        if shot is None:
            if arrival.has_cube_file:
                raise InputError(self._folder / min(arrival.files), "its header never came", "check the export")
            return None
        if "open" in _states(shot, arrival):
            raise InputError(shot.header, "its writer has stopped halfway", "check the camera's software")
        try:
            frame, traits = read_frame(TimedShot(shot, arrival.arrived_s, "telemetry")), _traits(shot)
            fingerprint = Fingerprint(zlib.crc32(frame.cube.values.data), shot.header.stat().st_mtime_ns)
        except OSError as error:
            raise InputError(shot.header, str(error.strerror).lower(), "check the export folder") from error
        del self._given_up[key]
        self._taken.add(key, fingerprint)
        if before and before.checksum == fingerprint.checksum:
            return None
        if self._usual_traits is None or traits == self._latest_traits:  # One odd shot changes nothing.
            self._usual_traits = traits
        self._latest_traits = traits
        own_s = _own_time_s(shot)
        if own_s is None:
            self._cadence.note(time_s := arrival.arrived_s)
        else:
            time_s = self._camera_clock.stamp(own_s, arrival.arrived_s)
        return replace(frame, time_s=time_s, pan=frame.pan if _is_whole(frame.pan) else None)


def _key(name: str) -> str:
    return shot_name(name).lower()


def _states(shot: Shot, arrival: _Arrival) -> list[State]:
    return [arrival.files[path.name] for path in (shot.header, shot.data, shot.pan, shot.highres_header) if path]


def _traits(shot: Shot) -> Hashable:
    """What a half-written shot would lack."""
    header, _ = locate(shot.header)
    has_pan = shot.pan is not None and _is_whole(shot.pan.read_bytes())
    described = header.shape, header.wavelengths_nm.tobytes(), header.reflectance_scale, header.exposure_ms
    return shot.data is not None, has_pan, _own_time_s(shot) is not None, described


def _own_time_s(shot: Shot) -> float | None:
    try:
        taken = shot_time(shot)
    except (InputError, OSError):
        return None  # The cube is good without it, and is stamped on arrival.
    return unix_s(taken) if taken else None


def _is_whole(pan: bytes | None) -> bool:
    if pan and pan.startswith(b"\xff\xd8"):  # Half a JPEG decodes, so look for its closing mark.
        return b"\xff\xd9" in pan[-64:]
    return pan is not None and decode_pan(pan) is not None
