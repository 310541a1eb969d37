"""The map's unknowns: keyframes, the landmarks that tie them together, and what telemetry is worth."""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from edge.arrays import Array, Floats, Ints
from edge.compiled import compiled
from edge.pipeline.columns import Columns, column
from edge.pipeline.placing.projection import Pose, centre_of, rotation
from edge.pipeline.placing.track import Reading

NORTH, EAST, DOWN, YAW, PITCH, ROLL, LEVEL = range(7)
"""A keyframe's unknowns: its pose less the told one, and the canopy's level under it (down from take-off)."""
UNKNOWNS = 7

RIG_YAW, RIG_PITCH, RIG_ROLL, RIG_DELAY = range(4)
"""What every keyframe shares: the compass or mount's yaw, the fixed tilt, and the rest of the clock offset."""

MAX_RAYS = 32
"""A landmark seen more often than this learns nothing more."""

SPLIT_SHARE = 0.26
"""One crown may look like two in this share of its views."""


@dataclass(frozen=True, slots=True)
class Wander:
    """An instrument's error as a Gauss-Markov process, with a little white noise on top."""

    size: float
    memory_s: float
    jitter: float


BAROMETER = Wander(1.0, 120.0, 0.05)
COMPASS = Wander(math.radians(1.5), 20.0, math.radians(0.3))
GIMBAL = Wander(math.radians(0.6), 5.0, math.radians(0.1))
GNSS_MEMORY_S = 60.0
TIMING_JITTER_S = (0.03, 0.03, 0.03, 0.15, 0.1, 0.1)
"""Times the rates. It is longer for angles, whose rates change too fast for a straight line to follow."""

BLIND = (30.0, 30.0, 3.0, math.radians(30), math.radians(3), math.radians(3))
"""What is known of a pose without telemetry."""

TERRAIN_M, TERRAIN_MEMORY_M = 8.0, 600.0
"""The canopy's level, less its slope, as a process along the track."""


class Keyframes(Columns):
    def __init__(self) -> None:
        self.told_position_m, self.told_rotation = column(3), column(3, 3)
        self.rates = column(UNKNOWNS)
        """How the told pose changes with time, which is what a clock error does to it."""
        self.carry, self.weight = column(UNKNOWNS), column(UNKNOWNS)
        """The prior: error − carry × the last keyframe's error has the variance 1 / weight."""
        self.deviation = column(UNKNOWNS)
        self.position_m, self.rotation = column(3), column(3, 3)
        self.time_s, self.path_m = column(), column()
        self.accuracy_m = column()
        """Of GNSS; 0 where the keyframe was placed by its image alone."""
        self.centre, self.slope = column(dtype=np.complex128), column(dtype=np.complex128)
        """The ground that it looks at, as first placed; and how the canopy falls there, to the north and the east."""
        self.chain = column(dtype=np.int64)
        """The first of the keyframes that images tie it to."""
        self.blind = 0
        """How many of the latest were placed by their images alone."""

    def pose(self, index: int) -> Pose:
        return Pose(self.position_m[index], self.rotation[index])

    def add(self, time_s: float, told: Pose, reading: Reading | None, deviation: Floats, chain: int) -> None:
        k = self.add_rows(1).start
        self.told_position_m[k], self.told_rotation[k], self.deviation[k], self.time_s[k] = *told, deviation, time_s
        self.position_m[k], self.rotation[k] = deviated(*told, deviation)
        self.centre[k], self.chain[k] = centre_of(*self.pose(k), deviation[LEVEL]), chain
        self.slope[k] = self.slope[k - 1] if k else 0
        moved_m = math.dist(self.position_m[k], self.position_m[k - 1]) if k else math.inf
        self.path_m[k] = self.path_m[k - 1] + moved_m if k else 0.0
        self.carry[k, LEVEL] = math.exp(-(moved_m + 0.5) / TERRAIN_MEMORY_M)
        self.weight[k, LEVEL] = 1 / (TERRAIN_M**2 * (1 - self.carry[k, LEVEL] ** 2))
        self.blind = 0 if reading else self.blind + 1
        if reading:
            self.rates[k, :YAW], self.rates[k, YAW:LEVEL] = reading.velocity_m_s, reading.turn_rad_s
            self.accuracy_m[k] = reading.accuracy_m
        self._weigh(k)

    def retell(self, k: int, reading: Reading | None, yaw_rad: float) -> None:
        """Take a better account of a keyframe's moment, and leave it where it is. `yaw_rad` is the rig's."""
        if reading is None:  # It was placed by carrying telemetry on, into what proved to be a gap.
            self.accuracy_m[k] = self.rates[k] = 0
            for each in range(k, min(k + 2, self.count)):
                self._weigh(each)
            return
        self.told_position_m[k], self.told_rotation[k] = reading.pose
        self.rates[k, :YAW], self.rates[k, YAW:LEVEL] = reading.velocity_m_s, reading.turn_rad_s
        self.deviation[k, :LEVEL] = _deviation(*reading.pose, *self.pose(k))
        self.deviation[k, YAW] = yaw_rad + math.remainder(self.deviation[k, YAW] - yaw_rad, math.tau)

    def _weigh(self, k: int) -> None:
        """Set the prior on a keyframe's pose."""
        carry, variance = [0.0] * LEVEL, [size**2 for size in BLIND]
        if accuracy_m := float(self.accuracy_m[k]):
            # Errors carry over only while the kind of fix does.
            continued = k and 0.5 < self.accuracy_m[k - 1] / accuracy_m < 2
            elapsed_s = abs(self.time_s[k] - self.time_s[k - 1]) if continued else math.inf
            gnss = Wander(accuracy_m / math.sqrt(2), GNSS_MEMORY_S, 0.03)
            rates = np.hypot(self.rates[k], self.rates[max(k - 1, 0)]).tolist()
            for i, wander in enumerate((gnss, gnss, BAROMETER, COMPASS, GIMBAL, GIMBAL)):
                carry[i] = math.exp(-elapsed_s / wander.memory_s)
                variance[i] = wander.size**2 * (1 - carry[i] ** 2) + wander.jitter**2
                variance[i] += (TIMING_JITTER_S[i] * rates[i]) ** 2
        self.carry[k, :LEVEL], self.weight[k, :LEVEL] = carry, [1 / each for each in variance]

    def join(self, chain: int, other: int) -> int:
        """Make two chains one. Gives the first keyframe of the later."""
        chains = self.chain[: self.count]
        chains[chains == max(chain, other)] = min(chain, other)
        return int(max(chain, other))


