"""Placing each frame, and saying which landmark each of its crowns is.

A frame is matched to the last keyframe and to one of an earlier lane. Those matches, not nearness on the ground,
decide which crown is which, so GNSS may be wrong by more than a tree. A frame of new ground becomes a keyframe.
"""

from dataclasses import dataclass

import numpy as np

from edge.arrays import Floats, Ints, Mask
from edge.formats.settings import Settings
from edge.pipeline.placing import screening
from edge.pipeline.placing.adjustment import Adjustment
from edge.pipeline.placing.clock import Timing
from edge.pipeline.placing.following import GNSS_JUMP_RAD, Follower
from edge.pipeline.placing.links import Links, Merger, in_view, merge_twins
from edge.pipeline.placing.matching import Similarity
from edge.pipeline.placing.network import DOWN, LEVEL, RIG_DELAY, RIG_YAW, UNKNOWNS, YAW, deviated
from edge.pipeline.placing.projection import Pose, rotation, span_of, to_ground
from edge.pipeline.placing.references import Reference, References
from edge.pipeline.placing.revisiting import Revisitor
from edge.pipeline.placing.ties import Ties
from edge.pipeline.placing.track import Reading, Track
from edge.pipeline.trees.crowns import CrownFinder, Crowns
from edge.pipeline.view import View

KEYFRAME_WIDTHS = 0.14
"""A frame that has moved this far from the last keyframe becomes the next."""

WINDOWS = ((256, 768), (64, 192), (16, 48), (4, 12))
"""(every, latest): wider adjustments are rarer in step, so the cost a frame is bounded however long the flight."""

RETIMED_AT = (32, 48)
"""Keyframes: by now a turn or two has shown the clock offset to a few hundredths of a second."""

LONG_BLIND = 12
"""After this many keyframes placed by their images alone, it is the map that has strayed and not GNSS."""

SAME_CROWN_RADII, TWIN_RADII = 0.7, 1.1

FEW_CROWNS = 12
"""With fewer than this in common, two keyframes get tie points too."""


@dataclass(frozen=True, slots=True)
class Placed:
    view: View
    pose: Pose
    canopy_down_m: float
    pixel_m: float
    keyframe: int | None
    crowns: Crowns
    landmarks: Ints
    """(crowns,) which landmark each is; -1 for one that no keyframe has seen yet."""
    overlooked: Ints
    """Landmarks well within the frame that no crown was found for."""
    merged: list[Merger]


@dataclass(slots=True)
class _Fix:
    """Where a frame is, as far as is known yet."""

    told: Pose
    reading: Reading | None
    """None if telemetry is silent or not to be believed, and `told` came from the image."""
    deviation: Floats
    followed: Similarity | None = None
    """Its match to the last keyframe."""

    @property
    def pose(self) -> Pose:
        return Pose(*deviated(*self.told, self.deviation))


