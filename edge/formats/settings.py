"""The aircraft's settings, which are also a flight folder's `flight.toml`. Unknown keys are refused."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from edge.errors import InputError
from edge.records.survey import Corner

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
    row_spacing_m: Positive | None = None
    """Both are hints; unset, they are learned from the flight."""


class Settings(Section, frozen=True, kw_only=True):
    camera: CameraSettings = CameraSettings()
    calibration: CalibrationSettings | None = None
    block: BlockSettings = BlockSettings()


def read_settings(path: Path) -> Settings:
    try:
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Settings)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(path, str(error), "docs/settings.md lists every setting") from error
