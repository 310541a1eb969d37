"""Placing each frame, and saying which landmark each of its crowns is.

A frame is matched to the last keyframe and to one of an earlier lane. Those matches, not nearness on the ground,
decide which crown is which, so GNSS may be wrong by more than a tree. A frame of new ground becomes a keyframe.
"""

from dataclasses import dataclass

import numpy as np

from edge.arrays import Array, Ints, Mask
from edge.formats.settings import Settings
from edge.pipeline.placing import screening
from edge.pipeline.placing.adjustment import Adjustment
from edge.pipeline.placing.clock import Timing
from edge.pipeline.placing.links import Links, Merger, in_view, merge_twins
from edge.pipeline.placing.locating import Fix, Locator
from edge.pipeline.placing.network import DOWN, LEVEL, RIG_DELAY, RIG_YAW
from edge.pipeline.placing.projection import Pose, span_of, to_ground
from edge.pipeline.placing.references import Reference, References
from edge.pipeline.placing.revisiting import Revisitor
from edge.pipeline.placing.ties import Ties
from edge.pipeline.placing.track import Track
from edge.pipeline.trees.crowns import CrownFinder, Crowns
from edge.pipeline.view import View

KEYFRAME_WIDTHS = 0.14
"""A frame that has moved this far from the last keyframe becomes the next."""

NEAR_WINDOW, WIDEST_WINDOW = 12, 192
WINDOWS = ((64, WIDEST_WINDOW), (16, 48), (4, NEAR_WINDOW))
"""(every, latest): wider adjustments are rarer in step, so the cost a frame is bounded however long the flight."""

RETIMED_AT = (32, 48)
"""Keyframes: by now a turn or two has shown the clock offset to a few hundredths of a second."""

SAME_CROWN_RADII, TWIN_RADII = 0.7, 1.1
"""How near a crown a landmark must fall to claim it; and how near each other two landmarks may be one."""

WHOLE_CROWN_RADII = 1.1
"""A landmark this far inside a frame should have been found in it."""

FEW_CROWNS_ALONG, FEW_CROWNS_ACROSS = 12, 8
"""With fewer than these in common with the last keyframe, or with an earlier lane's, tie points are used too."""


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


class Mapper:
    def __init__(self, settings: Settings, track: Track, timing: Timing) -> None:
        self.adjustment = Adjustment(timing.yaw_rad)
        self.offset_s, self._track = timing.offset_s, track
        """Add it to a frame's time to get telemetry's."""
        self.span = span_of(settings.camera.fov_deg)
        self._frames, self._marks = self.adjustment.keyframes, self.adjustment.landmarks
        self.finder = CrownFinder(settings.block.tree_spacing_m)
        self._references = References(self._frames, self.span)
        self._locator, self._revisitor = Locator(self.adjustment, self._references), Revisitor(self._references)
        self._ties = Ties(self._marks, self._references)
        self.rejoins = 0
        """How often a chain or telemetry has been rejoined, which may move many trees."""

    def place(self, view: View) -> Placed | str:
        """The placed frame, or the reason for setting it aside."""
        fix = self._locator.locate(view, self._track.reading(view.frame.time_s + self.offset_s))
        if isinstance(fix, str):
            return fix
        pose, down_m, width_px = fix.pose, float(fix.deviation[LEVEL]), view.planes.shape[2]
        pixel_m = float(down_m - pose.position_m[DOWN]) * self.span / width_px
        keyframe = None if fix.followed and abs(fix.followed.shift) < KEYFRAME_WIDTHS else self._frames.count
        if keyframe is not None:
            self.finder.learn(view, pixel_m)
        crowns, radius = self.finder.find(view, pixel_m), self.finder.room_m / pixel_m / width_px
        links = Links(self._marks, crowns.spots, SAME_CROWN_RADII * max(radius, 1.5 / width_px))
        if fix.followed:
            links.claim(*self._references.crowns_from(self._frames.count - 1, fix.followed))
        if keyframe is None:
            near, spots = self._claim_by_place(links, pose, view.aspect)
        else:
            near, spots = self._add_keyframe(view, fix, crowns, links)
            pose, down_m = self._frames.pose(keyframe), float(self._frames.deviation[keyframe, LEVEL])
        margin = WHOLE_CROWN_RADII * radius
        inside = (np.abs(spots.real) < view.aspect / 2 - margin) & (np.abs(spots.imag) < 0.5 - margin)
        overlooked = links.unlinked(near[inside])
        return Placed(view, pose, down_m, pixel_m, keyframe, crowns, links.landmarks, overlooked, links.merged)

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

    def _add_keyframe(self, view: View, fix: Fix, crowns: Crowns, links: Links) -> tuple[Ints, Array]:
        """Gives the landmarks that should be in view, and their spots."""
        frames, marks, keyframe = self._frames, self._marks, self._frames.count
        chain, window = frames.chain[keyframe - 1] if fix.followed else keyframe, 2
        if fix.reading and frames.blind:
            window = frames.blind + NEAR_WINDOW
        few_crowns = bool(np.count_nonzero(links.landmarks >= 0) < FEW_CROWNS_ALONG)
        revisit = self._revisitor.revisit(view, fix.pose, chain)
        frames.add(view.frame.time_s, fix.told, fix.reading, fix.deviation, chain)
        if revisit:
            older, similarity, is_far = revisit
            few_crowns |= self._references[older].shared(similarity, view.aspect) < FEW_CROWNS_ACROSS
            links.claim(*self._references.crowns_from(older, similarity))
            if frames.chain[older] != chain:
                window = max(window, frames.count - frames.join(chain, frames.chain[older]) + 2)
            if links.merged or is_far:
                window = max(window, NEAR_WINDOW)
        self.rejoins += window > NEAR_WINDOW
        if few_crowns:
            self._ties.tie(view.texture, fix.followed, revisit)
        known = links.landmarks >= 0
        self._sight(crowns, links.landmarks, known)
        self.adjustment.run(min(window, WIDEST_WINDOW), iterations=2 if window == 2 else 4)
        pose, down_m = frames.pose(keyframe), frames.deviation[keyframe, LEVEL]
        expected = self._claim_by_place(links, pose, view.aspect)
        new = links.landmarks < 0
        places = to_ground(*pose, crowns.spots[new] * self.span, down_m)
        links.landmarks[new] = marks.create(places, down_m, crowns=True)
        self._sight(crowns, links.landmarks, ~known)
        self.adjustment.triangulate(links.landmarks[~known])
        self._references.append(Reference.of(view, crowns.spots, links.landmarks))
        if frames.count in RETIMED_AT:
            self.refine(iterations=1)
        elif latest := next((latest for every, latest in WINDOWS if frames.count % every == 0), 0):
            self.adjustment.run(latest)
        return expected

    def _claim_by_place(self, links: Links, pose: Pose, aspect: float) -> tuple[Ints, Array]:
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
