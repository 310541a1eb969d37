"""Bundle adjustment of the latest keyframes, or of all.

Landmarks are eliminated (a Schur complement) and found again from the new poses. Ordered along the block's longer side,
the keyframes' normal equations are banded, so the cost grows with the block's area and not with its square.
"""

import math

import numpy as np
from scipy.linalg import solveh_banded

from edge.arrays import Array, Floats, Ints
from edge.compiled import compiled
from edge.pipeline.placing.network import (
    DOWN,
    LEVEL,
    MAX_RAYS,
    RIG_DELAY,
    UNKNOWNS,
    YAW,
    Keyframes,
    Landmarks,
    deviated,
)
from edge.pipeline.placing.projection import drift_of, in_camera
from edge.pipeline.placing.terrain import SLOPE_KEYFRAMES, fall, fit_slopes
from edge.pipeline.small_systems import solve_small

RELIEF_M = 1.5
"""How far a landmark lies from the canopy's plane under a frame: trees differ, and tie points may be on the ground."""

RIG_PRIOR = np.array([math.radians(30), math.radians(2), math.radians(2), 0.3]) ** -2
"""Weights on the rig's yaw, pitch, roll and delay, about their first estimates."""

OUTLIER_SIGMAS = 2.5
"""Past this, an error counts by its size and not its square (Huber)."""

HELD_TRUST, FEW_FREE = 0.002, 12
"""In an adjustment of more than a few keyframes, the rays of those that are held count for this share. Taken as exact,
they would hand any tilt of theirs on to the next lane, a little larger, until a long flight's map curled up."""

FEW_READINGS, SURPRISE_MARGIN, MOST_TRUST = 10, 6.0, 16.0

FEW_KEYFRAMES = 48
"""Up to this many, the order of flight is as good as any."""


