"""A survey of a whole block, for this camera."""

import cmath
import math
from pathlib import Path

import numpy as np
from msgspec import Struct

from edge.arrays import Array
from edge.errors import InputError
from edge.formats.files import write_atomically
from edge.formats.mission import Place, Sortie, plan_bytes
from edge.formats.outline import read_outline
from edge.formats.settings import CameraSettings
from edge.pipeline.ground_grid import Grid
from edge.planning import lanes
from edge.planning.limits import BRISK_M_S, LEAST_STEP_M, Limits
from edge.planning.sorties import Leg, fits_one_battery, split_into_sorties

CANOPY_M = 3.0
"""Overlap is reckoned at the tops of grown citrus, where a frame is narrower than on the ground."""
USUAL_M_S = 2.0
"""As the published method flew."""
FASTEST_M_S = 15.0
"""The most that a DJI mission takes."""
PAN_PIXELS = 1000
"""Across a frame. The aircraft may move one of them during an exposure."""
FRAME_BYTES = 50 * 50 * 138 * 2 + 1000 * 1000
"""A cube and an uncompressed pan image."""
LEAST_OVERLAP, LEAST_SIDE_OVERLAP = 0.55, 0.35
"""With less, frames do not match each other, and the map falls apart."""
MOST_OVERLAP = 0.95
MAX_SPAN_M = 5000.0
LEAST_AREA_M2 = 10.0


class Pattern(Struct, frozen=True, kw_only=True):
    overlap: float = 0.75
    side_overlap: float = 0.6
    speed_m_s: float | None = None
    heading_deg: float | None = None
    """Of the lanes, from north."""

    def __post_init__(self) -> None:
        for option, share, least in (
            ("--overlap", self.overlap, LEAST_OVERLAP),
            ("--side-overlap", self.side_overlap, LEAST_SIDE_OVERLAP),
        ):
            if not least <= share <= MOST_OVERLAP:
                cause = "frames would overlap too little to be matched" if share < least else "it cannot be flown"
                remedy = f"give a percentage from {100 * least:.0f} to {100 * MOST_OVERLAP:.0f}"
                raise InputError(f"{option} {100 * share:g}", cause, remedy)


class BlockPlan(Struct, frozen=True, kw_only=True):
    area_ha: float
    home: Place
    height_m: float
    footprint_m: float
    lanes: int
    lane_spacing_m: float
    heading_deg: float
    speed_m_s: float
    overlap: float
    side_overlap: float
    """Both as flown, at the tops of the trees."""
    frames_per_s: float
    frames: int
    gigabytes: float
    minutes: float
    batteries: int


def plan_block(
    outline: Path, camera: CameraSettings, pattern: Pattern, limits: Limits, home: Place | None = None
) -> tuple[BlockPlan, list[Sortie]]:
    """Without `home`, take-off is at the outline's first corner."""
    degrees = read_outline(outline)
    grid = Grid(*degrees[0])
    east_m, north_m = grid.to_metres(*degrees.T)
    corners = _checked(east_m + 1j * north_m, outline)
    take_off = complex(*grid.to_metres(*home)) if home else 0j
    footprint_m = 2 * (limits.height_m - CANOPY_M) * math.tan(math.radians(camera.fov_deg) / 2)
    most_spacing_m = footprint_m * (1 - pattern.side_overlap)
    if not most_spacing_m >= 2 * LEAST_STEP_M:
        raise InputError("--side-overlap", "the lanes would be too close to fly", "lower it, or fly higher")
    way = lanes.narrowest_way(corners) if pattern.heading_deg is None else _way(pattern.heading_deg)
    ends, spacing_m = lanes.lay_lanes(corners, way, most_spacing_m)
    legs = [Leg(start, end) for start, end in lanes.back_and_forth(ends, take_off)]
    speed_m_s = _speed_m_s(_fastest_m_s(footprint_m, camera, pattern.overlap), legs, take_off, pattern, limits)
    sorties = split_into_sorties(legs, take_off, speed_m_s, grid, limits, outline)
    duration_s = sum(sortie.duration_s for sortie in sorties)
    frames = math.ceil(duration_s * camera.frames_per_s)  # The camera runs from take-off to landing.
    return BlockPlan(
        area_ha=round(lanes.area_m2(corners) / 1e4, 3),
        home=sorties[0].home,
        height_m=limits.height_m,
        footprint_m=round(footprint_m, 2),
        lanes=len(legs),
        lane_spacing_m=round(spacing_m, 2),
        heading_deg=round(90 - math.degrees(cmath.phase(way))) % 180,
        speed_m_s=speed_m_s,
        overlap=round(1 - speed_m_s / camera.frames_per_s / footprint_m, 3),
        side_overlap=round(1 - spacing_m / footprint_m, 3),
        frames_per_s=camera.frames_per_s,
        frames=frames,
        gigabytes=round(frames * FRAME_BYTES / 1e9, 2),
        minutes=round(duration_s / 60, 1),
        batteries=len(sorties),
    ), sorties


def write_sorties(folder: Path, sorties: list[Sortie]) -> list[Path]:
    """Any sorties left from a longer plan are removed, lest one be flown."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"sortie-{number:02}.plan" for number in range(1, len(sorties) + 1)]
    for path, sortie in zip(paths, sorties, strict=True):
        write_atomically(path, plan_bytes(sortie))
    for path in set(folder.glob("sortie-*.plan")) - set(paths):
        if path.stem.removeprefix("sortie-").isdigit():
            path.unlink()
    return paths


def _way(heading_deg: float) -> complex:
    if not math.isfinite(heading_deg):
        raise InputError("--heading", "it is not a number", "give degrees from north")
    return cmath.rect(1, math.radians(90 - heading_deg))


def _checked(corners: Array, source: Path) -> Array:
    if not np.abs(corners).max() <= MAX_SPAN_M:
        raise InputError(source, f"it spans over {MAX_SPAN_M / 1000:g} km", "look for a mistyped corner, or split it")
    if lanes.crosses_itself(corners):
        raise InputError(source, "its outline crosses itself", "list the corners in order, going round the block")
    if lanes.area_m2(corners) < LEAST_AREA_M2:
        raise InputError(source, "its outline encloses no ground", "give the corners of the block")
    return corners


def _speed_m_s(most_m_s: float, legs: list[Leg], home: complex, pattern: Pattern, limits: Limits) -> float:
    """Slow flight gives each tree more views, but is not worth a second battery."""
    speed_m_s = pattern.speed_m_s
    if speed_m_s is None:
        is_small = fits_one_battery(legs, home, USUAL_M_S, limits)
        speed_m_s = min(USUAL_M_S if is_small else BRISK_M_S, most_m_s)
    if not 0 < speed_m_s <= most_m_s:
        cause = f"frames stay sharp and overlap by {pattern.overlap:.0%} only above 0 and up to {most_m_s:g} m/s"
        raise InputError(f"speed {speed_m_s:g} m/s", cause, "change --speed, --overlap, --height or the frame rate")
    return speed_m_s


def _fastest_m_s(footprint_m: float, camera: CameraSettings, overlap: float) -> float:
    by_overlap = footprint_m * (1 - overlap) * camera.frames_per_s
    by_blur = footprint_m / PAN_PIXELS / (camera.exposure_ms / 1000)
    return math.floor(min(by_overlap, by_blur, FASTEST_M_S) * 10) / 10
