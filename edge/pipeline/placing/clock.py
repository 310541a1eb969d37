"""The camera's clock offset, from the motion that its frames show and the motion that telemetry tells.

Each step from frame to frame slides, turns and zooms the image. Every offset that the log allows predicts those steps,
and a take-off or a turn singles one out. Lanes repeat, so the answer waits until no rival is left.
"""

import cmath
import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from edge.arrays import Array, Floats
from edge.compiled import compiled
from edge.errors import InputError
from edge.formats.settings import CameraSettings
from edge.pipeline.placing.matcher import Matcher
from edge.pipeline.placing.matching import Similarity
from edge.pipeline.placing.projection import span_of
from edge.pipeline.placing.track import Track
from edge.pipeline.view import View

GRID_S = 0.2
ZONE_S = 900.0
"""Every time zone is a whole number of quarter hours."""

ANY_ZONE_S = (-14.5 * 3600, 14.5 * 3600)
EXPORT_LAG_S = (-10.0, 2.0)
"""A shot stamped on arrival was taken up to this long before."""
AROUND_SETTING_S = 5.0

STEP_WIDTHS, STEP_S = 0.1, 1.9
"""A step ends once the image has moved this far or this long has passed; shorter ones are mostly noise."""
MAX_STEPS = 400

LEAST_SLIDE_WIDTHS, CLIMBING_ZOOM = 0.8, 0.04
"""The answer waits for this much level flight. A climb alone gives the time to a second, and no heading."""

RIVAL_MARGIN = 7.0
"""An offset whose cost is within this of the best is still in the running: about one misfitted turn."""
ONE_ANSWER_S = 3.0
RIGHT_CLOCK_S = 1.0
WORST_FIT = 4.0
"""Mean cost a step, above which the best offset explains nothing."""


@dataclass(frozen=True, slots=True)
class Timing:
    offset_s: float
    """Add it to a frame's time to get telemetry's."""
    yaw_rad: float
    """A first estimate of the true heading less the told one."""
    certain: bool
    """False if rivals remain, and this one was taken because it says that the camera's clock is right."""


class ClockFinder:
    def __init__(self, camera: CameraSettings, first: View) -> None:
        self._span, self._setting_s = span_of(camera.fov_deg), camera.clock_offset_s
        self._clock, self._first_s, self._anchor = first.frame.clock, first.frame.time_s, first
        self._matcher, self._motion = Matcher(usual_misfit=0.03), Similarity(1 + 0j, 0j)
        self._steps: deque[tuple[float, float, complex, complex]] = deque(maxlen=MAX_STEPS)
        self._seen = self._due = 0
        self._slid = 0.0

    @property
    def is_the_cameras_own(self) -> bool:
        """Whether the frames' times rest on a clock that nobody has vouched for."""
        return self._clock != "telemetry" and self._setting_s is None

    def watch(self, view: View) -> bool:
        """Whether the view differs from the last one that did."""
        found = self._matcher.match(view.texture, self._anchor.texture, self._motion, lost=view.textured)
        times_s = self._anchor.frame.time_s, view.frame.time_s
        if found:
            self._matcher.learn(found)
            self._motion = Similarity(1 + 0j, found.similarity.shift)
            if abs(found.similarity.shift) < STEP_WIDTHS and times_s[1] - times_s[0] < STEP_S:
                return False
            self._steps.append((*times_s, *found.similarity))
            self._slid += abs(found.similarity.shift) * (abs(abs(found.similarity.turn) - 1) < CLIMBING_ZOOM)
        self._anchor, self._seen = view, self._seen + 1
        return True

    def timing(self, track: Track, *, patient: bool = True, now: bool = False) -> Timing | None:
        """The offset, if the steps so far leave no doubt. Asked at every frame, it looks ever less often.

        Unless `patient`, a clock that nothing speaks against is taken to be right.
        """
        if not now and (self._seen < self._due or (patient and self._slid < LEAST_SLIDE_WIDTHS)):
            return None
        self._due = self._seen + 1 + self._seen // 12
        contest = self._contest(track)
        if contest is None:
            return None
        if contest.explains and np.ptp(contest.offsets_s[contest.rivals]) <= ONE_ANSWER_S:
            return contest.timing(contest.best, certain=True)
        choices = [contest.near(offset_s, patient=patient) for offset_s in self._if_right(contest.offsets_s)]
        right = [index for index in choices if index is not None]
        return contest.timing(right[0], certain=False) if len(right) == 1 else None

    def settle(self, track: Track) -> Timing:
        """The offset when no more evidence will come."""
        if track.span_s is None:
            raise InputError("telemetry", "it never gave a position", "check the autopilot's link and its GNSS fix")
        if timing := self.timing(track, patient=False, now=True):
            return timing
        source, remedy = "the frames' times", "set camera.clock_offset_s to the seconds to add to them"
        contest = self._contest(track)
        if contest and contest.explains:
            offsets_s = contest.offsets_s[contest.rivals]
            raise InputError(
                source, f"offsets from {offsets_s[0]:.0f} to {offsets_s[-1]:.0f} s fit the log alike", remedy
            )
        hours = (self._first_s - track.span_s[0]) / 3600
        cause = f"they begin {hours:+.1f} h from the log, and no time zone or clock offset fits"
        raise InputError(source, cause, f"use this flight's own log, or {remedy}")

    def _if_right(self, offsets_s: Floats) -> Floats:
        """The offsets on offer that a clock without error would need."""
        low, high = offsets_s[0] - GRID_S, offsets_s[-1] + GRID_S
        if self._setting_s is not None or (self._clock != "local" and low <= 0 <= high):
            return np.array([self._setting_s or 0.0])
        return np.arange(math.ceil(low / ZONE_S), math.floor(high / ZONE_S) + 1) * ZONE_S

    def _contest(self, track: Track) -> "_Contest | None":
        """Every allowed offset that brings some frame inside the log, with its cost."""
        if track.span_s is None:
            return None
        low, high = EXPORT_LAG_S if self._clock == "telemetry" else ANY_ZONE_S
        if self._setting_s is not None:
            low, high = self._setting_s - AROUND_SETTING_S, self._setting_s + AROUND_SETTING_S
        first_s, last_s = self._steps[0][0] if self._steps else self._first_s, self._anchor.frame.time_s
        low, high = max(low, track.span_s[0] - last_s), min(high, track.span_s[1] - first_s)
        offsets_s = np.arange(math.ceil(low / GRID_S), math.floor(high / GRID_S) + 1) * GRID_S
        if not offsets_s.size:
            return None
        steps = np.array(self._steps, np.complex128).reshape(-1, 4)
        ticks = np.rint((steps[:, :2].real - first_s) / GRID_S).astype(np.int64)
        course = track.course(first_s + offsets_s[0] + np.arange(len(offsets_s) + ticks.max(initial=0)) * GRID_S)
        costs, biases = _costs(*course, ticks, steps[:, 2].copy(), steps[:, 3].copy(), self._span, len(offsets_s))
        return _Contest(offsets_s, costs, biases, len(steps))