class Adjustment:
    def __init__(self, yaw_rad: float) -> None:
        self.keyframes, self.landmarks = Keyframes(), Landmarks()
        self._first_rig = np.array([yaw_rad, 0.0, 0.0, 0.0])
        self.rig = self._first_rig.copy()

    def run(self, latest: int, iterations: int = 1) -> None:
        """Adjust the latest keyframes and their landmarks. The rig is adjusted only along with all keyframes."""
        frames, marks = self.keyframes, self.landmarks
        first = max(0, frames.count - latest)
        ids = np.flatnonzero((marks.last_keyframe[: marks.count] >= first) & (marks.ray_count[: marks.count] > 0))
        slots, reach = self._order(first, ids)
        poses = frames.position_m, frames.rotation, frames.deviation
        rays = marks.rays, marks.ray_weight, marks.ray_keyframe, marks.ray_count
        priors = frames.rates, frames.carry, frames.weight, self.rig
        terrain, held_trust = (frames.centre, frames.slope), HELD_TRUST if latest > FEW_FREE else 1.0
        self.triangulate(ids)
        for _ in range(iterations):
            if latest > SLOPE_KEYFRAMES:
                fit_slopes(frames.slope[: frames.count], first, marks.point_m, marks.ray_keyframe, marks.ray_count, ids)
            band = np.zeros((len(slots) * UNKNOWNS, (reach + 1) * UNKNOWNS))
            right, shared = np.zeros((5, len(band))), np.zeros((4, 5))
            _add_rays(band, right[0], slots, first, held_trust, *poses, *terrain, marks.point_m, *rays, ids)
            _add_priors(band, right, shared, slots, first, frames.deviation, *terrain, *priors)
            solved = solveh_banded(
                band.T, right[: 1 if first else 5].T, overwrite_ab=True, lower=True, check_finite=False
            )
            step = solved[:, 0]
            if not first:
                shared -= right[1:] @ solved
                pull = shared[:, 0] + RIG_PRIOR * (self._first_rig - self.rig)
                rig_step = np.linalg.solve(shared[:, 1:] + np.diag(RIG_PRIOR), pull)
                self.rig += rig_step
                step = step - solved[:, 1:] @ rig_step
            _move(step.reshape(-1, UNKNOWNS)[slots], first, frames.told_position_m, frames.told_rotation, *poses)
            self.triangulate(ids)

    def weigh_instruments(self) -> None:
        """Trust an instrument more if the whole flight has shown it to be far better than its kind."""
        frames = self.keyframes
        told = np.flatnonzero(frames.accuracy_m[1 : frames.count]) + 1
        if len(told) < FEW_READINGS:
            return
        errors = frames.deviation[: frames.count, :LEVEL] - self.rig[RIG_DELAY] * frames.rates[: frames.count, :LEVEL]
        errors[:, YAW:] -= self.rig[:RIG_DELAY]
        surprises = (errors[told] - frames.carry[told, :LEVEL] * errors[told - 1]) ** 2 * frames.weight[told, :LEVEL]
        # The fit hides most of an error, by sharing it between position and tilt: hence the margin.
        frames.weight[told, :LEVEL] /= np.clip(SURPRISE_MARGIN * surprises.mean(axis=0), 1 / MOST_TRUST, 1.0)

    def centre_on_gnss(self) -> None:
        """Slide the map to where GNSS puts it on average.

        The priors weigh a flight's two ends above its middle, which is right only if GNSS wanders just as they assume.
        """
        frames = self.keyframes
        told = np.flatnonzero(frames.accuracy_m[: frames.count])
        errors_m = frames.deviation[told, :DOWN] - self.rig[RIG_DELAY] * frames.rates[told, :DOWN]
        usual_m, stray_m = np.median(errors_m, axis=0), OUTLIER_SIGMAS * frames.accuracy_m[told, None]
        slide_m = np.average(
            errors_m.clip(usual_m - stray_m, usual_m + stray_m), axis=0, weights=frames.accuracy_m[told] ** -2
        )
        for table in (frames.deviation, frames.position_m, self.landmarks.point_m):
            table[:, :DOWN] -= slide_m

    def triangulate(self, ids: Ints) -> None:
        frames, marks = self.keyframes, self.landmarks
        rays = marks.rays, marks.ray_weight, marks.ray_keyframe, marks.ray_count
        poses = frames.position_m, frames.rotation, frames.deviation
        _triangulate(*poses, frames.centre, frames.slope, marks.point_m, marks.doubt_m, *rays, ids)

    def _order(self, first: int, ids: Ints) -> tuple[Ints, int]:
        """Each free keyframe's place in the equations, and the furthest apart that two tied ones then are."""
        count = self.keyframes.count - first
        if count <= FEW_KEYFRAMES:
            return np.arange(count), count - 1
        places = self.keyframes.position_m[first : first + count, :2]
        orders = [
            np.arange(count),
            *(along.argsort().argsort() for along in np.linalg.eigh(np.cov(places.T))[1].T @ places.T),
        ]
        reaches = [_reach(slots, first, self.landmarks.ray_keyframe, self.landmarks.ray_count, ids) for slots in orders]
        return orders[int(np.argmin(reaches))], min(reaches)


@compiled
def _huber(weight: float, squared_error: float) -> float:
    return weight * min(1.0, OUTLIER_SIGMAS / math.sqrt(weight * squared_error + 1e-12))


@compiled
def _reach(slots: Ints, first: int, ray_keyframe: Ints, ray_count: Ints, ids: Ints) -> int:
    reach = 1
    for k in range(1, len(slots)):
        reach = max(reach, abs(slots[k] - slots[k - 1]))
    for mark in ids:
        low, high = len(slots), 0
        for keyframe in ray_keyframe[mark, : ray_count[mark]]:
            if keyframe >= first:
                low, high = min(low, slots[keyframe - first]), max(high, slots[keyframe - first])
        reach = max(reach, high - low)
    return reach