class Landmarks(Columns):
    """Crowns, and tie points where crowns are few. A landmark that was merged into another has no rays."""

    def __init__(self) -> None:
        self.point_m, self.doubt_m = column(3), column()
        self.rays, self.ray_weight = column(MAX_RAYS, dtype=np.complex64), column(MAX_RAYS, dtype=np.float32)
        self.ray_keyframe, self.ray_count = column(MAX_RAYS, dtype=np.int32), column(dtype=np.int64)
        self.last_keyframe, self.successor = column(dtype=np.int64), column(dtype=np.int64)
        self.is_crown = column(dtype=np.bool_)

    def create(self, places: Array, down_m: float, *, crowns: bool) -> Ints:
        rows = self.add_rows(len(places))
        self.point_m[rows, NORTH], self.point_m[rows, EAST], self.point_m[rows, DOWN] = places.real, places.imag, down_m
        self.is_crown[rows], self.successor[rows] = crowns, np.arange(rows.start, rows.stop)
        return self.successor[rows].copy()

    def sight(self, ids: Ints, keyframe: int, rays: Array, doubts: Floats) -> None:
        """Add one ray to each landmark, with its standard deviation in focal lengths."""
        self.last_keyframe[ids] = np.maximum(self.last_keyframe[ids], keyframe)
        room = self.ray_count[ids] < MAX_RAYS
        ids = ids[room]
        slot = ids, self.ray_count[ids]
        self.rays[slot], self.ray_weight[slot], self.ray_keyframe[slot] = rays[room], doubts[room] ** -2, keyframe
        self.ray_count[ids] += 1

    def merge(self, kept: int, lost: int) -> bool:
        """Make two landmarks one, unless keyframes have often seen them side by side."""
        have, more = int(self.ray_count[kept]), int(self.ray_count[lost])
        seen_in = set(self.ray_keyframe[kept, :have].tolist())
        fresh = [n for n, keyframe in enumerate(self.ray_keyframe[lost, :more].tolist()) if keyframe not in seen_in]
        if more - len(fresh) > SPLIT_SHARE * (have + len(fresh)):
            return False
        fresh = fresh[: MAX_RAYS - have]
        for table in (self.rays, self.ray_weight, self.ray_keyframe):
            table[kept, have : have + len(fresh)] = table[lost, fresh]
        self.ray_count[kept], self.ray_count[lost], self.is_crown[lost] = have + len(fresh), 0, False
        self.last_keyframe[kept] = max(self.last_keyframe[kept], self.last_keyframe[lost])
        self.successor[: self.count][self.successor[: self.count] == lost] = kept
        return True

    def places(self, ids: Ints) -> Array:
        return np.asarray(self.point_m[ids, NORTH] + 1j * self.point_m[ids, EAST])


@compiled
def deviated(told_position_m: Floats, told_rotation: Floats, deviation: Floats) -> tuple[Floats, Floats]:
    """A pose from the told one. Yaw is about the vertical, like a compass's error; tilt is the camera's own."""
    compass, lean = rotation(deviation[YAW], 0.0, 0.0), rotation(0.0, deviation[PITCH], deviation[ROLL])
    turned = np.zeros((3, 3))
    for i in range(3):
        for j in range(3):
            for a in range(3):
                for b in range(3):
                    turned[i, j] += compass[i, a] * told_rotation[a, b] * lean[b, j]
    return told_position_m + deviation[:3], turned


@compiled
def _deviation(told_position_m: Floats, told_rotation: Floats, position_m: Floats, turned: Floats) -> Floats:
    """(6,) the inverse of `deviated`, for a small tilt."""
    compass = complex(turned[0, 0], turned[1, 0]) / complex(told_rotation[0, 0], told_rotation[1, 0])
    deviation = np.zeros(UNKNOWNS)
    deviation[:YAW], deviation[YAW] = position_m - told_position_m, cmath.phase(compass)
    upright = deviated(told_position_m, told_rotation, deviation)[1]
    for axis in range(3):
        deviation[PITCH] += upright[axis, 0] * turned[axis, 2]
        deviation[ROLL] -= upright[axis, 1] * turned[axis, 2]
    return deviation[:LEVEL]