class Mapper:
    def __init__(self, settings: Settings, track: Track, timing: Timing) -> None:
        self.adjustment = Adjustment(timing.yaw_rad)
        self.offset_s, self._track = timing.offset_s, track
        """Add it to a frame's time to get telemetry's."""
        self.span = span_of(settings.camera.fov_deg)
        self._frames, self._marks = self.adjustment.keyframes, self.adjustment.landmarks
        self.finder = CrownFinder(settings.block.tree_spacing_m)
        self._references = References(self._frames, self.span)
        self._follower, self._revisitor = Follower(self.span), Revisitor(self._references)
        self.rejoins = 0
        """How often a chain or telemetry has been rejoined, which may move many trees."""
        self._blind = 0
        """How many of the latest keyframes were placed by their images alone."""
        self._ties = Ties(self._marks, self._references)

    def place(self, view: View) -> Placed | str:
        """The placed frame, or the reason for setting it aside."""
        reading = self._track.reading(view.frame.time_s + self.offset_s)
        fix = self._locate(view, reading) if self._frames.count else self._first_fix(reading)
        if isinstance(fix, str):
            return fix
        pose, width_px = fix.pose, view.planes.shape[2]
        pixel_m = float(fix.deviation[LEVEL] - pose.position_m[DOWN]) * self.span / width_px
        is_key = not fix.followed or abs(fix.followed.shift) >= KEYFRAME_WIDTHS
        if is_key:
            self.finder.learn(view, pixel_m)
        crowns, radius = self.finder.find(view, pixel_m), self.finder.room_m / pixel_m / width_px
        links, last = (
            Links(self._marks, crowns.spots, SAME_CROWN_RADII * max(radius, 1.5 / width_px)),
            self._frames.count - 1,
        )
        if fix.followed:
            links.claim(*self._references.crowns_from(last, fix.followed))
        if is_key:
            near, spots = self._add_keyframe(view, fix, crowns, links)
            pose, fix.deviation = self._frames.pose(last + 1), self._frames.deviation[last + 1]
        else:
            near, spots = self._claim_by_place(links, pose, view.aspect)
        inside = (np.abs(spots.real) < view.aspect / 2 - 1.1 * radius) & (np.abs(spots.imag) < 0.5 - 1.1 * radius)
        overlooked = np.array(
            sorted(set(self._marks.successor[near[inside]].tolist()) - set(links.landmarks.tolist())), int
        )
        keyframe = last + 1 if is_key else None
        return Placed(
            view, pose, fix.deviation[LEVEL], pixel_m, keyframe, crowns, links.landmarks, overlooked, links.merged
        )

    def merge_twins(self) -> list[Merger]:
        merged = merge_twins(self._marks, TWIN_RADII * self.finder.room_m)
        self.adjustment.triangulate(self._marks.successor[[kept for kept, _ in merged]])
        return merged

    def refine(self, iterations: int) -> None:
        """Adjust the whole map. Turns are not straight lines, so telemetry is first read again at the true times."""
        frames, rig = self._frames, self.adjustment.rig
        self.offset_s += float(rig[RIG_DELAY])
        rig[RIG_DELAY] = 0.0
        for k in np.flatnonzero(frames.accuracy_m[: frames.count]).tolist():
            reading = self._track.reading(frames.time_s[k] + self.offset_s)
            if reading or np.count_nonzero(frames.accuracy_m) > 1:
                frames.retell(k, reading, rig[RIG_YAW])
        self.adjustment.run(frames.count, iterations)

    def pixel_m(self, view: View) -> float | None:
        """The ground size of a frame's pixels, or None if it is not one of the survey."""
        down_m = self._frames.deviation[self._frames.count - 1, LEVEL] if self._frames.count else 0.0
        reading = self._track.reading(view.frame.time_s + self.offset_s)
        if reading is None or screening.screen(reading, down_m, None):
            return None
        return float((down_m - reading.pose.position_m[DOWN]) * self.span / view.planes.shape[2])

    def _first_fix(self, reading: Reading | None) -> _Fix | str:
        if reading is None:
            return screening.NO_TELEMETRY
        return screening.screen(reading, 0.0, None) or self._expected(reading, np.zeros(UNKNOWNS))

    def _expected(self, reading: Reading, deviation: Floats) -> _Fix:
        """Errors of position carry over from the last keyframe; those of angles are soon the rig's alone."""
        rig, frames = self.adjustment.rig, self._frames
        deviation[YAW:LEVEL] = rig[:RIG_DELAY] + rig[RIG_DELAY] * reading.turn_rad_s
        if frames.count:
            deviation[:3] += rig[RIG_DELAY] * (reading.velocity_m_s - frames.rates[frames.count - 1, :3])
        return _Fix(reading.pose, reading, deviation)

    def _locate(self, view: View, reading: Reading | None) -> _Fix | str:
        frames, last = self._frames, self._frames.count - 1
        deviation = frames.deviation[last].copy()
        range_m = deviation[LEVEL] - frames.position_m[last, DOWN]
        if reading is None:
            fix = _Fix(Pose(frames.told_position_m[last], frames.told_rotation[last]), None, deviation)
        elif reason := screening.screen(reading, deviation[LEVEL], range_m):
            return reason
        else:
            fix = self._expected(reading, deviation)
        guess = self._references.predict(fix.pose, last)
        followed = self._follower.follow(
            view, self._references[last], guess if reading else None, adrift=self._blind > 0
        )
        if not isinstance(followed, Similarity):
            return followed or fix
        slide_m, swing_rad = self._references.correction(guess, followed, last)
        if reading and (self._blind >= LONG_BLIND or abs(slide_m) < GNSS_JUMP_RAD * range_m):
            deviation[:2] += slide_m.real, slide_m.imag
            deviation[YAW] += swing_rad
            return _Fix(fix.told, reading, deviation, followed)
        slid_m = fix.told.position_m + np.array((slide_m.real, slide_m.imag, 0.0))
        return _Fix(Pose(slid_m, rotation(swing_rad, 0.0, 0.0) @ fix.told.camera_to_ned), None, deviation, followed)

    def _add_keyframe(self, view: View, fix: _Fix, crowns: Crowns, links: Links) -> tuple[Ints, Floats]:
        """Gives the landmarks that should be in view, and their spots."""
        frames, marks, keyframe = self._frames, self._marks, self._frames.count
        chain, window = frames.chain[keyframe - 1] if fix.followed else keyframe, 2
        shared = int(np.count_nonzero(links.landmarks >= 0))
        revisit = self._revisitor.revisit(view, fix.pose, chain)
        frames.add(view.frame.time_s, fix.told, fix.reading, fix.deviation, chain)
        if revisit:
            shared = min(shared, self._references[revisit.keyframe].shared(revisit.similarity, view.aspect) + 4)
            links.claim(*self._references.crowns_from(revisit.keyframe, revisit.similarity))
            if frames.chain[revisit.keyframe] != chain:
                window = min(frames.count - frames.join(chain, frames.chain[revisit.keyframe]) + 2, WINDOWS[1][1])
            if links.merged or revisit.is_far:
                window = max(window, WINDOWS[-1][1])
        if fix.reading and self._blind:
            window = max(window, min(self._blind + WINDOWS[-1][1], WINDOWS[1][1]))
        self.rejoins += window > WINDOWS[-1][1]
        self._blind = 0 if fix.reading else self._blind + 1
        if shared < FEW_CROWNS:
            self._ties.tie(view.texture, fix.followed, revisit)
        known = links.landmarks >= 0
        self._sight(crowns, links.landmarks, known)
        self.adjustment.run(window, iterations=2 if window == 2 else 4)
        pose, down_m = frames.pose(keyframe), frames.deviation[keyframe, LEVEL]
        expected = self._claim_by_place(links, pose, view.aspect)
        new = links.landmarks < 0
        links.landmarks[new] = marks.create(
            to_ground(*pose, crowns.spots[new] * self.span, down_m), down_m, crowns=True
        )
        self._sight(crowns, links.landmarks, ~known)
        self.adjustment.triangulate(links.landmarks[~known])
        self._references.append(Reference.of(view, crowns.spots, links.landmarks))
        if frames.count in RETIMED_AT:
            self.refine(iterations=1)
        elif latest := next((latest for every, latest in WINDOWS if frames.count % every == 0), 0):
            self.adjustment.run(latest)
        return expected

    def _claim_by_place(self, links: Links, pose: Pose, aspect: float) -> tuple[Ints, Floats]:
        """Landmarks that neither match brought along claim their crowns, if images tie them to this frame."""
        frames, marks = self._frames, self._marks
        near, spots = in_view(marks.point_m[: marks.count], marks.is_crown, *pose, self.span, aspect)
        seen_in = marks.last_keyframe[near]
        tied = frames.chain[seen_in] == frames.chain[frames.count - 1]
        if self._revisitor.disputed:
            tied &= seen_in >= frames.count - 3
        links.claim(spots[tied], near[tied])
        return near[tied], spots[tied]

    def _sight(self, crowns: Crowns, landmarks: Ints, chosen: Mask) -> None:
        doubts = crowns.doubt_px[chosen] * self.span / crowns.cores.shape[1]
        self._marks.sight(landmarks[chosen], self._frames.count - 1, crowns.spots[chosen] * self.span, doubts)
