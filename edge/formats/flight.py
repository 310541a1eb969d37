"""Flight folders: the settings, the telemetry log, and the shots with their times."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from edge.errors import InputError
from edge.formats.cubert import Shot, find_shots, shot_time
from edge.formats.envi import read_cube
from edge.formats.frame_times import Stamp, read_frame_times, unix_s
from edge.formats.settings import Settings, read_settings
from edge.records.frame import Clock, Cube, Frame

SETTINGS_NAME = "flight.toml"
TELEMETRY_NAME = "telemetry.tlog"
TIMES_NAME = "frames.csv"
FRAMES_NAME = "frames"

MAX_SHOTS = 200_000  # Eleven hours at the camera's fastest.
MAX_PAN_BYTES = 64 << 20  # The camera's own is 3 MB at most.

_LAYOUT = f"a flight folder holds {SETTINGS_NAME}, {TELEMETRY_NAME} and {FRAMES_NAME}/"


@dataclass(frozen=True, slots=True)
class TimedShot:
    shot: Shot
    time_s: float
    clock: Clock


@dataclass(frozen=True, slots=True)
class FlightFolder:
    path: Path
    settings: Settings
    telemetry: Path
    shots: list[TimedShot]
    """In time order."""
    times_from: str
    times_path: Path
    """The list of times, or else the folder of the shots that carry them."""
    left_out: dict[str, int]
    """For each reason, how many shots cannot even be tried."""


def read_flight(folder: Path) -> FlightFolder:
    """Reads no cube and no telemetry."""
    if folder.is_file():
        raise InputError(folder, "it is a file, not a flight folder", _LAYOUT)
    entries = {path.name.lower(): path for path in folder.iterdir() if not path.name.startswith(".")}
    for name in (SETTINGS_NAME, FRAMES_NAME):
        if name not in entries:
            raise InputError(folder, f"it holds no {name}", _LAYOUT)
    settings = read_settings(entries[SETTINGS_NAME])
    shots = find_shots(entries[FRAMES_NAME])
    if not 0 < len(shots) <= MAX_SHOTS:
        cause = f"it holds more than {MAX_SHOTS} shots" if shots else "it holds no ENVI cubes"
        raise InputError(entries[FRAMES_NAME], cause, "put one flight's exported shots there")
    if TIMES_NAME in entries:
        times_from, stamps = TIMES_NAME, read_frame_times(entries[TIMES_NAME], [shot.name for shot in shots])
    elif stamps := _header_times(shots):
        times_from = "the camera's headers"
    else:
        times_from, stamps = "the files' dates", _file_times(shots)
    timed = sorted(
        (TimedShot(shot, *stamps[shot.name]) for shot in shots if shot.name in stamps), key=lambda each: each.time_s
    )
    if len(timed) > 1 and timed[0].time_s == timed[-1].time_s:
        raise InputError(folder, f"by {times_from}, every shot has the same time", f"list their times in {TIMES_NAME}")
    counts = {f"no time in {times_from}": len(shots) - len(timed), "files missing": len(stamps) - len(timed)}
    left_out = {reason: count for reason, count in counts.items() if count > 0}
    times_path = entries.get(TIMES_NAME, entries[FRAMES_NAME])
    return FlightFolder(folder, settings, _telemetry(folder, entries), timed, times_from, times_path, left_out)


def flights_within(folder: Path) -> list[Path]:
    """The flight folders in a season's folder, such as `fly` fills. None, if it is itself a flight."""

    def is_flight(path: Path) -> bool:
        return path.is_dir() and any(entry.name.lower() == SETTINGS_NAME for entry in path.iterdir())

    return [] if not folder.is_dir() or is_flight(folder) else sorted(filter(is_flight, folder.iterdir()))


def read_frame(timed: TimedShot) -> Frame:
    """Any fault of the shot's files is an InputError."""
    shot = timed.shot
    try:
        cube = read_cube(shot.header)
        has_pan = shot.pan is not None and shot.pan.stat().st_size <= MAX_PAN_BYTES
        return Frame(
            shot.name, timed.time_s, timed.clock, cube, shot.pan.read_bytes() if shot.pan and has_pan else None
        )
    except OSError as error:
        raise InputError(error.filename or shot.header, str(error.strerror).lower(), "copy the shot again") from error


def read_references(settings: Settings, folder: Path) -> tuple[Cube, Cube] | None:
    """The dark and the white, for settings that were read from `folder`."""
    if settings.calibration is None:
        return None
    paths = folder / settings.calibration.dark, folder / settings.calibration.white
    for path in paths:
        if not path.exists():
            remedy = "correct [calibration] in the settings, or run `grovewatch calibrate`"
            raise InputError(path, "there is no such reference", remedy)
    return read_cube(paths[0]), read_cube(paths[1])


def describe_flight(folder: Path) -> dict[str, object]:
    flight = read_flight(folder)
    first, last = flight.shots[0], flight.shots[-1]
    start = datetime.fromtimestamp(first.time_s, UTC)
    return {
        "version": flight.settings.version,
        "frames": len(flight.shots),
        "pan_images": sum(each.shot.pan is not None for each in flight.shots),
        "left_out": flight.left_out,
        "times_from": flight.times_from,
        "start": (start.replace(tzinfo=None) if first.clock == "local" else start).isoformat(timespec="seconds"),
        "duration_s": round(last.time_s - first.time_s, 1),
        "telemetry": flight.telemetry.name,
        "references": flight.settings.calibration is not None,
        "mount": flight.settings.camera.mount,
        "fov_deg": flight.settings.camera.fov_deg,
    }


def _telemetry(folder: Path, entries: dict[str, Path]) -> Path:
    """A log copied from a ground station or an autopilot may keep its own name, if it is the only one."""
    if TELEMETRY_NAME in entries:
        return entries[TELEMETRY_NAME]
    logs = [path for name, path in entries.items() if name.endswith((".tlog", ".bin"))]
    if len(logs) != 1:
        raise InputError(folder, f"it holds {len(logs) or 'no'} telemetry logs", f"name the flight's {TELEMETRY_NAME}")
    return logs[0]


def _header_times(shots: Sequence[Shot]) -> dict[str, Stamp]:
    """Empty unless most shots have one: two clocks cannot be mixed."""
    stamps: dict[str, Stamp] = {}
    for shot in shots:
        try:
            taken = shot_time(shot)
        except (InputError, OSError):
            continue  # It is counted among those with no time.
        if taken:
            stamps[shot.name] = unix_s(taken), "local"
    return stamps if 2 * len(stamps) > len(shots) else {}


def _file_times(shots: Sequence[Shot]) -> dict[str, Stamp]:
    """They count as local, since a memory card keeps no zone."""
    return {shot.name: ((shot.data or shot.header).stat().st_mtime, "local") for shot in shots}
