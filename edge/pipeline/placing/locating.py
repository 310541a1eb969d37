"""A frame's first pose: telemetry's, with the errors known so far, corrected by its match to the last keyframe."""

from dataclasses import dataclass

import numpy as np

from edge.arrays import Floats
from edge.pipeline.placing import screening
from edge.pipeline.placing.adjustment import Adjustment
from edge.pipeline.placing.following import GNSS_JUMP_RAD, Follower
from edge.pipeline.placing.matching import Similarity
from edge.pipeline.placing.network import DOWN, LEVEL, RIG_DELAY, UNKNOWNS, YAW, deviated
from edge.pipeline.placing.projection import Pose, rotation
from edge.pipeline.placing.references import References
from edge.pipeline.placing.track import Reading
from edge.pipeline.view import View

LONG_BLIND = 12
"""After this many keyframes placed by their images alone, it is the map that has strayed and not GNSS."""


@dataclass(frozen=True, slots=True)
class Fix:
    told: Pose
    reading: Reading | None
    """None if telemetry is silent or not to be believed, and `told` came from the image."""
    deviation: Floats
    followed: Similarity | None = None
    """Its match to the last keyframe."""

    @property
    def pose(self) -> Pose:
        return Pose(*deviated(*self.told, self.deviation))


class Locator:
    def __init__(self, adjustment: Adjustment, references: References) -> None:
        self._adjustment, self._references, self._follower = adjustment, references, Follower(references.span)

    def locate(self, view: View, reading: Reading | None) -> Fix | str:
        """The frame's fix, or the reason for setting it aside."""
        frames, last = self._adjustment.keyframes, self._adjustment.keyframes.count - 1
        if not frames.count:
            if reading is None:
                return screening.NO_TELEMETRY
            return screening.screen(reading, 0.0, None) or self._expected(reading, np.zeros(UNKNOWNS))
        deviation = frames.deviation[last].copy()
        range_m = deviation[LEVEL] - frames.position_m[last, DOWN]
        if reading is None:
            fix = Fix(Pose(frames.told_position_m[last], frames.told_rotation[last]), None, deviation)
        elif reason := screening.screen(reading, deviation[LEVEL], range_m):
            return reason
        else:
            fix = self._expected(reading, deviation)
        guess, reference = self._references.predict(fix.pose, last), self._references[last]
        followed = self._follower.follow(view, reference, guess if reading else None, adrift=frames.blind > 0)
        if not isinstance(followed, Similarity):
            return followed or fix
        slide_m, swing_rad = self._references.correction(guess, followed, last)
        if reading and (frames.blind >= LONG_BLIND or abs(slide_m) < GNSS_JUMP_RAD * range_m):
            deviation[:DOWN] += slide_m.real, slide_m.imag
            deviation[YAW] += swing_rad
            return Fix(fix.told, reading, deviation, followed)
        slid_m = fix.told.position_m + np.array((slide_m.real, slide_m.imag, 0.0))
        return Fix(Pose(slid_m, rotation(swing_rad, 0.0, 0.0) @ fix.told.camera_to_ned), None, deviation, followed)

    def _expected(self, reading: Reading, deviation: Floats) -> Fix:
        """Errors of position carry over from the last keyframe; those of angles are soon the rig's alone."""
        rig, frames = self._adjustment.rig, self._adjustment.keyframes
        deviation[YAW:LEVEL] = rig[:RIG_DELAY] + rig[RIG_DELAY] * reading.turn_rad_s
        if frames.count:
            deviation[:YAW] += rig[RIG_DELAY] * (reading.velocity_m_s - frames.rates[frames.count - 1, :YAW])
        return Fix(reading.pose, reading, deviation)
