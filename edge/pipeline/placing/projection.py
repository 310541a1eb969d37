"""Between the image and the ground.

The camera's axes are an airframe's: x to the top of the image, y to its right, z along the lens. The world's are north,
east and down. A place on either plane is one complex number, forward + i·right or north + i·east, so that turning and
scaling are a multiplication. A *spot* is a place in the image, in image widths from its centre; a *ray* is the same
place in focal lengths.
"""

import math
from typing import NamedTuple

import numpy as np

from edge.arrays import Array, Floats
from edge.compiled import compiled


class Pose(NamedTuple):
    position_m: Floats
    """(3,) north, east, down."""
    camera_to_ned: Floats
    """(3, 3)"""

    @property
    def heading_rad(self) -> float:
        return math.atan2(self.camera_to_ned[1, 0], self.camera_to_ned[0, 0])

    @property
    def tilt_rad(self) -> float:
        """Of the lens from straight down."""
        return math.acos(min(1.0, self.camera_to_ned[2, 2]))


def span_of(fov_deg: float) -> float:
    """The image's width in focal lengths: a spot times this is a ray."""
    return 2 * math.tan(math.radians(fov_deg) / 2)


@compiled
def rotation(yaw_rad: float, pitch_rad: float, roll_rad: float) -> Floats:
    """(3, 3) from a body's axes to the world's."""
    cy, cp, cr = math.cos(yaw_rad), math.cos(pitch_rad), math.cos(roll_rad)
    sy, sp, sr = math.sin(yaw_rad), math.sin(pitch_rad), math.sin(roll_rad)
    return np.array(
        (
            (cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr),
            (sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr),
            (-sp, cp * sr, cp * cr),
        )
    )


@compiled
def drift_of(camera_to_ned: Floats, ray: complex) -> complex:
    """How far north and east a ray travels for each metre that it descends."""
    r = camera_to_ned
    north = r[0, 0] * ray.real + r[0, 1] * ray.imag + r[0, 2]
    east = r[1, 0] * ray.real + r[1, 1] * ray.imag + r[1, 2]
    down = r[2, 0] * ray.real + r[2, 1] * ray.imag + r[2, 2]
    return complex(north / down, east / down)


@compiled
def to_ground(position_m: Floats, camera_to_ned: Floats, rays: Array, down_m: float) -> Array:
    """(n,) where the rays meet the level `down_m`."""
    places = np.empty(len(rays), np.complex128)
    for i in range(len(rays)):
        places[i] = complex(position_m[0], position_m[1]) + drift_of(camera_to_ned, rays[i]) * (down_m - position_m[2])
    return places


@compiled
def centre_of(position_m: Floats, camera_to_ned: Floats, down_m: float) -> complex:
    """Where the middle of the image meets the level `down_m`."""
    return complex(position_m[0], position_m[1]) + drift_of(camera_to_ned, 0j) * float(down_m - position_m[2])


@compiled
def in_camera(position_m: Floats, camera_to_ned: Floats, point_m: Floats) -> tuple[float, float, float]:
    """A point of the world, along the camera's axes."""
    r = camera_to_ned
    north, east, down = point_m[0] - position_m[0], point_m[1] - position_m[1], point_m[2] - position_m[2]
    return (
        r[0, 0] * north + r[1, 0] * east + r[2, 0] * down,
        r[0, 1] * north + r[1, 1] * east + r[2, 1] * down,
        r[0, 2] * north + r[1, 2] * east + r[2, 2] * down,
    )


@compiled
def to_image(position_m: Floats, camera_to_ned: Floats, points_m: Floats) -> Array:
    """(n,) the rays to points (n, 3); infinite for a point behind the camera."""
    rays = np.empty(len(points_m), np.complex128)
    for i in range(len(points_m)):
        forward, right, along = in_camera(position_m, camera_to_ned, points_m[i])
        rays[i] = complex(forward / along, right / along) if along > 0 else complex(np.inf, 0)
    return rays
