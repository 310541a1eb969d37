"""Telemetry as the MAVLink that ArduPilot, or either of the bridges for a DJI aircraft, really sends."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from edge.formats.tlog import stamp
from edge.records.telemetry import Attitude, GimbalAttitude, Position, Sample

Dialect = Literal["ardupilot", "rosettadrone", "dji2mav"]

UPTIME_S = 95.0
"""How long the autopilot has been on when the log begins."""
TAKE_OFF_ABOVE_SEA_M = 60.0
METRES_PER_DEGREE = 111_200.0
"""Close enough for a velocity."""
DJI2MAV_HZ, DJI2MAV_COMPONENT = 50, 200
LONGEST_BRIDGED_GAP_S = 2.0
INT32_MAX = 2**31 - 1


class Autopilot:
    def __init__(self, dialect: Dialect, start_s: float) -> None:
        self._dialect = dialect
        self._link = mavlink.MAVLink(None, srcSystem=1)
        self._booted_s = start_s - UPTIME_S
        self._next_heartbeat_s = start_s
        self._last: Position | None = None
        self._yaw_rad = 0.0

    def reboot(self, time_s: float) -> None:
        self._booted_s, self._link.seq = time_s, 0

    def packets(self, sample: Sample) -> list[bytes]:
        """What it sends at this sample's time. Samples come in time order."""
        boot_ms = 0 if self._dialect == "rosettadrone" else round(1000 * (sample.time_s - self._booted_s))
        messages = []
        if sample.time_s >= self._next_heartbeat_s:
            self._next_heartbeat_s = sample.time_s + 0.999
            messages += self._each_second(sample.time_s, boot_ms)
        match sample:
            case Position():
                messages += self._position(sample, boot_ms)
            case Attitude():
                self._yaw_rad = sample.yaw_rad
                angles = (sample.roll_rad, sample.pitch_rad, sample.yaw_rad)
                messages.append(self._link.attitude_encode(boot_ms, *angles, 0, 0, 0))
            case GimbalAttitude() if self._dialect == "ardupilot":
                flags = mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME
                encode = self._link.gimbal_device_attitude_status_encode
                messages.append(encode(0, 0, boot_ms, flags, sample.gimbal_to_ned, 0, 0, 0, 0))
        return [self._pack(message) for message in messages]

    def _each_second(self, time_s: float, boot_ms: int) -> list[Any]:
        maker = mavlink.MAV_AUTOPILOT_GENERIC if self._dialect == "dji2mav" else mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
        heartbeat = self._link.heartbeat_encode(mavlink.MAV_TYPE_HEXAROTOR, maker, 0, 0, mavlink.MAV_STATE_ACTIVE)
        if self._dialect != "ardupilot":
            return [heartbeat]
        return [heartbeat, self._link.system_time_encode(round(1e6 * time_s), boot_ms)]

    def _position(self, now: Position, boot_ms: int) -> list[Any]:
        place = (round(1e7 * now.lat), round(1e7 * now.lon))
        velocity = _velocity_cm_s(self._last or now, now)
        self._last = now
        if self._dialect == "dji2mav":
            height = min(round(1e7 * now.height_m), INT32_MAX)
            return [self._link.global_position_int_encode(boot_ms, *place, height, height, *velocity, 0)]
        height_mm = round(1000 * now.height_m)
        altitude_mm = height_mm + (round(1000 * TAKE_OFF_ABOVE_SEA_M) if self._dialect == "ardupilot" else 0)
        heading = round(100 * math.degrees(self._yaw_rad)) % 36000
        fix, accuracy_mm = mavlink.GPS_FIX_TYPE_3D_FIX, 0
        if self._dialect == "ardupilot":
            fix, accuracy_mm = mavlink.GPS_FIX_TYPE_RTK_FIXED if now.rtk else fix, round(1000 * (now.accuracy_m or 0))
        speed = round(math.hypot(*velocity[:2]))
        return [
            self._link.gps_raw_int_encode(
                1000 * boot_ms, fix, *place, altitude_mm, 90, 130, speed, 65535, 15, 0, accuracy_mm
            ),
            self._link.global_position_int_encode(boot_ms, *place, altitude_mm, height_mm, *velocity, heading),
        ]

    def _pack(self, message: Any) -> bytes:
        bridge = self._dialect == "dji2mav"
        self._link.srcComponent = (0 if message.get_type() == "HEARTBEAT" else DJI2MAV_COMPONENT) if bridge else 1
        packet = bytes(message.pack(self._link, force_mavlink1=bridge))
        self._link.seq = (self._link.seq + 1) % 256
        return packet


def _velocity_cm_s(before: Position, now: Position) -> tuple[int, ...]:
    """North, east and down."""
    east_deg = ((now.lon - before.lon + 180) % 360 - 180) * math.cos(math.radians(now.lat))
    moved_m = (METRES_PER_DEGREE * (now.lat - before.lat), METRES_PER_DEGREE * east_deg, before.height_m - now.height_m)
    return tuple(max(-32767, min(32767, round(100 * m / max(now.time_s - before.time_s, 1e-3)))) for m in moved_m)


def at_dialect_rate(samples: Sequence[Sample], dialect: Dialect) -> list[Sample]:
    """The samples in time order; for dji2mav, filled in to its 50 Hz."""
    if dialect == "dji2mav":
        positions = [(s.time_s, s.lat, s.lon, s.height_m) for s in samples if isinstance(s, Position)]
        attitudes = [(s.time_s, s.roll_rad, s.pitch_rad, s.yaw_rad) for s in samples if isinstance(s, Attitude)]
        samples = [
            *(Position(time_s, lat, lon, height_m) for time_s, lat, lon, height_m in _filled(positions, None)),
            *(Attitude(*row) for row in _filled(attitudes, 2 * math.pi)),
        ]
    return sorted(samples, key=lambda sample: sample.time_s)


def _filled(rows: Sequence[tuple[float, ...]], period: float | None) -> list[list[float]]:
    """Rows of a time and its values, interpolated. Values wrap at `period`, and a gap in the log stays a gap."""
    if not rows:
        return []
    known, *columns = np.array(rows).T
    times = known[0] + np.arange(0, known[-1] - known[0], 1 / DJI2MAV_HZ)
    times = times[times - known[np.searchsorted(known, times, "right") - 1] < LONGEST_BRIDGED_GAP_S]
    values = np.array([np.interp(times, known, np.unwrap(c, period=period) if period else c) for c in columns])
    if period:
        values = (values + period / 2) % period - period / 2
    return list(np.vstack([times, values]).T.tolist())


def tlog_records(samples: Iterable[Sample], start_s: float, mean_delay_s: float, seed: int) -> Iterator[bytes]:
    """ArduPilot's stream as a recorder stamps it: each packet late by a different time, and none overtaking."""
    autopilot, random = Autopilot("ardupilot", start_s), np.random.default_rng([seed, 5])
    arrived_s = 0.0
    for sample in samples:
        arrived_s = max(arrived_s, sample.time_s + mean_delay_s * (0.15 + 0.85 * random.exponential()))
        for packet in autopilot.packets(sample):
            yield stamp(arrived_s)[0] + packet
