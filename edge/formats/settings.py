"""The aircraft's settings, which are also a flight folder's `flight.toml`. Unknown keys are refused."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from edge.errors import InputError
from edge.records.survey import Corner

VERSION = 1
"""Of the settings, and of a flight folder that holds them."""
MAX_BYTES = 64 << 10  # Every setting, with a comment each, takes 2 kB.

_WORDS = (("camera", "mount"), ("block", "corner"))  # Chosen from a list, in any letter case.

Positive = Annotated[float, Meta(gt=0, le=1e9)]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class CameraSettings(Section, frozen=True, kw_only=True):
    fov_deg: Annotated[float, Meta(gt=1, lt=150)] = 20.0
    """Across the image's width."""
    mount: Literal["gimbal", "fixed"] = "gimbal"
    rotation_deg: Annotated[float, Meta(ge=-360, le=360)] = 0.0
    """How far the top of the image is turned from the nose, clockwise as seen from above."""
    saturation: Positive | None = None
    """The raw count at which the sensor clips. Unset, it is inferred from the white reference."""
    reflectance_scale: Positive | None = None
    """The value that stands for a reflectance of 1, for cubes whose headers do not say."""
    clock_offset_s: Annotated[float, Meta(ge=-1e10, le=1e10)] | None = None
    """Roughly what to add to a frame's time to get telemetry's, time zone included. Unset, the flight shows it."""
    source: str = "cuvis"
    """Or "folder:DIR", where Cubert's own software exports."""
    cuvis_file: str | None = None
    """The camera's factory file, *.cu3c."""
    cuvis_settings: str | None = None
    """The folder of the SDK's own settings."""
    exposure_ms: Annotated[float, Meta(gt=0, le=1000)] = 1.0
    frames_per_s: Annotated[float, Meta(gt=0, le=100)] = 1.0
    """Both are set on a cuvis camera; Cubert's own software sets its own."""


class CalibrationSettings(Section, frozen=True, kw_only=True):
    dark: str
    white: str
    """Both are paths, relative to the settings file."""
    panel_reflectance: Annotated[float, Meta(gt=0, le=1)] = 0.99


class BlockSettings(Section, frozen=True, kw_only=True):
    name: str | None = None
    corner: Corner = "southwest"
    """Where row 1, tree 1 stands."""
    tree_spacing_m: Positive | None = None
    """A hint; unset, it is learned from the flight."""


class AircraftSettings(Section, frozen=True, kw_only=True):
    """What `fly` needs beside the camera, so that its service unit is the same on every aircraft."""

    telemetry: str = "/dev/grovewatch-autopilot"
    model: str | None = None
    publish: str | None = None
    keys: str | None = None
    min_free_gb: Annotated[float, Meta(ge=0, le=1e9)] = 1.0
    """With less left, cubes are no longer recorded, so that the journal and the map always have room."""


class Settings(Section, frozen=True, kw_only=True):
    version: Annotated[int, Meta(ge=1)] = 1
    camera: CameraSettings = CameraSettings()
    calibration: CalibrationSettings | None = None
    block: BlockSettings = BlockSettings()
    aircraft: AircraftSettings = AircraftSettings()


def read_settings(path: Path) -> Settings:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, f"it is larger than {MAX_BYTES >> 10} kB", "give the settings file")
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if isinstance(version := fields.get("version"), int) and version > VERSION:
            raise InputError(path, f"it is of a newer format, version {version}", "upgrade Grovewatch")
        for section, key in _WORDS:
            match fields.get(section):
                case dict(values) if isinstance(values.get(key), str):
                    values[key] = values[key].lower()
        return msgspec.convert(fields, Settings)
    except (ValueError, RecursionError) as error:
        raise InputError(path, str(error), "docs/settings.md lists every setting") from error


def settings_bytes(settings: Settings) -> bytes:
    """What a recording needs, defaults included, since a later release may change a default."""
    sections = {"camera": settings.camera, "calibration": settings.calibration, "block": settings.block}
    fields = {
        name: {key: value for key, value in msgspec.structs.asdict(section).items() if value is not None}
        for name, section in sections.items()
        if section
    }
    return msgspec.toml.encode({"version": VERSION, **fields})
