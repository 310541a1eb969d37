"""What the aircraft says of itself. Times are Unix seconds on the recorder's clock, with delivery delay taken out."""

from msgspec import Struct


class Position(Struct, frozen=True, gc=False):
    time_s: float
    lat: float
    lon: float
    height_m: float
    """Above take-off."""
    accuracy_m: float | None = None
    """One standard deviation on the ground, where the receiver states it or its kind of fix implies it."""
    rtk: bool = False
    """The receiver has a fixed RTK solution."""


class Attitude(Struct, frozen=True, gc=False):
    """The airframe's, as MAVLink gives it: yaw from north, then pitch (nose up), then roll (right side down)."""

    time_s: float
    roll_rad: float
    pitch_rad: float
    yaw_rad: float


class GimbalAttitude(Struct, frozen=True, gc=False):
    time_s: float
    gimbal_to_ned: tuple[float, float, float, float]
    """Quaternion (w, x, y, z), with yaw from north. The gimbal's x is the lens's axis and its y the image's right."""


Sample = Position | Attitude | GimbalAttitude
