"""Where the aircraft goes, and how its instruments err."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from edge.arrays import Floats
from edge.errors import InputError
from sim.orchard import Orchard, bearing_axes
from sim.scenario import Scenario

STEP_S = 0.1
EAST, NORTH, UP, ROLL, PITCH, YAW = range(6)
"""A track is a (steps, 6) array of these, in metres and radians, one row every STEP_S. Yaw never wraps."""

CLIMB_M_S = 3.0
RUN_OUT_M = 4.0
"""How far a lane runs past its last tree."""
LANDED_S = 10.0
LEAST_CLEARANCE_M = 10.0
GRAVITY_M_S2 = 9.81
DRIFT_TIME_S = 60.0
"""How long a GNSS error takes to forget itself."""
RTK_DRIFT_M = 0.014


def footprint_m(scenario: Scenario) -> float:
    return 2 * scenario.height_m * math.tan(math.radians(scenario.fov_deg / 2))


def wander(random: np.random.Generator, steps: int, columns: int, time_s: float) -> Floats:
    """(steps, columns) smooth noise of unit spread, which forgets itself in about `time_s`."""
    keep = math.exp(-STEP_S / time_s)
    kicks = random.standard_normal((steps, columns))
    kicks[1:] *= math.sqrt(1 - keep**2)
    return np.asarray(gaussian_filter1d(lfilter([1], [1, -keep], kicks, axis=0), 0.3 / STEP_S, axis=0))


def survey_track(scenario: Scenario, orchard: Orchard, random: np.random.Generator) -> Floats:
    """Wait, climb, fly the lanes level, descend and wait. UP is above take-off."""
    ends, headings = _lanes(scenario, orchard)
    clearance_m = scenario.height_m - np.max((ends - ends[0]) @ orchard.gradient) - scenario.crown_m
    if clearance_m < LEAST_CLEARANCE_M:
        raise InputError("height_m", "the lanes would meet the trees", "fly higher, or lessen the slope or the block")
    landing_m = (ends[-1] - ends[0]) @ orchard.gradient
    places = np.r_[ends[[0, 0]], ends, ends[[-1, -1]]]
    heights = np.r_[0, 0, np.full(len(ends), scenario.height_m), landing_m, landing_m]
    legs_s = np.linalg.norm(np.diff(places, axis=0), axis=1) / scenario.speed_m_s + np.abs(np.diff(heights)) / CLIMB_M_S
    legs_s[[0, -1]] = scenario.log_lead_s, LANDED_S
    reached_s = np.r_[0, np.cumsum(legs_s)]
    times = np.arange(0, reached_s[-1], STEP_S)
    track = np.zeros((times.size, 6))
    for column, values in (
        (EAST, places[:, 0]),
        (NORTH, places[:, 1]),
        (UP, heights),
        (YAW, np.pad(headings, 2, "edge")),
    ):
        track[:, column] = gaussian_filter1d(np.interp(times, reached_s, values), 0.7 / STEP_S, mode="nearest")
    airborne = np.clip(np.minimum(times - reached_s[1], reached_s[-2] - times) / 2, 0, 1)
    buffeting = wander(random, times.size, 6, 3.0) * [0.1, 0.1, 0.12, *np.radians([2, 2, 1.5])]
    track[:, [ROLL, PITCH]] = _lean(track)
    return np.asarray(track + airborne[:, None] * buffeting)


def instrument_errors(scenario: Scenario, track: Floats, random: np.random.Generator) -> Floats:
    """(steps, 6) what telemetry adds to the truth."""
    errors, drift = np.zeros_like(track), wander(random, len(track), 3, DRIFT_TIME_S)
    if scenario.rtk:
        errors[:, :UP] = RTK_DRIFT_M * drift[:, :UP]
    else:
        errors[:, :UP] = scenario.gnss_drift_m * drift[:, :UP] + scenario.gnss_bias_m
    errors[:, UP] = scenario.height_error_m * (1 + 0.15 * drift[:, UP]) * track[:, UP] / scenario.height_m
    errors[:, YAW] = math.radians(scenario.compass_error_deg)
    return errors


def stated_accuracy_m(scenario: Scenario) -> float:
    """What an honest receiver would say of its error on the ground."""
    if scenario.rtk:
        return math.hypot(RTK_DRIFT_M, RTK_DRIFT_M)
    return max(0.02, math.hypot(scenario.gnss_drift_m, scenario.gnss_drift_m, *scenario.gnss_bias_m))


def _lanes(scenario: Scenario, orchard: Orchard) -> tuple[Floats, Floats]:
    """(2 × lanes, 2) each lane's start and end, to and fro, and the heading at each."""
    heading_deg = scenario.row_heading_deg + scenario.lane_turn_deg
    axes, width_m = bearing_axes(heading_deg), footprint_m(scenario)
    along, across = axes @ orchard.place_m.T
    first, last = across.min() + np.ptp(across) * np.array(scenario.part)
    count = 1 + math.ceil(abs(last - first) / (width_m * (1 - scenario.side_overlap)))
    ends = []
    for lane, offset in enumerate(np.linspace(first, last, count)):
        aside = np.abs(across - offset)
        seen = along[aside <= max(width_m / 2, aside.min())]
        ends += [(seen.min() - RUN_OUT_M, offset), (seen.max() + RUN_OUT_M, offset)][:: (-1) ** lane]
    return np.array(ends) @ axes, np.radians(heading_deg + 180 * (np.arange(2 * count) // 2 % 2))


def _lean(track: Floats) -> Floats:
    """(steps, 2) the roll and pitch that give the track its acceleration and overcome drag."""
    velocity = np.gradient(track[:, :UP], STEP_S, axis=0)
    east, north = (np.gradient(velocity, STEP_S, axis=0) + 0.25 * velocity).T / GRAVITY_M_S2
    sin, cos = np.sin(track[:, YAW]), np.cos(track[:, YAW])
    return np.asarray(np.arctan(np.column_stack([east * cos - north * sin, -(east * sin + north * cos)])))
