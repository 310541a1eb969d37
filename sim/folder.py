"""Writing a simulated flight as a flight folder."""

import shutil
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from edge.errors import InputError
from edge.formats.files import refuse_to_overwrite
from edge.formats.flight import FRAMES_NAME, SETTINGS_NAME, TELEMETRY_NAME, TIMES_NAME
from edge.formats.settings import settings_bytes
from edge.formats.tables import write_csv
from edge.formats.telemetry_log import read_log
from sim.autopilot import tlog_records
from sim.cubert import write_cube, write_shot
from sim.flight import SimulatedFlight
from sim.scenario import Scenario
from sim.training import TRAINING_NAME, write_training_table
from sim.truth import TRUTH_NAME, write_truth

FRAME_BYTES = 800_000
CONTENTS = (
    *(TRUTH_NAME, SETTINGS_NAME, TELEMETRY_NAME, TRAINING_NAME, TIMES_NAME),
    *("dark.cue", "dark.hdr", "white.cue", "white.hdr"),
)


def simulate(
    out: Path,
    scenario: Scenario,
    *,
    telemetry: Path | None = None,
    overwrite: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> SimulatedFlight:
    """Write a flight folder with its truth.csv and training.csv. With `telemetry`, fly that real log's track."""
    refuse_to_overwrite(out, overwrite=overwrite)
    if telemetry is None:
        flight, log = SimulatedFlight(scenario), None
    else:
        flight = SimulatedFlight(scenario, read_log(telemetry))
        log = telemetry.read_bytes() if telemetry.suffix.lower() == ".tlog" else None
    _make_room(out, len(flight))
    write_truth(out / TRUTH_NAME, flight.truth())
    write_training_table(out / TRAINING_NAME, flight.scenario)
    (out / TELEMETRY_NAME).write_bytes(log or _tlog(flight))
    times = []
    for frame in flight.frames():
        write_shot(out / FRAMES_NAME, frame)
        times.append(
            (frame.name, datetime.fromtimestamp(round(frame.time_s, 3), UTC).isoformat(timespec="milliseconds"))
        )
        progress(len(times), len(flight))
    if not scenario.export:
        write_cube(out / "dark", flight.camera.dark)
        write_cube(out / "white", flight.camera.white)
        write_csv(out / TIMES_NAME, ["frame", "time"], times)
    (out / SETTINGS_NAME).write_bytes(settings_bytes(flight.settings))
    return flight


def _make_room(out: Path, frames: int) -> None:
    """Only a simulated flight is ever replaced: a real one cannot be made again."""
    out.mkdir(parents=True, exist_ok=True)
    if (out / TRUTH_NAME).exists():
        if (out / FRAMES_NAME).exists():
            shutil.rmtree(out / FRAMES_NAME)
        for name in CONTENTS[1:]:
            (out / name).unlink(missing_ok=True)
    elif any((out / name).exists() for name in (*CONTENTS, FRAMES_NAME)):
        raise InputError(out, "it holds a flight that was not simulated", "choose another place")
    if shutil.disk_usage(out).free < frames * FRAME_BYTES:
        raise InputError(out, f"the disk has no room for {frames} frames", "choose another place, or a smaller block")
    (out / FRAMES_NAME).mkdir()


def _tlog(flight: SimulatedFlight) -> bytes:
    samples = sorted(flight.samples(), key=lambda sample: sample.time_s)
    scenario = flight.scenario
    return b"".join(tlog_records(samples, samples[0].time_s, scenario.telemetry_delay_s, scenario.flight_seed))
