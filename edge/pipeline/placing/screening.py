"""Which frames are not worth placing, and why, in the crew's words."""

import math

from edge.pipeline.placing.track import Reading

TAKE_OFF = "take-off or landing"
TILTED = "tilted"
BLURRED = "blurred"
BLANK = "blank or saturated"
UNMATCHED = "unlike its neighbours"
NO_TELEMETRY = "no telemetry"
REPEATED = "same view as the frame before"
UNTIMED = "before the clock offset was known"

LOWEST_M = 8.0
"""Lower than this a frame holds one tree at most, and rotor wash shakes it."""

CLIMB_M_S = 0.8
"""Faster than this, and steeper than any orchard's slope, is not terrain following."""
STEEPEST_FOLLOWING = 0.6

LOW_SHARE = 0.6
"""Of the survey's height: a pause on the way down."""

MAX_TILT_RAD = math.radians(20)
"""Beyond this a crown's side hides its neighbour, and a degree's error moves it by more than a metre."""


def screen(reading: Reading, canopy_down_m: float, survey_range_m: float | None) -> str | None:
    """The reason to set a frame aside that telemetry alone can give. Heights are above the canopy."""
    north, east, down = reading.velocity_m_s.tolist()
    range_m = canopy_down_m - reading.pose.position_m[2]
    climbing = abs(down) > max(CLIMB_M_S, STEEPEST_FOLLOWING * math.hypot(north, east))
    if climbing or range_m < max(LOWEST_M, LOW_SHARE * (survey_range_m or 0.0)):
        return TAKE_OFF
    return TILTED if reading.pose.tilt_rad > MAX_TILT_RAD else None
