"""Writing a simulated flight as a flight folder, with files as Cubert's software writes them."""

import shutil
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from edge.errors import InputError
from edge.formats.files import refuse_to_overwrite
from edge.formats.settings import settings_bytes
from edge.formats.tables import write_csv
from edge.records.frame import Cube, Frame
from sim.autopilot import tlog_records
from sim.flight import SimulatedFlight
from sim.scenario import Scenario
from sim.training import write_training_table
from sim.truth import write_truth

FRAME_BYTES = 800_000
CONTENTS = (
    *("truth.csv", "flight.toml", "telemetry.tlog", "training.csv", "frames.csv"),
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
        from edge.formats.telemetry_log import read_log

        flight = SimulatedFlight(scenario, read_log(telemetry))
        log = telemetry.read_bytes() if telemetry.suffix.lower() == ".tlog" else None
    _make_room(out, len(flight))
    write_truth(out / "truth.csv", flight.truth())
    write_training_table(out / "training.csv", flight.scenario)
    (out / "telemetry.tlog").write_bytes(log or _tlog(flight))
    times = []
    for frame in flight.frames():
        _write_shot(out / "frames", frame)
        times.append(
            (frame.name, datetime.fromtimestamp(round(frame.time_s, 3), UTC).isoformat(timespec="milliseconds"))
        )
        progress(len(times), len(flight))
    if not scenario.export:
        _write_cube(out / "dark", flight.camera.dark)
        _write_cube(out / "white", flight.camera.white)
        write_csv(out / "frames.csv", ["frame", "time"], times)
    (out / "flight.toml").write_bytes(settings_bytes(flight.settings))
    return flight


def _make_room(out: Path, frames: int) -> None:
    """Only a simulated flight is ever replaced: a real one cannot be made again."""
    out.mkdir(parents=True, exist_ok=True)
    if (out / "truth.csv").exists():
        if (out / "frames").exists():
            shutil.rmtree(out / "frames")
        for name in CONTENTS[1:]:
            (out / name).unlink(missing_ok=True)
    elif any((out / name).exists() for name in (*CONTENTS, "frames")):
        raise InputError(out, "it holds a flight that was not simulated", "choose another place")
    if shutil.disk_usage(out).free < frames * FRAME_BYTES:
        raise InputError(out, f"the disk has no room for {frames} frames", "choose another place, or a smaller block")
    (out / "frames").mkdir()


def _tlog(flight: SimulatedFlight) -> bytes:
    samples = sorted(flight.samples(), key=lambda sample: sample.time_s)
    scenario = flight.scenario
    return b"".join(tlog_records(samples, samples[0].time_s, scenario.telemetry_delay_s, scenario.flight_seed))


def _write_shot(folder: Path, frame: Frame) -> None:
    _write_cube(folder / frame.name, frame.cube)
    if frame.pan is not None:
        (folder / f"{frame.name}.jpg").write_bytes(frame.pan)
    if frame.clock == "local":
        # The pan-sharpened cube itself is left out, as crews do: it is 278 MB a shot.
        moment = datetime.fromtimestamp(round(frame.time_s, 2), UTC)
        clock = f"{int(f'{moment:%I}')}:{moment:%M:%S}.{moment.microsecond // 10_000:02d} {'AP'[moment.hour >= 12]}"
        stamp = f" Date: {moment:%m/%d/%Y}, \n Time: {clock}, \n Comment: "
        wavelengths = [0.0, *frame.cube.wavelengths_nm]
        (folder / f"{frame.name}_highres.hdr").write_bytes(_header(stamp, 1000, wavelengths, "um", reflectance=True))


def _write_cube(stem: Path, cube: Cube) -> None:
    stem.with_suffix(".cue").write_bytes(cube.values.astype("<u2", copy=False).tobytes())
    size, micrometres = cube.values.shape[1], (cube.wavelengths_nm / 1000).tolist()
    header = _header(" Date: \n Time: ", size, micrometres, "µm", reflectance=cube.reflectance_scale is not None)
    stem.with_suffix(".hdr").write_bytes(header)


def _header(description: str, size: int, wavelengths: list[float], units: str, *, reflectance: bool) -> bytes:
    """With Cubert's habits, which is why the project's own ENVI writer is not used: the readers must cope."""
    listed = "\t,".join(f"{wavelength:g}" for wavelength in wavelengths)
    titles = f"z plot titles = {{wavelength [{units}]!N, reflectance [%*100]}}\n" if reflectance else ""
    return (
        f"ENVI\ndescription = {{\n{description}}}\n\nsamples ={size}\nlines   ={size}\nbands   ={len(wavelengths)}\n"
        f"header offset = 0\nfile type = ENVI Standard\ndata type = 12\ninterleave = bsq\n{titles}byte order = 0\n"
        f"Wavelength = {{{listed}}}\nwavelength units = {units}\n"
    ).encode()
