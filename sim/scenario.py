"""Every switch of the simulator. The defaults are an exact flight; FIELD turns on the errors of a real one."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from edge.errors import InputError

Seed = Annotated[int, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Bearing = Annotated[float, Meta(ge=-360, le=360)]
Spacing = Annotated[float, Meta(ge=1, le=20)]
Error = Annotated[float, Meta(ge=-50, le=50)]
Spread = Annotated[float, Meta(ge=0, le=10)]

MONTH_S = 30 * 86400


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """Bearings are clockwise from north. An error is what the instrument says, less the truth."""

    orchard_seed: Seed = 0
    flight_seed: Seed = 0

    # The orchard
    lat: Annotated[float, Meta(ge=-80, le=80)] = 24.8
    lon: Annotated[float, Meta(ge=-180, le=180)] = 113.6
    rows: Annotated[int, Meta(ge=1, le=300)] = 7
    trees_per_row: Annotated[int, Meta(ge=1, le=1000)] = 18
    row_spacing_m: Spacing = 4.0
    tree_spacing_m: Spacing = 2.8
    row_heading_deg: Bearing = 65.0
    crown_m: Annotated[float, Meta(ge=0.5, le=8)] = 1.8
    """The mean width. Crowns touch as it nears the tree spacing."""
    planting_error_m: Spread = 0.08
    gap_share: Annotated[float, Meta(ge=0, le=0.5)] = 0.0
    stray_trees: Annotated[int, Meta(ge=0, le=100)] = 0
    weed_cover: Share = 0.0
    diseased_share: Share = 0.14
    """Raising it keeps the trees that were diseased already."""
    slope_percent: Annotated[float, Meta(ge=0, le=50)] = 0.0
    uphill_deg: Bearing = 20.0

    # The light
    sun_elevation_deg: Annotated[float, Meta(ge=20, le=90)] = 60.0
    sun_azimuth_deg: Bearing = 165.0
    shadows: bool = True
    cloud_depth: Share = 0.0
    """The share of direct sunlight that a passing cloud takes."""
    light_drift: Annotated[float, Meta(ge=-0.8, le=0.8)] = 0.0
    """The change in light from the white reference to the last frame."""

    # The flight
    start_s: Annotated[float, Meta(ge=1e9, le=4e9)] = 1_793_505_600.0
    """Unix time at take-off: noon on 1 November 2026 in the default orchard."""
    height_m: Annotated[float, Meta(ge=15, le=150)] = 50.0
    speed_m_s: Annotated[float, Meta(ge=0.5, le=15)] = 2.0
    frames_per_s: Annotated[float, Meta(ge=0.1, le=20)] = 0.5
    side_overlap: Annotated[float, Meta(ge=-1, le=0.9)] = 0.55
    """Below 0 it leaves strips unseen."""
    lane_turn_deg: Bearing = 0.0
    """From the rows' heading to the lanes'."""
    part: tuple[Share, Share] = (0.0, 1.0)
    """From where to where across the block this sortie flies."""

    # The camera
    fov_deg: Annotated[float, Meta(ge=5, le=60)] = 20.0
    mount: Literal["gimbal", "fixed"] = "gimbal"
    rotation_deg: Bearing = 0.0
    tilt_deg: tuple[Error, Error] = (0.0, 0.0)
    """How far the lens always looks forward and to the right."""
    tilt_wander_deg: Spread = 0.0
    pan: bool = True
    pan_offset_px: tuple[Error, Error] = (0.0, 0.0)
    """Where the cube's centre lies in the pan image: right and down from its centre."""
    export: bool = False
    """Reflectance as Cubert's software exports it: local times in `_highres.hdr`, no references, no frames.csv."""
    utc_offset_h: Annotated[float, Meta(ge=-12, le=14)] = 8.0
    clock_error_s: Annotated[float, Meta(ge=-1e6, le=1e6)] = 0.0
    blurred_share: Share = 0.0
    tilted_share: Share = 0.0

    # The telemetry
    gnss_bias_m: tuple[Error, Error] = (0.0, 0.0)
    """East and north."""
    gnss_drift_m: Spread = 0.0
    """One standard deviation on each axis."""
    rtk: bool = False
    """A fixed RTK solution, which overrides the bias and the drift."""
    compass_error_deg: Error = 0.0
    height_error_m: Error = 0.0
    """At survey height; it is 0 on the ground."""
    telemetry_delay_s: Spread = 0.0
    """The mean. Single messages take several times as long."""
    log_lead_s: Annotated[float, Meta(ge=1, le=3600)] = 10.0
    """How long before take-off the log begins."""


EXACT = Scenario(rtk=True)
FIELD = Scenario(
    tree_spacing_m=2.0,
    gap_share=0.03,
    weed_cover=0.25,
    cloud_depth=0.55,
    light_drift=-0.08,
    tilt_deg=(0.4, -0.3),
    tilt_wander_deg=0.5,
    pan_offset_px=(7.0, -5.0),
    clock_error_s=0.3,
    gnss_drift_m=1.0,
    compass_error_deg=3.0,
    height_error_m=1.5,
    telemetry_delay_s=0.07,
    log_lead_s=30.0,
)
PRESETS = {"exact": EXACT, "field": FIELD}


def seeded(scenario: Scenario, seed: int) -> Scenario:
    """Another orchard and another flight, under the same conditions."""
    return replace(scenario, orchard_seed=seed, flight_seed=seed)


def month_later(scenario: Scenario) -> Scenario:
    """The same orchard flown again, after the disease has spread to one more tree in twenty."""
    return replace(
        scenario,
        flight_seed=scenario.flight_seed + 1,
        start_s=scenario.start_s + MONTH_S,
        diseased_share=min(1.0, scenario.diseased_share + 0.05),
    )


def with_switches(scenario: Scenario, switches: Sequence[str]) -> Scenario:
    """Apply switches as typed on the command line, such as `rows=12` or `tilt_deg=1,-0.5`."""
    values = asdict(scenario)
    for switch in switches:
        name, _, value = (part.strip().lower() for part in switch.partition("="))
        if name not in values:
            raise InputError(f"--set {switch}", "there is no such switch", f"choose from {', '.join(values)}")
        values[name] = [part.strip() for part in value.split(",")] if isinstance(values[name], tuple) else value
    try:
        return msgspec.convert(values, Scenario, strict=False)
    except msgspec.ValidationError as error:
        raise InputError("--set", str(error), "docs/simulator.md lists the switches") from error