class _Contest:
    def __init__(self, offsets_s: Floats, costs: Floats, biases: Array, steps: int) -> None:
        self.offsets_s, self.costs, self._biases = offsets_s, costs, biases
        self.best = int(costs.argmin())
        self.explains = steps >= 3 and costs[self.best] <= WORST_FIT * steps
        self.rivals = costs <= 1.05 * costs[self.best] + RIVAL_MARGIN

    def near(self, offset_s: float, *, patient: bool) -> int | None:
        """The candidate to take if a clock without error needs this offset, or None if that would be rash."""
        away_s = np.abs(self.offsets_s - offset_s)
        local = self.rivals & (away_s <= 2 * ONE_ANSWER_S)
        if self.explains and local.any() and np.ptp(self.offsets_s[local]) <= ONE_ANSWER_S:
            best = int(np.where(local, self.costs, np.inf).argmin())
            return best if away_s[best] <= RIGHT_CLOCK_S else None
        nearest = int(away_s.argmin())
        return nearest if not patient and (self.rivals[nearest] or not self.explains) else None

    def timing(self, index: int, *, certain: bool) -> Timing:
        return Timing(float(self.offsets_s[index]), -cmath.phase(self._biases[index]), certain)


@compiled
def _misfit(turn: complex, shift: complex, told_turn: complex, told_shift: complex) -> float:
    """Heavy-tailed, so that one false step cannot outvote the rest; tolerances grow with the step's size."""
    seen, error = cmath.log(turn), cmath.log(turn / told_turn)
    slide = abs(shift - told_shift) / (0.035 + 0.1 * abs(shift))
    swing = error.imag / (math.radians(1.5) + 0.1 * abs(seen.imag))
    zoom = error.real / (0.01 + 0.15 * abs(seen.real))
    return 1.5 * math.log((1 + slide**2) * (1 + swing**2) * (1 + zoom**2))


@compiled
def _costs(
    positions: Floats, rotations: Floats, ticks: Array, turns: Array, shifts: Array, span: float, offsets: int
) -> tuple[Floats, Array]:
    """For each offset, its cost and the factor (a turn and a scale) that best takes told slides to seen ones."""
    centres, frames = np.empty(len(positions), np.complex128), np.empty(len(positions), np.complex128)
    for i in range(len(positions)):
        r, height_m = rotations[i], max(-positions[i, 2], 15.0)  # On the ground, GNSS noise is not a slide.
        centres[i] = complex(positions[i, 0], positions[i, 1]) + complex(r[0, 2], r[1, 2]) / r[2, 2] * height_m
        frames[i] = complex(r[0, 0], r[1, 0]) / math.hypot(r[0, 0], r[1, 0]) * height_m * span
    # A step outside the log costs part of what it would in a hover or a lane, so offsets gain little by hiding it.
    unseen = np.empty(len(turns))
    for j in range(len(turns)):
        cruise = shifts[max(j - 1, 0)] if abs(shifts[j]) > STEP_WIDTHS else 0j
        unseen[j] = 1.5 + 0.6 * _misfit(turns[j], shifts[j], 1 + 0j, cruise)
    costs, biases = np.zeros(offsets), np.ones(offsets, np.complex128)
    for k in range(offsets):
        agreement, size = 0.02 + 0j, 0.02
        for j in range(len(turns)):
            a, b = ticks[j, 0] + k, ticks[j, 1] + k
            if not math.isnan(centres[a].real + centres[b].real):
                told = (centres[b] - centres[a]) / frames[a]
                agreement, size = agreement + shifts[j] * told.conjugate(), size + abs(told) ** 2
        biases[k] = cmath.rect(min(max(abs(agreement) / size, 0.75), 1.4), cmath.phase(agreement))
        for j in range(len(turns)):
            a, b = ticks[j, 0] + k, ticks[j, 1] + k
            if not math.isnan(centres[a].real + centres[b].real):
                told = biases[k] * (centres[b] - centres[a]) / frames[a]
                costs[k] += _misfit(turns[j], shifts[j], frames[b] / frames[a], told)
            else:
                costs[k] += unseen[j]
    return costs, biases
