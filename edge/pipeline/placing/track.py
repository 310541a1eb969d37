"""What telemetry says of the camera's pose at any moment."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from edge.arrays import Array, Floats
from edge.compiled import compiled
from edge.formats.settings import CameraSettings
from edge.pipeline.columns import Columns, column
from edge.pipeline.ground_grid import Grid
from edge.pipeline.placing.projection import Pose, rotation
from edge.records.telemetry import Attitude, GimbalAttitude, Position, Sample

LONGEST_GAP_S = 2.5
"""Logs at 1 Hz with a sample lost are still usable. Across more, a turn could hide."""

LONGEST_REACH_S = 1.0
"""How far past the last sample a pose is carried on, so that a live frame need not wait for the next."""

RATE_SPAN_S = 0.5
"""Rates are differences over this long: short beside a turn, long beside a sample's jitter."""

UNSTATED_ACCURACY_M = 1.6
"""A consumer receiver under open sky."""

RTK_ACCURACY_M = 0.05


@dataclass(frozen=True, slots=True)
class Reading:
    """Telemetry's account of one moment."""

    pose: Pose
    velocity_m_s: Floats
    """(3,) north, east, down."""
    turn_rad_s: Floats
    """(3,) about the vertical, the image's right and the image's top: yaw, pitch and roll."""
    accuracy_m: float
    """The root mean square error on the ground."""


class _Series(Columns):
    def __init__(self, width: int) -> None:
        self.time_s, self.values = column(), column(width)

    def extend(self, time_s: Floats, values: Floats) -> None:
        """Samples that do not advance the time are dropped."""
        latest = np.maximum.accumulate(np.append(self.time_s[self.count - 1] if self.count else -np.inf, time_s))
        fresh = (time_s > latest[:-1]) & np.isfinite(values).all(axis=1)
        rows = self.add_rows(int(fresh.sum()))
        self.time_s[rows], self.values[rows] = time_s[fresh], values[fresh]

    def at(self, times_s: Floats) -> Floats:
        return _interpolate(self.time_s[: self.count], self.values, times_s)


class Track:
    def __init__(self, camera: CameraSettings) -> None:
        self.grid: Grid | None = None
        """Centred on the first position."""
        self._fixed = camera.mount == "fixed"
        self._mounting = rotation(math.radians(camera.rotation_deg), 0.0, 0.0)
        self._positions, self._airframe, self._gimbal = _Series(4), _Series(6), _Series(6)

    def extend(self, samples: Iterable[Sample]) -> None:
        positions, airframe, gimbal = [], [], []
        for sample in samples:
            if type(sample) is Attitude:
                airframe.append((sample.time_s, sample.yaw_rad, sample.pitch_rad, sample.roll_rad))
            elif type(sample) is Position:
                accuracy_m = sample.accuracy_m or (RTK_ACCURACY_M if sample.rtk else UNSTATED_ACCURACY_M)
                positions.append((sample.time_s, sample.lat, sample.lon, -sample.height_m, accuracy_m))
            elif type(sample) is GimbalAttitude:
                gimbal.append((sample.time_s, *sample.gimbal_to_ned))
        if positions:
            table = np.array(positions)
            self.grid = self.grid or Grid(table[0, 1], table[0, 2])
            table[:, 2], table[:, 1] = self.grid.to_metres(table[:, 1], table[:, 2])
            self._positions.extend(table[:, 0], table[:, 1:])
        if airframe:
            table = np.array(airframe)
            table[:, 2:] *= self._fixed
            self._airframe.extend(table[:, 0], _airframe_axes(table))
        if gimbal:
            table = np.array(gimbal)
            self._gimbal.extend(table[:, 0], _gimbal_axes(*table[:, 1:].T))

    @property
    def span_s(self) -> tuple[float, float] | None:
        """The times of the first and last positions."""
        times_s, count = self._positions.time_s, self._positions.count
        return (times_s[0], times_s[count - 1]) if count else None

    def course(self, times_s: Floats) -> tuple[Floats, Floats]:
        """Positions (n, 4), the last column their accuracy, and rotations (n, 3, 3); NaN where telemetry is silent."""
        axes = self._airframe.at(times_s)
        if self._gimbal.count:
            told = self._gimbal.at(times_s)
            axes = np.where(np.isnan(told), axes, told)
        return self._positions.at(times_s), _rotations(axes, self._mounting)

    def reading(self, time_s: float) -> Reading | None:
        """None in a gap."""
        positions, rotations = self.course(np.array((time_s, time_s - RATE_SPAN_S / 2, time_s + RATE_SPAN_S / 2)))
        if math.isnan(positions[0, 0] + rotations[0, 0, 0]):
            return None
        rates = _rates(positions, rotations)
        return Reading(Pose(positions[0, :3], rotations[0]), rates[:3], rates[3:], abs(float(positions[0, 3])))