@compiled
def _triangulate(
    positions: Floats, rotations: Floats, deviations: Floats, centres: Array, slopes: Array, points: Floats,
    doubts: Floats, rays: Array, weights: Floats, keyframes: Ints, counts: Ints, ids: Ints,
) -> None:  # fmt: skip
    """A ray says north = a + b × down, and likewise east, so the best point is one small linear solve."""
    normal, right = np.empty((3, 3)), np.empty(3)
    for mark in ids:
        point = points[mark]
        for robust in range(2 if counts[mark] > 2 else 1):
            normal[:], right[:] = 0.0, 0.0
            for n in range(counts[mark]):
                k = keyframes[mark, n]
                drift = drift_of(rotations[k], complex(rays[mark, n]))
                at_zero = complex(positions[k, 0], positions[k, 1]) - drift * positions[k, DOWN]
                weight = weights[mark, n] / max(deviations[k, LEVEL] - positions[k, DOWN], 2.0) ** 2
                if robust:
                    weight = _huber(weight, abs(complex(point[0], point[1]) - drift * point[DOWN] - at_zero) ** 2)
                level_weight = 1 / (RELIEF_M**2 * counts[mark])
                for axis, slope, value in ((0, drift.real, at_zero.real), (1, drift.imag, at_zero.imag)):
                    normal[axis, axis] += weight
                    normal[axis, DOWN] -= weight * slope
                    normal[DOWN, axis] -= weight * slope
                    normal[DOWN, DOWN] += weight * slope**2
                    right[axis] += weight * value
                    right[DOWN] -= weight * slope * value
                normal[DOWN, DOWN] += level_weight
                right[DOWN] += level_weight * (
                    deviations[k, LEVEL] + fall(slopes[k], complex(point[0], point[1]) - centres[k])
                )
            lean = (normal[0, DOWN] ** 2 + normal[1, DOWN] ** 2) / normal[0, 0] ** 2
            found = solve_small(normal, right)
            point[0], point[1], point[2] = found[0], found[1], found[2]
            doubts[mark] = math.sqrt(1 / normal[0, 0] + lean / normal[DOWN, DOWN])


@compiled
def _linearise(position: Floats, r: Floats, point: Floats, ray: complex, by_point: Floats, by_frame: Floats) -> complex:
    """A ray's error, and the slopes of its two parts by the landmark (2, 3) and by the keyframe (2, 7)."""
    forward, right, along = in_camera(position, r, point)
    along = max(along, 1.0)
    for row, tangent in enumerate((forward / along, right / along)):
        for axis in range(3):
            by_point[row, axis] = (r[axis, row] - tangent * r[axis, 2]) / along
            by_frame[row, axis] = -by_point[row, axis]
        by_frame[row, YAW] = by_point[row, 0] * (point[1] - position[1]) - by_point[row, 1] * (point[0] - position[0])
    x, y = forward / along, right / along
    by_frame[0, YAW + 1], by_frame[1, YAW + 1] = -1 - x * x, -x * y
    by_frame[0, YAW + 2], by_frame[1, YAW + 2] = x * y, 1 + y * y
    return ray - complex(x, y)


@compiled
def _add_rays(
    band: Floats, right: Floats, slots: Ints, first: int, held_trust: float,
    positions: Floats, rotations: Floats, deviations: Floats, centres: Array, slopes: Array,
    points: Floats, rays: Array, weights: Floats, keyframes: Ints, counts: Ints, ids: Ints,
) -> None:  # fmt: skip
    """`band[j, i - j]` is row i and column j of the normal equations."""
    # Each sighting gives three errors: two of the ray, and the landmark's height from the frame's canopy level.
    by_point, by_frame = np.zeros((3, 3)), np.zeros((3, UNKNOWNS))
    by_point[2, DOWN], by_frame[2, LEVEL] = 1.0, -1.0
    coupling, starts = np.empty((MAX_RAYS, 3, UNKNOWNS)), np.empty(MAX_RAYS, np.int64)
    own, pull = np.empty((3, 3)), np.empty(3)
    for mark in ids:
        if counts[mark] < 2:
            continue
        own[:], pull[:], free = 0.0, 0.0, 0
        for n in range(counts[mark]):
            k = keyframes[mark, n]
            miss = _linearise(positions[k], rotations[k], points[mark], complex(rays[mark, n]), by_point, by_frame)
            ray_weight = _huber(weights[mark, n], abs(miss) ** 2) * (1.0 if k >= first else held_trust)
            level = deviations[k, LEVEL] + fall(slopes[k], complex(points[mark, 0], points[mark, 1]) - centres[k])
            errors = miss.real, miss.imag, level - points[mark, DOWN]
            if k >= first:
                starts[free], coupling[free] = slots[k - first] * UNKNOWNS, 0.0
            for row, weight in enumerate((ray_weight, ray_weight, 1 / (RELIEF_M**2 * counts[mark]))):
                for a in range(3):
                    pull[a] += weight * by_point[row, a] * errors[row]
                    for b in range(3):
                        own[a, b] += weight * by_point[row, a] * by_point[row, b]
                for j in range(UNKNOWNS if k >= first else 0):
                    slope = weight * by_frame[row, j]
                    right[starts[free] + j] += slope * errors[row]
                    for a in range(3):
                        coupling[free, a, j] += slope * by_point[row, a]
                    for i in range(j, UNKNOWNS):
                        band[starts[free] + j, i - j] += slope * by_frame[row, i]
            free += k >= first
        _eliminate(band, right, own, pull, coupling[:free], starts)


