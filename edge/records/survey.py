"""What a survey finds."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct, field

from edge.arrays import Floats, Image

Status = Literal["suspect", "healthy", "unsure", "missing", "retracted"]
Corner = Literal["southwest", "southeast", "northwest", "northeast"]
Numbering = Literal["provisional", "final"]


class Tree(Struct, frozen=True, kw_only=True):
    """A tree's whole state. A later record with the same id replaces it."""

    id: int
    lat: float
    lon: float
    status: Status
    row: int | None = None
    tree: int | None = None
    numbering: Numbering = "provisional"
    probability: float | None = None
    affected_fraction: float | None = None
    crown_m2: float = 0.0
    views: int = 0
    error_m: float = 0.0
    """The radius that holds the true place 19 times in 20."""
    class_name: str | None = field(name="class", default=None)
    reason: str | None = None
    """Why it is unsure."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """The best look at one tree. A later record for the same tree replaces it."""

    tree_id: int
    wavelengths_nm: Floats
    spectrum: Floats
    """(bands,) reflectance, corrected for light: the crown's mean, or its affected part's on a suspect."""
    patch: Floats
    """(lines, samples, bands) reflectance around the crown, one size for a whole survey; NaN where blank."""
    pixel_m: float
    """The ground size of the patch's pixels."""
    thumbnail_jpeg: bytes


class Footprint(Struct, frozen=True, kw_only=True):
    """Where the aircraft was for one frame that reached the map, and the ground that the frame covers."""

    frame: str
    time_s: float
    lat: float
    lon: float
    height_m: float
    heading_deg: float
    corners: tuple[tuple[float, float], ...]
    """Four (lat, lon) pairs, in order around the frame."""


Update = Tree | Evidence | Footprint


class SelfCalibration(Struct, frozen=True, kw_only=True):
    """What the flight showed of the rig's errors. None means that this flight could not tell."""

    clock_offset_s: float | None = None
    """Add it to a frame's time, after the zone, to get telemetry's time."""
    utc_offset_h: float | None = None
    yaw_deg: float | None = None
    tilt_forward_deg: float | None = None
    tilt_right_deg: float | None = None
    height_error_m: float | None = None
    """Telemetry's height less the measured one, above the ground where the log begins."""
    canopy_height_m: float | None = None
    """Of the crowns' middles above the ground."""
    slope_percent: float | None = None
    pan_offset_px: tuple[float, float] | None = None
    """Where the cube's centre lies in the pan image: right and down from its centre, in thousandths of its width."""


class Summary(Struct, frozen=True, kw_only=True):
    """A survey's state beside its trees. Cheap to ask for after every frame."""

    method: str
    """How trees were judged, in a sentence for the crew."""
    corner: Corner = "southwest"
    """Row 1, tree 1."""
    block: str | None = None
    frames_used: int = 0
    frames_set_aside: dict[str, int] = {}
    """A count for each reason."""
    light: float | None = None
    """The latest frame's light over the survey's clear-sky light."""
    row_spacing_m: float | None = None
    tree_spacing_m: float | None = None
    missed_m2: float | None = None
    """Ground within the block that no frame covered; known once finished."""
    calibration: SelfCalibration = SelfCalibration()
    warnings: tuple[str, ...] = ()
    finished: bool = False


@dataclass(frozen=True, slots=True)
class Mosaic:
    """A north-up picture whose pixels are evenly spaced in latitude and longitude."""

    image: Image
    """(rows, columns, 4) BGRA; transparent where no frame reached."""
    south: float
    west: float
    north: float
    east: float
