"""A real log's track, and an orchard to lie beneath it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pyproj import Geod

from edge.arrays import Floats
from edge.errors import InputError
from edge.records.telemetry import Attitude, Position, Sample
from sim.orchard import bearing_axes
from sim.scenario import Scenario
from sim.track import LEAST_CLEARANCE_M, STEP_S, UP, footprint_m

FORWARD_OVERLAP = 0.75
FASTEST_CAMERA_HZ = 5.0
LEAST_POSITIONS_ALOFT = 10
LONGEST_LOG_S = 4 * 3600
WIDEST_TRACK_M = 1500.0


def logged_track(scenario: Scenario, log: Sequence[Sample]) -> tuple[Scenario, float, Floats]:
    """The scenario fitted to the log, the time of the track's first step, and the track as the log reports it."""
    positions = np.array([(s.time_s, s.lat, s.lon, s.height_m) for s in log if isinstance(s, Position)])
    attitudes = np.array([(s.time_s, s.roll_rad, s.pitch_rad, s.yaw_rad) for s in log if isinstance(s, Attitude)])
    if len(positions) < 2 or len(attitudes) < 2 or np.ptp(positions[:, 0]) > LONGEST_LOG_S:
        raise _unfit("it lacks positions or attitudes, or spans over four hours")
    aloft = positions[positions[:, 3] > LEAST_CLEARANCE_M]
    if len(aloft) < LEAST_POSITIONS_ALOFT:
        raise _unfit(f"the aircraft does not stay above {LEAST_CLEARANCE_M:.0f} m")
    height_m = float(np.median(aloft[:, 3]))
    lat, lon = (aloft[:, 1:3].min(0) + aloft[:, 1:3].max(0)) / 2
    centre = (np.full(len(positions), lon), np.full(len(positions), lat))
    bearing_deg, _, distance_m = Geod(ellps="WGS84").inv(*centre, positions[:, 2], positions[:, 1])
    if distance_m.max() > WIDEST_TRACK_M / 2:
        raise _unfit(f"the track is over {WIDEST_TRACK_M:.0f} m across")
    places = distance_m * bearing_axes(bearing_deg)[0]
    times = np.arange(positions[0, 0], positions[-1, 0], STEP_S)
    track = np.column_stack(
        [np.interp(times, positions[:, 0], values) for values in (*places, positions[:, 3])]
        + [np.interp(times, attitudes[:, 0], np.unwrap(angles)) for angles in attitudes.T[1:]]
    )
    scenario = replace(scenario, lat=float(lat), lon=float(lon), height_m=height_m, start_s=float(times[0]))
    return _covering(scenario, track[track[:, UP] > LEAST_CLEARANCE_M]), float(times[0]), track


def _covering(scenario: Scenario, aloft: Floats) -> Scenario:
    """Enough trees to lie under the whole track, and frames often enough to overlap at its speed."""
    along_m, across_m = 2 * np.abs(aloft[:, :UP] @ bearing_axes(scenario.row_heading_deg).T).max(0)
    speed_m_s = float(np.percentile(np.linalg.norm(np.diff(aloft[:, :UP], axis=0), axis=1), 90)) / STEP_S
    needed_hz = speed_m_s / (footprint_m(scenario) * (1 - FORWARD_OVERLAP))
    return replace(
        scenario,
        rows=math.ceil((across_m + footprint_m(scenario)) / scenario.row_spacing_m),
        trees_per_row=math.ceil((along_m + footprint_m(scenario)) / scenario.tree_spacing_m),
        frames_per_s=max(scenario.frames_per_s, min(needed_hz, FASTEST_CAMERA_HZ)),
    )


def _unfit(cause: str) -> InputError:
    return InputError("--telemetry", cause, "give the log of one low survey flight")
