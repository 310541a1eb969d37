"""What the camera gives."""

from dataclasses import dataclass
from typing import Literal

from edge.arrays import Array, Floats

Clock = Literal["telemetry", "utc", "local"]
"""What stamped a frame: the clock that stamps telemetry, or the camera's own, with or without a known time zone."""


@dataclass(frozen=True, slots=True)
class Cube:
    """A hyperspectral image, bands first, so that reading two bands touches two planes."""

    values: Array
    """(bands, lines, samples), C order, native byte order, in the source's own type. May be a read-only file map."""
    wavelengths_nm: Floats
    """(bands,)"""
    reflectance_scale: float | None = None
    """The value that stands for a reflectance of 1, or None for raw counts."""
    exposure_ms: float | None = None
    source: str = "cube"
    """Where it came from, for error messages."""


@dataclass(frozen=True, slots=True)
class Frame:
    """One shot."""

    name: str
    time_s: float
    """Unix seconds. A local time is read as if it were UTC; the pipeline finds the zone."""
    clock: Clock
    cube: Cube
    pan: bytes | None = None
    """The pan image as the camera saved it (JPEG, TIFF or PNG). Most are recorded and never need decoding."""