@compiled
def _eliminate(band: Floats, right: Floats, own: Floats, pull: Floats, coupling: Floats, starts: Ints) -> None:
    """Take one landmark's three unknowns out of the equations, one at a time."""
    for a in range(3):
        scale = 1 / math.sqrt(own[a, a])
        pull[a] *= scale
        for m in range(len(coupling)):
            for j in range(UNKNOWNS):
                coupling[m, a, j] *= scale
        for b in range(a + 1, 3):
            factor = own[b, a] * scale
            pull[b] -= factor * pull[a]
            for c in range(a + 1, 3):
                own[b, c] -= factor * own[a, c] * scale
            for m in range(len(coupling)):
                for j in range(UNKNOWNS):
                    coupling[m, b, j] -= factor * coupling[m, a, j]
    for m in range(len(coupling)):
        for j in range(UNKNOWNS):
            c0, c1, c2, line = coupling[m, 0, j], coupling[m, 1, j], coupling[m, 2, j], band[starts[m] + j]
            right[starts[m] + j] -= c0 * pull[0] + c1 * pull[1] + c2 * pull[2]
            for n in range(len(coupling)):
                below = starts[n] - starts[m] - j
                for i in range(max(0, -below), UNKNOWNS):
                    line[below + i] -= c0 * coupling[n, 0, i] + c1 * coupling[n, 1, i] + c2 * coupling[n, 2, i]


@compiled
def _add_priors(
    band: Floats, right: Floats, shared: Floats, slots: Ints, first: int,
    deviations: Floats, centres: Array, slopes: Array, rates: Floats, carries: Floats, weights: Floats, rig: Floats,
) -> None:  # fmt: skip
    """Telemetry's errors, less the rig's, wander slowly. Rows 1 to 4 of `right`, and `shared`, are the rig's part."""
    by_rig = np.empty(4)
    for k in range(first, first + len(slots)):
        before = max(k - 1, 0)
        for i in range(UNKNOWNS):
            carry = carries[k, i]
            by_rig[:] = 0.0
            by_rig[RIG_DELAY] = carry * rates[before, i] - rates[k, i]
            if YAW <= i < LEVEL:
                by_rig[i - YAW] = carry - 1
            error = carry * deviations[before, i] - deviations[k, i]
            if i == LEVEL:
                error += fall(slopes[k], centres[k] - centres[before])
            for a in range(4):
                error -= by_rig[a] * rig[a]
            weight = _huber(weights[k, i], error**2)
            here, there = slots[k - first] * UNKNOWNS + i, slots[max(before - first, 0)] * UNKNOWNS + i
            earlier = -carry if k > first else 0.0
            band[min(here, there), abs(here - there)] += weight * earlier
            for row, slope in ((here, 1.0), (there, earlier)):
                band[row, 0] += weight * slope**2
                right[0, row] += weight * slope * error
                for a in range(4):
                    right[1 + a, row] += weight * slope * by_rig[a]
            for a in range(4):
                shared[a, 0] += weight * by_rig[a] * error
                for b in range(4):
                    shared[a, 1 + b] += weight * by_rig[a] * by_rig[b]


@compiled
def _move(
    steps: Floats, first: int, told_positions: Floats, told_rotations: Floats,
    positions: Floats, rotations: Floats, deviations: Floats,
) -> None:  # fmt: skip
    for k in range(first, first + len(steps)):
        for i in range(UNKNOWNS):
            deviations[k, i] += steps[k - first, i]
        position, turned = deviated(told_positions[k], told_rotations[k], deviations[k])
        for i in range(3):
            positions[k, i] = position[i]
            for j in range(3):
                rotations[k, i, j] = turned[i, j]
