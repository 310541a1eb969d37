"""Go or no-go before take-off, with a remedy for each thing that is wrong."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from edge.drivers.cameras.live import LiveCamera, open_camera
from edge.drivers.clocks import SteadyClock
from edge.drivers.telemetry.live import LiveTelemetry
from edge.drivers.telemetry.status import LEAST_ATTITUDE_HZ, LEAST_POSITION_HZ, TelemetryStatus
from edge.errors import InputError
from edge.formats.settings import Settings
from edge.pipeline.bands import match_bands
from edge.pipeline.patches.scorer import PIXEL_SIZE_FACTOR
from edge.pipeline.placing.projection import span_of
from edge.records.frame import Frame
from edge.service.airborne import ALOFT_M
from edge.service.outfit import Outfit, read_aircraft_model
from edge.service.recorder import free_gb
from edge.service.references import judge_references

LEAST_WAIT_S = 3.0  # Rates take this long to measure.
FRAMES_WANTED = 3
SORTIE_S = 1800.0  # More than a loaded M600's batteries last.
STALE_REFERENCES_H = 3.0  # The sun has moved, and the sensor has warmed.
FIRST_YEAR = 2025  # A computer with no battery for its clock wakes before this.
MAX_CLOCK_ERROR_S = 3600.0
"""Stamps need only agree with each other. The date matters because it names the flight and orders a block's surveys."""


@dataclass(frozen=True, slots=True)
class Finding:
    item: str
    verdict: Literal["go", "note", "no-go"]
    detail: str
    remedy: str | None = None


@dataclass(slots=True)
class _Heard:
    frames: list[Frame] = field(default_factory=list)
    camera_error: InputError | None = None
    telemetry: TelemetryStatus = field(default_factory=TelemetryStatus)


def preflight(settings: Settings, folder: Path, out: Path, wait_s: float) -> list[Finding]:
    """Listens to both devices for up to `wait_s`. Paths in `settings` are relative to `folder`."""
    heard = _listen(settings, folder, wait_s)
    frame = heard.frames[-1] if heard.frames else None
    return [
        _camera(heard, wait_s),
        *_guarded("references", lambda: _references(settings, folder, frame)),
        *_guarded("model", lambda: _model(settings, folder, frame)),
        _fix(heard.telemetry),
        _rates(heard.telemetry),
        _clock(heard.telemetry),
        _disk(settings, out, heard.frames),
    ]


def _listen(settings: Settings, folder: Path, wait_s: float) -> _Heard:
    heard, clock = _Heard(), SteadyClock.from_wall()
    with ExitStack() as stack:
        telemetry = stack.enter_context(closing(LiveTelemetry(settings.aircraft.telemetry, clock)))
        camera: LiveCamera | None = None
        try:
            camera = stack.enter_context(closing(open_camera(settings.camera, folder, clock)))
        except InputError as error:
            heard.camera_error = error
        started_s = clock()
        while (waited_s := clock() - started_s) < wait_s:
            if heard.telemetry.ok and len(heard.frames) >= FRAMES_WANTED and waited_s > LEAST_WAIT_S:
                break
            try:
                if camera is None:
                    time.sleep(0.2)
                elif frame := camera.next_frame(0.2):
                    heard.frames = [*heard.frames[1 - 2 * FRAMES_WANTED :], frame]
            except InputError as error:
                heard.camera_error = error
            heard.telemetry = telemetry.status()
        if camera and camera.fault:
            heard.camera_error = InputError(settings.camera.source, camera.fault, "connect it, or correct `source`")
    return heard


