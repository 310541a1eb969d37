"""Taking the dark and white references on the ground, and judging them."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge.drivers.cameras.live import LiveCamera
from edge.errors import InputError
from edge.formats.envi import write_cube
from edge.formats.files import write_atomically
from edge.formats.settings import CalibrationSettings, Settings
from edge.pipeline.calibration import FULL_SCALES, Calibration
from edge.records.frame import Cube

SHOTS = 8
"""Their mean has a third of one shot's noise."""
NEXT_SHOT_S = 3.0
"""A camera that is triggered by hand need not give them all."""
SENSOR_FULL_SCALE = 4095
"""The S185 is taken to have at least 12 bits, unless `saturation` says otherwise."""
MAX_SATURATED = 0.01  # Of the pixels, in any band.
MIN_WHITE = 0.25  # Of full scale, in the brightest band. Below it, a leaf's red is lost in the noise.
GOOD_WHITE = 0.75
MAX_DARK = 0.25  # Of the white. Dark current is a few percent; more is light.
MIN_EVENNESS = 0.5  # The dimmest twentieth of the view over its median. A lens alone darkens the corners less.

DEFAULT_FILES = CalibrationSettings(dark="dark.hdr", white="white.hdr")


def take_reference(camera: LiveCamera, clock: Callable[[], float], patience_s: float) -> Cube:
    """The mean of the next few shots, saturated wherever any of them is."""
    started_s = clock()
    deadline_s = started_s + patience_s
    cubes: list[Cube] = []
    fault = None
    while len(cubes) < SHOTS and clock() < deadline_s:
        try:
            frame = camera.next_frame(0.2)
        except InputError as error:
            fault = f"{error.source}: {error.cause}"
            continue
        if frame and frame.time_s >= started_s:  # Earlier ones were taken before the crew was ready.
            cubes.append(frame.cube)
            deadline_s = clock() + NEXT_SHOT_S
    if not cubes:
        cause = f"no shot came in {patience_s:g} s" + (f" ({fault})" if (fault := fault or camera.fault) else "")
        raise InputError("camera", cause, "connect it, set it shooting, and stop `fly` if that holds it")
    return _mean(cubes)


def judge_references(dark: Cube, white: Cube, saturation: float | None) -> float:
    """The white's brightest band as a share of full scale. Raises InputError for a pair that would spoil a flight."""
    dark_level, white_level = float(dark.values.mean()), float(white.values.mean())
    if dark_level > white_level:
        raise InputError(white.source, "it is darker than the dark one", "they are swapped: take the dark one first")
    brightest = max(float(white.values.max()), SENSOR_FULL_SCALE)
    full_scale = saturation or next((full for full in FULL_SCALES if brightest <= full), FULL_SCALES[-1])
    if (saturated := float((white.values >= full_scale).any(axis=0).mean())) > MAX_SATURATED:
        raise InputError(white.source, f"{saturated:.0%} of it is saturated", "halve the exposure and take both again")
    level = float(white.values.mean(axis=(1, 2)).max()) / full_scale
    if level < MIN_WHITE:
        remedy = f"uncap the lens, or make the exposure {GOOD_WHITE / max(level, 0.01):.0f} times as long"
        raise InputError(white.source, f"it is dim, at {level:.0%} of full scale", remedy)
    if dark_level > MAX_DARK * white_level:
        cause = f"it is {dark_level / white_level:.0%} as bright as the white one"
        raise InputError(dark.source, cause, "cap the lens so that no light gets in, and take both again")
    dimmest, median = np.percentile(white.values.mean(axis=0) - dark_level, (5, 50))
    if dimmest < MIN_EVENNESS * median:
        raise InputError(white.source, "part of it is dark", "fill the view with the panel, clear of any shadow")
    Calibration.from_references(dark, white, 1.0, saturation)  # Raises if the two do not fit each other.
    return level


def reference_paths(settings: Settings, path: Path) -> tuple[Path, Path]:
    """Where the dark and the white go, for the settings file at `path`."""
    files = settings.calibration or DEFAULT_FILES
    return path.parent / files.dark, path.parent / files.white


def store_references(dark: Cube, white: Cube, settings: Settings, path: Path) -> None:
    """A settings file with no [calibration] gets one at its end; the rest stays as its owner wrote it."""
    for target, cube in zip(reference_paths(settings, path), (dark, white), strict=True):
        target.parent.mkdir(parents=True, exist_ok=True)
        write_cube(target, cube, durable=True)
    if settings.calibration is None:
        section = f'\n[calibration]\ndark = "{DEFAULT_FILES.dark}"\nwhite = "{DEFAULT_FILES.white}"\n'
        write_atomically(path, path.read_bytes() + section.encode())


def _mean(cubes: list[Cube]) -> Cube:
    first = cubes[0]
    if first.reflectance_scale:
        raise InputError(first.source, "it is reflectance already", "export raw counts, or fly without references")
    if any((cube.values.shape, cube.exposure_ms) != (first.values.shape, first.exposure_ms) for cube in cubes):
        raise InputError("camera", "its size or exposure changed between shots", "turn automatic exposure off")
    stack = np.stack([cube.values for cube in cubes])
    mean = stack.mean(axis=0)
    if stack.dtype.kind != "f":
        mean = mean.round()
    clipped = (stack == stack.max()).any(axis=0)  # A mean would hide a pixel that clips in only some of the shots.
    return replace(first, values=np.where(clipped, stack.max(), mean).astype(stack.dtype))
