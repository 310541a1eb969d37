"""One aircraft's messages, turned into samples."""

import math
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from edge.formats.mavlink.boot_clock import BootClock
from edge.formats.mavlink.frozen import FreezeGuard
from edge.formats.mavlink.home import Home
from edge.formats.mavlink.packets import Source
from edge.records.telemetry import Attitude, GimbalAttitude, Position, Sample

POSITION: int = mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT
ATTITUDE: int = mavlink.MAVLINK_MSG_ID_ATTITUDE
RECEIVER: int = mavlink.MAVLINK_MSG_ID_GPS_RAW_INT
GIMBAL: int = mavlink.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS
SYSTEM_TIME: int = mavlink.MAVLINK_MSG_ID_SYSTEM_TIME

DJI2MAV_COMPONENT = 200
"""The IMU's number, which no autopilot sends positions from.

That bridge scales heights as it does degrees, and gives as boot time DJI's own ticks, which need not be milliseconds.
"""
MAX_HEIGHT_M = 10_000.0
COAST_S = 10.0
"""An autopilot's inertial position stays within metres for about this long after its receiver loses the fix."""
FRESH_S = 5.0
"""How long a receiver's word on its accuracy holds."""
FRESH_YAW_S = 1.0
"""A turning aircraft's heading is no use to the gimbal after this."""
ACCURACY_OF_FIX_M = {mavlink.GPS_FIX_TYPE_RTK_FIXED: 0.05, mavlink.GPS_FIX_TYPE_RTK_FLOAT: 0.5}
YAW_FRAMES = mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME | mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME
SANE_UTC_S = (1.2e9, 4.1e9)
"""2008 to 2099. Real logs hold 0 and the year 2908."""


def is_a_place(lat: float, lon: float, height_m: float) -> bool:
    """Before a fix, a position reads 0, 0."""
    return (lat != 0 or lon != 0) and -90 <= lat <= 90 and -180 <= lon <= 180 and abs(height_m) < MAX_HEIGHT_M


def accuracy_m(fix_type: int, stated_m: float) -> float | None:
    """A stated accuracy of 0, or of the field's largest value, means unknown."""
    return stated_m if 0 < stated_m < 600 else ACCURACY_OF_FIX_M.get(fix_type)


class Vehicle:
    """Each method takes a message's fields in wire order, and appends to `samples` what they show."""

    def __init__(self, source: Source, samples: list[Sample]) -> None:
        self.source = source
        self.clock = BootClock()
        self.guard = FreezeGuard()
        self.without_fix = 0
        self.fix: Position | None = None
        """The last position heard, frozen or not; None if it had no fix."""
        self.satellites: int | None = None
        self.utc_offset_s: float | None = None
        self._samples = samples
        self._home = Home()
        self._is_dji2mav = source[1] == DJI2MAV_COMPONENT
        self._receiver: tuple[float, float | None, bool] = (-math.inf, None, False)  # (arrival_s, accuracy_m, rtk)
        self._had_fix_s = -math.inf
        self._receiver_lost = False
        self._attitude: Attitude | None = None
        self._gimbal: tuple[Source, int] | None = None
        self._gimbal_clock = BootClock()  # A gimbal boots by itself.

    def position(self, arrival_s: float, fields: tuple[Any, ...]) -> None:
        boot_ms, lat, lon, alt, relative_alt, north_cm_s, east_cm_s, _, _ = fields
        time_s = self._time_s(POSITION, boot_ms, arrival_s)
        lat, lon, height_m = lat / 1e7, lon / 1e7, relative_alt / (1e7 if self._is_dji2mav else 1e3)
        heard_s, accuracy, rtk = self._receiver
        fresh = arrival_s - heard_s < FRESH_S
        if (fresh and self._receiver_lost) or not is_a_place(lat, lon, height_m):
            self.without_fix += 1
            self.fix = None
            return
        height_m = self._home.height_m(time_s, alt / 1e3, height_m)
        self.fix = Position(time_s, lat, lon, height_m, accuracy if fresh else None, rtk and fresh)
        self._samples += self.guard.admit(self.fix, math.hypot(north_cm_s, east_cm_s) / 100)

    def attitude(self, arrival_s: float, fields: tuple[Any, ...]) -> None:
        boot_ms, roll_rad, pitch_rad, yaw_rad, _, _, _ = fields
        if math.isfinite(roll_rad + pitch_rad + yaw_rad):
            time_s = self._time_s(ATTITUDE, boot_ms, arrival_s)
            self._attitude = Attitude(time_s, roll_rad, pitch_rad, yaw_rad)
            self._samples.append(self._attitude)

    def receiver(self, arrival_s: float, fields: tuple[Any, ...]) -> None:
        fix_type, satellites, _, h_acc_mm = fields[8:12]
        if fix_type >= mavlink.GPS_FIX_TYPE_2D_FIX:
            self._had_fix_s = arrival_s
        self._receiver_lost = arrival_s - self._had_fix_s > COAST_S
        self._receiver = arrival_s, accuracy_m(fix_type, h_acc_mm / 1000), fix_type == mavlink.GPS_FIX_TYPE_RTK_FIXED
        self.satellites = None if satellites == 255 else satellites

    def system_time(self, arrival_s: float, fields: tuple[Any, ...]) -> None:
        utc_s = fields[0] / 1e6
        self.utc_offset_s = utc_s - arrival_s if SANE_UTC_S[0] < utc_s < SANE_UTC_S[1] else None

    def gimbal(self, arrival_s: float, fields: tuple[Any, ...], source: Source) -> None:
        boot_ms, w, x, y, z, _, _, _, failures, flags, _, _, delta_yaw_rad, _, device = fields
        self._gimbal = self._gimbal or (source, device)
        norm = math.hypot(w, x, y, z)
        if self._gimbal != (source, device) or failures or not 0.9 < norm < 1.1:
            return
        time_s = self._gimbal_clock.time_s(GIMBAL, boot_ms, arrival_s)
        if _yaw_is_from_north(flags):
            turn_rad = 0.0
        elif flags & YAW_FRAMES and delta_yaw_rad and math.isfinite(delta_yaw_rad):  # An absent extension reads as 0.
            turn_rad = delta_yaw_rad
        elif self._attitude and abs(time_s - self._attitude.time_s) < FRESH_YAW_S:
            turn_rad = self._attitude.yaw_rad
        else:
            return
        # The product of quaternions, since looking straight down is where Euler angles fail.
        c, s = math.cos(turn_rad / 2) / norm, math.sin(turn_rad / 2) / norm
        self._samples.append(GimbalAttitude(time_s, (c * w - s * z, c * x - s * y, c * y + s * x, c * z + s * w)))

    def _time_s(self, kind: int, boot_ms: int, arrival_s: float) -> float:
        reboots = self.clock.reboots
        time_s = self.clock.time_s(kind, 0 if self._is_dji2mav else boot_ms, arrival_s)
        if self.clock.reboots != reboots:
            self._home.reboot(time_s)
        return time_s


def _yaw_is_from_north(flags: int) -> bool:
    if flags & YAW_FRAMES:
        return bool(flags & mavlink.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME)
    return bool(flags & mavlink.GIMBAL_DEVICE_FLAGS_YAW_LOCK)
