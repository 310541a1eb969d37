"""What the adjusted map says of itself: how far off it may lie, and what was wrong with the rig."""

import math

import numpy as np

from edge.pipeline.placing.adjustment import Adjustment
from edge.pipeline.placing.clock import ZONE_S
from edge.pipeline.placing.network import DOWN, GIMBAL, LEVEL, RIG_DELAY
from edge.pipeline.placing.track import UNSTATED_ACCURACY_M
from edge.records.survey import SelfCalibration

SIGMAS_95 = math.sqrt(-2 * math.log(0.05))
"""The radius that holds 95% of a round Gaussian, in deviations of one axis."""

CENTRE_M = 0.12
"""A crown's centre from its trunk, as seen from above; it does not average away."""

UNSEEN_TILT_RAD = math.radians(1.0)
"""A fixed tilt moves the whole map until opposite lanes cancel it."""

SLOPE_PATCH_M = 12.0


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


def self_calibration(
    adjustment: Adjustment, offset_s: float, trees: np.ndarray, *, local_time: bool
) -> SelfCalibration:
    """`trees` are their landmarks."""
    frames, (yaw, pitch, roll, delay_s) = adjustment.keyframes, adjustment.rig.tolist()
    zone_s = round(offset_s / ZONE_S) * ZONE_S if local_time else 0.0
    turned = np.ptp(frames.rotation[: frames.count, :2, 0], axis=0).max() > 1
    points_m = adjustment.landmarks.point_m[trees]
    return SelfCalibration(
        clock_offset_s=round(offset_s - zone_s + delay_s, 2),
        utc_offset_h=0.0 - zone_s / 3600 if local_time else None,
        yaw_deg=round((math.degrees(yaw) + 180) % 360 - 180, 1),
        tilt_forward_deg=round(math.degrees(pitch), 2) if turned else None,
        tilt_right_deg=round(-math.degrees(roll), 2) if turned else None,
        height_error_m=round(-float(np.median(points_m[:, DOWN])), 1) if len(trees) else None,
        slope_percent=_slope_percent(points_m),
    )


def _slope_percent(points_m: np.ndarray) -> float | None:
    """Of the plane through the crowns, if they spread far enough both ways to give one."""
    if len(points_m) < 10:
        return None
    centred = points_m - points_m.mean(axis=0)
    gradient, _, _, spreads = np.linalg.lstsq(centred[:, :2], centred[:, DOWN])
    wide = spreads.min() * math.sqrt(12 / len(points_m)) >= SLOPE_PATCH_M
    return round(100 * math.hypot(*gradient), 1) if wide else None