# An attitude is kept as the directions of the image's top and of the lens. Unlike angles, these interpolate through
# north and through the nadir.


@compiled
def _airframe_axes(table: Floats) -> Floats:
    axes = np.empty((len(table), 6))
    for i in range(len(table)):
        body_to_ned = rotation(table[i, 1], table[i, 2], table[i, 3])
        for axis in range(3):
            axes[i, axis], axes[i, 3 + axis] = body_to_ned[axis, 0], body_to_ned[axis, 2]
    return axes


def _gimbal_axes(w: Array, x: Array, y: Array, z: Array) -> Floats:
    top = -2 * (x * z + w * y), -2 * (y * z - w * x), x * x + y * y - w * w - z * z
    lens = w * w + x * x - y * y - z * z, 2 * (x * y + w * z), 2 * (x * z - w * y)
    return np.stack((*top, *lens), axis=1)


@compiled
def _interpolate(times_s: Floats, values: Floats, wanted_s: Floats) -> Floats:
    found = np.full((len(wanted_s), values.shape[1]), np.nan)
    for i in range(len(wanted_s) if len(times_s) > 1 else 0):
        time_s = wanted_s[i]
        after = min(max(int(np.searchsorted(times_s, time_s)), 1), len(times_s) - 1)
        before = after - 1
        while before > 0 and time_s - times_s[after] > times_s[after] - times_s[before]:
            before -= 1  # Extrapolate from a base as long as the reach, or the samples' jitter is multiplied.
        if times_s[after] - times_s[before] > LONGEST_GAP_S:
            continue
        if times_s[0] - LONGEST_REACH_S <= time_s <= times_s[-1] + LONGEST_REACH_S:
            share = (time_s - times_s[before]) / (times_s[after] - times_s[before])
            for k in range(values.shape[1]):
                found[i, k] = values[before, k] + share * (values[after, k] - values[before, k])
    return found


@compiled
def _rotations(axes: Floats, mounting: Floats) -> Floats:
    """(n, 3, 3) from interpolated axes, made square again, and turned on the mount."""
    rotations = np.empty((len(axes), 3, 3))
    for i in range(len(axes)):
        top, lens = axes[i, :3], axes[i, 3:]
        lens /= math.sqrt(lens[0] ** 2 + lens[1] ** 2 + lens[2] ** 2)
        along = top[0] * lens[0] + top[1] * lens[1] + top[2] * lens[2]
        for k in range(3):
            top[k] -= along * lens[k]
        top /= math.sqrt(top[0] ** 2 + top[1] ** 2 + top[2] ** 2)
        for k in range(3):
            right = lens[(k + 1) % 3] * top[(k + 2) % 3] - lens[(k + 2) % 3] * top[(k + 1) % 3]
            rotations[i, k, 0] = top[k] * mounting[0, 0] + right * mounting[1, 0]
            rotations[i, k, 1] = top[k] * mounting[0, 1] + right * mounting[1, 1]
            rotations[i, k, 2] = lens[k]
    return rotations


@compiled
def _rates(positions: Floats, rotations: Floats) -> Floats:
    """(6,) velocity and turn from rows 1 and 2, before and after; 0 where one of them lies in a gap."""
    rates = np.zeros(6)
    for k in range(3):
        rates[k] = positions[2, k] - positions[1, k]
        lens_moved = rotations[2, k, 2] - rotations[1, k, 2]
        rates[3] += (rotations[2, k, 0] - rotations[1, k, 0]) * rotations[0, k, 1]
        rates[4] += lens_moved * rotations[0, k, 0]
        rates[5] -= lens_moved * rotations[0, k, 1]
    for k in range(6):
        rates[k] = 0.0 if math.isnan(rates[k]) else rates[k] / RATE_SPAN_S
    return rates
