"""What the adjusted map says of itself: how far off it may lie, and what was wrong with the rig."""

import math

import numpy as np

from edge.arrays import Floats, Ints
from edge.pipeline.placing.adjustment import Adjustment
from edge.pipeline.placing.clock import ZONE_S
from edge.pipeline.placing.network import DOWN, GIMBAL, LEVEL, RIG_DELAY, Landmarks
from edge.pipeline.placing.track import UNSTATED_ACCURACY_M
from edge.records.survey import SelfCalibration

SIGMAS_95 = math.sqrt(-2 * math.log(0.05))
"""The radius that holds 95% of a round Gaussian, in deviations of one axis."""

CENTRE_M = 0.12
"""A crown's centre from its trunk, as seen from above; it does not average away."""

UNSEEN_TILT_RAD = math.radians(1.0)
"""A fixed tilt moves the whole map until opposite lanes cancel it."""

SLOPE_PATCH_M = 12.0
FEW_POINTS = 10
GROUND_QUANTILE = 0.75


def map_doubt_m(adjustment: Adjustment) -> float:
    """One axis's deviation of the whole map. No amount of imagery reveals a GNSS bias, so that stays in full."""
    frames = adjustment.keyframes
    told = np.flatnonzero(frames.accuracy_m[: frames.count])
    stated_m = float(np.median(frames.accuracy_m[told])) if told.size else UNSTATED_ACCURACY_M
    wander = frames.deviation[told, :2] - adjustment.rig[RIG_DELAY] * frames.rates[told, :2]
    gnss_m = max(stated_m / math.sqrt(2), math.sqrt(float(np.mean(wander**2))))
    range_m = float(np.mean(frames.deviation[told, LEVEL] - frames.position_m[told, DOWN]))
    one_way = abs(np.mean(frames.rotation[told, 0, 0] + 1j * frames.rotation[told, 1, 0]))
    swings = 1 + float(np.ptp(frames.time_s[told])) / (2 * GIMBAL.memory_s)
    return math.hypot(
        gnss_m, range_m * GIMBAL.size / math.sqrt(swings), range_m * UNSEEN_TILT_RAD * one_way**2, CENTRE_M
    )


def self_calibration(adjustment: Adjustment, offset_s: float, trees: Ints, *, local_time: bool) -> SelfCalibration:
    """`trees` are their landmarks."""
    frames, (yaw, pitch, roll, delay_s) = adjustment.keyframes, adjustment.rig.tolist()
    zone_s = round(offset_s / ZONE_S) * ZONE_S if local_time else 0.0
    turned = np.ptp(frames.rotation[: frames.count, :2, 0], axis=0).max() > 1
    plane, wide = _canopy_plane(adjustment.landmarks.point_m[trees]) or (None, False)
    canopy_m = None if plane is None else _canopy_height_m(adjustment.landmarks, plane)
    return SelfCalibration(
        clock_offset_s=round(offset_s - zone_s + delay_s, 2),
        utc_offset_h=0.0 - zone_s / 3600 if local_time else None,
        yaw_deg=round((math.degrees(yaw) + 180) % 360 - 180, 1),
        tilt_forward_deg=round(math.degrees(pitch), 2) if turned else None,
        tilt_right_deg=round(-math.degrees(roll), 2) if turned else None,
        height_error_m=None if plane is None or canopy_m is None else round(-float(plane[2]) - canopy_m, 1),
        canopy_height_m=None if canopy_m is None else round(canopy_m, 1),
        slope_percent=round(100 * math.hypot(*plane[:2]), 1) if plane is not None and wide else None,
    )


def _canopy_plane(points_m: Floats) -> tuple[Floats, bool] | None:
    """Down as (a, b, c) · (north, east, 1), and whether the crowns spread far enough both ways to trust its slope."""
    if len(points_m) < FEW_POINTS:
        return None
    middle = points_m.mean(axis=0)
    gradient, _, _, spreads = np.linalg.lstsq(points_m[:, :DOWN] - middle[:DOWN], points_m[:, DOWN] - middle[DOWN])
    wide = bool(spreads.min() * math.sqrt(12 / len(points_m)) >= SLOPE_PATCH_M)
    gradient *= wide
    return np.append(gradient, middle[DOWN] - gradient @ middle[:DOWN]), wide


def _canopy_height_m(marks: Landmarks, plane: Floats) -> float | None:
    """Of the crowns' middles. Tie points are kept where crowns are few, so most of them lie on the ground."""
    ties = marks.point_m[: marks.count][~marks.is_crown[: marks.count] & (marks.ray_count[: marks.count] > 2)]
    if len(ties) < FEW_POINTS:
        return None
    return float(np.quantile(ties[:, DOWN] - ties[:, :DOWN] @ plane[:2] - plane[2], GROUND_QUANTILE))