def _guarded(item: str, look: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from look()
    except InputError as error:
        yield Finding(item, "no-go", f"{error.source}: {error.cause}", error.remedy)
    except OSError as error:
        yield Finding(item, "no-go", f"{error.filename}: {str(error.strerror).lower()}", "correct the path")


def _rate_hz(frames: list[Frame]) -> float | None:
    span_s = frames[-1].time_s - frames[0].time_s if frames else 0.0
    return (len(frames) - 1) / span_s if span_s > 0 else None


def _camera(heard: _Heard, wait_s: float) -> Finding:
    if error := heard.camera_error:
        return Finding("camera", "no-go", f"{error.source}: {error.cause}", error.remedy)
    if not heard.frames:
        return Finding("camera", "no-go", f"no shot in {wait_s:g} s", "set it shooting; stop `fly` if that holds it")
    bands, lines, samples = heard.frames[-1].cube.values.shape
    rate = f", {rate_hz:.1f} a second" if (rate_hz := _rate_hz(heard.frames)) else ""
    return Finding("camera", "go", f"{lines}×{samples} with {bands} bands{rate}")


def _references(settings: Settings, folder: Path, frame: Frame | None) -> Iterator[Finding]:
    outfit = Outfit.of(settings, folder, None)
    if not (outfit.references and settings.calibration):
        if frame and (frame.cube.reflectance_scale or settings.camera.reflectance_scale):
            yield Finding("references", "go", "none are needed: the camera gives reflectance")
        else:
            yield Finding("references", "no-go", "there are none", "run `grovewatch calibrate`")
        return
    dark, white = outfit.references
    level = judge_references(dark, white, settings.camera.saturation)
    age_h = (time.time() - (folder / settings.calibration.white).stat().st_mtime) / 3600
    if frame:
        outfit.check(frame.cube)
    if age_h > STALE_REFERENCES_H:
        yield Finding("references", "note", f"they are {age_h:.0f} hours old", "run `grovewatch calibrate` again")
    else:
        yield Finding("references", "go", f"the white reaches {level:.0%} of full scale")
    if frame and frame.cube.exposure_ms and white.exposure_ms:
        yield Finding("exposure", "go", f"{white.exposure_ms:g} ms, as for the references")
    else:
        yield Finding("exposure", "note", "it is not recorded", "see that it is the one that the references had")


def _model(settings: Settings, folder: Path, frame: Frame | None) -> Iterator[Finding]:
    model = read_aircraft_model(settings, folder)
    if model is None:
        yield Finding("model", "go", "none: trees will be compared with the rest of the block")
    elif frame is None:
        yield Finding("model", "note", "its bands cannot be checked without a shot", "mend the camera first")
    else:
        bands = match_bands(model.card.wavelengths_nm, frame.cube.wavelengths_nm, "the camera")
        yield Finding("model", "go", f"the camera has its {len(bands)} bands")
        if model.card.patch and model.card.patch.pixel_m:
            yield _height(model.card.patch.pixel_m * frame.cube.values.shape[2] / span_of(settings.camera.fov_deg))


def _height(trained_m: float) -> Finding:
    """A patch model refuses pixels of another size than it was trained on, which would show only aloft."""
    detail = f"the model's pixels are this camera's from {trained_m:.3g} m"
    low_m, high_m = trained_m / PIXEL_SIZE_FACTOR, trained_m * PIXEL_SIZE_FACTOR
    if high_m < ALOFT_M:
        return Finding("height", "no-go", detail, "train it on patches from a flight, or fly without it")
    return Finding("height", "note", detail, f"fly {low_m:.0f} to {high_m:.0f} m above the canopy")


def _fix(status: TelemetryStatus) -> Finding:
    if not status.heard:
        remedy = "connect the autopilot or correct `telemetry`; stop `fly` if that holds the port"
        return Finding("fix", "no-go", status.error or "no vehicle is heard", remedy)
    if status.crowded:
        return Finding("fix", "no-go", "two aircraft are heard", "add ours to the `telemetry` address, like ?system=1")
    if not status.fix or status.frozen:
        detail = "the position is frozen" if status.frozen else "the receiver has none"
        return Finding("fix", "no-go", detail, "wait under open sky, with the antenna clear")
    accuracy = (
        "RTK" if status.rtk else f"good to {status.accuracy_m:.1f} m" if status.accuracy_m else "accuracy unknown"
    )
    return Finding("fix", "go", accuracy)


def _rates(status: TelemetryStatus) -> Finding:
    detail = f"{status.position_hz:.1f} positions and {status.attitude_hz:.1f} attitudes a second"
    if status.position_hz < LEAST_POSITION_HZ or status.attitude_hz < LEAST_ATTITUDE_HZ:
        return Finding("rates", "no-go", detail, "raise the port's stream rates, or its baud rate, on the autopilot")
    return Finding("rates", "go", detail)


def _clock(status: TelemetryStatus) -> Finding:
    now, error_s = datetime.now(UTC), status.utc_offset_s
    if now.year < FIRST_YEAR or abs(error_s or 0) > MAX_CLOCK_ERROR_S:
        against = f", {abs(error_s) / 3600:.1f} hours from the autopilot's" if error_s else ""
        return Finding("clock", "no-go", f"it says {now:%Y-%m-%d %H:%M} UTC{against}", "set it with `timedatectl`")
    against = "the autopilot sends no time" if error_s is None else f"{abs(error_s):.1f} s from the autopilot's"
    return Finding("clock", "go", f"{now:%Y-%m-%d %H:%M} UTC; {against}")


def _disk(settings: Settings, out: Path, frames: list[Frame]) -> Finding:
    existing = next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())
    frame_bytes = frames[-1].cube.values.nbytes + len(frames[-1].pan or b"") if frames else 0
    sortie_gb = frame_bytes * (_rate_hz(frames) or settings.camera.frames_per_s) * SORTIE_S / 1e9
    needed_gb, left_gb = sortie_gb + settings.aircraft.min_free_gb, free_gb(existing)
    detail = f"{left_gb:.1f} GB free in {existing}; a half-hour flight needs {needed_gb:.1f}"
    if left_gb < needed_gb:
        return Finding("disk", "no-go", detail, "copy earlier flights off it, then delete them")
    return Finding("disk", "go", detail)
