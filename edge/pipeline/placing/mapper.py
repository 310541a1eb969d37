"""Placing each frame, and saying which landmark each of its crowns is.

A frame is matched to the last keyframe and to one of an earlier lane. Those matches, not nearness on the ground,
decide which crown is which, so GNSS may be wrong by more than a tree. A frame of new ground becomes a keyframe.
"""

import cmath
import math
from dataclasses import dataclass

import numpy as np

from edge.arrays import Array, Floats, Ints
from edge.compiled import compiled
from edge.formats.settings import Settings
from edge.pipeline.placing import screening
from edge.pipeline.placing.adjustment import Adjustment
from edge.pipeline.placing.matcher import Matcher
from edge.pipeline.placing.matching import MIN_OVERLAP, Match, Similarity
from edge.pipeline.placing.network import DOWN, LEVEL, RIG_DELAY, UNKNOWNS, YAW, deviated
from edge.pipeline.placing.projection import Pose, rotation, span_of, to_ground, to_image
from edge.pipeline.placing.track import Reading
from edge.pipeline.trees.crowns import CrownFinder, Crowns
from edge.pipeline.view import View

KEYFRAME_WIDTHS = 0.14
"""A frame that has moved this far from the last keyframe becomes the next."""

WINDOWS = ((256, 768), (64, 192), (16, 48), (4, 12), (1, 2))
"""(every, latest): wider adjustments are rarer in step, so the cost a frame is bounded however long the flight."""

SAME_CROWN_RADII = 0.7

BLURRED_SHARPNESS = 0.5

KNOCK_RAD = math.radians(4)
"""An image this far from where telemetry points was taken with the gimbal knocked, or else GNSS has jumped."""

PATIENCE = 2
"""After this many frames in a row that do not fit the last keyframe, the fault is taken to be elsewhere."""

FEW_TIES = 6
TIE_DOUBT_WIDTHS = 0.004
"""With fewer crowns than this in common, the match itself ties two keyframes, at four points and this well."""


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
    merged: list[tuple[int, int]]
    """(kept, lost) landmarks that proved to be one."""


@dataclass(frozen=True, slots=True)
class _Reference:
    """What is kept of a keyframe, for later frames to be matched to."""

    texture: Floats
    textured: bool
    spots: Array
    landmarks: Ints


class Mapper:
    def __init__(self, settings: Settings, yaw_rad: float) -> None:
        self.adjustment = Adjustment(yaw_rad)
        self.span = span_of(settings.camera.fov_deg)
        self._frames, self._marks = self.adjustment.keyframes, self.adjustment.landmarks
        self._finder = CrownFinder(settings.block.tree_spacing_m)
        self._along, self._across = Matcher(usual_misfit=0.03), Matcher(usual_misfit=0.06)
        self._references: list[_Reference] = []
        self._anchor = -1
        """The keyframe that the last frame was nearest to."""
        self._motion, self._misfits = Similarity(1 + 0j, 0j), 0

    def place(self, view: View, reading: Reading | None) -> Placed | str:
        """The placed frame, or the reason for setting it aside."""
        frames, anchor = self._frames, self._anchor
        deviation = frames.deviation[anchor].copy() if frames.count else np.zeros(UNKNOWNS)
        if reading:
            range_m = deviation[LEVEL] - frames.position_m[anchor, DOWN] if frames.count else None
            if reason := screening.screen(reading, deviation[LEVEL], range_m):
                return reason
            self._expect_errors(deviation, reading)
        elif not frames.count:
            return screening.NO_TELEMETRY
        told = reading.pose if reading else Pose(frames.told_position_m[anchor], frames.told_rotation[anchor])
        pose, found = Pose(*deviated(*told, deviation)), None
        if frames.count:
            guess = self._similarity(pose, anchor)
            found, reason = self._follow(view, guess if reading else None)
            if reason:
                return reason
            if found:
                slide_m, swing_rad = self._correction(guess, found.similarity, anchor)
                if reading and abs(slide_m) < KNOCK_RAD * (deviation[LEVEL] - pose.position_m[DOWN]) * 2.5:
                    deviation[[0, 1, YAW]] += slide_m.real, slide_m.imag, swing_rad
                else:
                    slide = np.array((slide_m.real, slide_m.imag, 0.0))
                    told, reading = (
                        Pose(told.position_m + slide, rotation(swing_rad, 0.0, 0.0) @ told.camera_to_ned),
                        None,
                    )
                pose = Pose(*deviated(*told, deviation))
        return self._take(view, told, reading, deviation, pose, found)

    def pixel_m(self, view: View, reading: Reading) -> float | None:
        """The ground size of a frame's pixels, or None if it is not one of the survey."""
        down_m = self._frames.deviation[self._anchor, LEVEL] if self._frames.count else 0.0
        if screening.screen(reading, down_m, None):
            return None
        return float((down_m - reading.pose.position_m[DOWN]) * self.span / view.planes.shape[2])

    def _expect_errors(self, deviation: Floats, reading: Reading) -> None:
        """Position errors carry over from the anchor; those of angles are soon the rig's alone."""
        rig = self.adjustment.rig
        deviation[YAW:LEVEL] = rig[:RIG_DELAY] + rig[RIG_DELAY] * reading.turn_rad_s
        if self._frames.count:
            deviation[:3] += rig[RIG_DELAY] * (reading.velocity_m_s - self._frames.rates[self._anchor, :3])

    def _follow(self, view: View, guess: Similarity | None) -> tuple[Match | None, str | None]:
        """The match to the anchor, or a reason to set the frame aside; neither, if it begins a new chain."""
        anchor = self._references[self._anchor]
        expected = guess or self._motion
        if expected.overlap(view.aspect) < MIN_OVERLAP and guess and self._motion.overlap(view.aspect) < MIN_OVERLAP:
            return None, None
        found = self._along.match(view.texture, anchor.texture, expected, lost=view.textured and anchor.textured)
        reason = None
        if found and found.sharpness < BLURRED_SHARPNESS:
            reason = screening.BLURRED
        elif found and guess and abs(found.similarity.shift - guess.shift) * self.span > KNOCK_RAD:
            reason = screening.TILTED
        elif not found and view.textured and anchor.textured and expected.overlap(view.aspect) > 2 * MIN_OVERLAP:
            reason = screening.UNMATCHED
        if not (found or guess):
            return None, screening.NO_TELEMETRY
        if reason and self._misfits < PATIENCE:
            self._misfits += 1
            return None, reason
        self._misfits, self._motion = 0, Similarity(1 + 0j, (found.similarity if found else expected).shift)
        return found, None

    def _take(
        self, view: View, told: Pose, reading: Reading | None, deviation: Floats, pose: Pose, found: Match | None
    ) -> Placed:
        frames, marks = self._frames, self._marks
        width_px = view.planes.shape[2]
        pixel_m = (deviation[LEVEL] - pose.position_m[DOWN]) * self.span / width_px
        is_key = not found or abs(found.similarity.shift) >= KEYFRAME_WIDTHS
        if is_key:
            self._finder.learn(view, pixel_m)
        crowns = self._finder.find(view, pixel_m)
        links = _Links(crowns, SAME_CROWN_RADII * max(self._finder.radius_m / pixel_m, 1.5) / width_px)
        if found:
            self._link(links, self._anchor, found.similarity)
        tied, keyframe = int((links.landmarks >= 0).sum()), None
        if is_key:
            if older := self._older_match(view, pose):
                self._link(links, *older)
            keyframe = frames.add(view.frame.time_s, told, reading, deviation)
            if found and tied < FEW_TIES:
                self._tie(keyframe, found.similarity, view.aspect)
            known = self._sight(keyframe, crowns, links.landmarks, links.landmarks >= 0, width_px)
            self.adjustment.run(2, iterations=2)
            pose, deviation = frames.pose(keyframe), frames.deviation[keyframe]
        near, spots = _in_view(marks.point_m[: marks.count], marks.is_crown, *pose, self.span, view.aspect)
        self._claim(links, spots, near)
        if keyframe is not None:
            new = links.landmarks < 0
            places = to_ground(*pose, crowns.spots[new] * self.span, deviation[LEVEL])
            links.landmarks[new] = marks.create(places, deviation[LEVEL], crowns=True)
            self.adjustment.triangulate(
                links.landmarks[self._sight(keyframe, crowns, links.landmarks, ~known, width_px)]
            )
            self._references.append(_Reference(view.texture, view.textured, crowns.spots, links.landmarks))
            self._anchor = keyframe
            latest = next(latest for every, latest in WINDOWS if frames.count % every == 0)
            if latest > 2 or links.merged:
                self.adjustment.run(max(latest, 12))
        margin = 1.1 * self._finder.radius_m / pixel_m / width_px
        inside = (np.abs(spots.real) < view.aspect / 2 - margin) & (np.abs(spots.imag) < 0.5 - margin)
        overlooked = np.array(sorted(set(marks.successor[near[inside]].tolist()) - set(links.landmarks.tolist())), int)
        return Placed(
            view, pose, deviation[LEVEL], pixel_m, keyframe, crowns, links.landmarks, overlooked, links.merged
        )

    def _sight(self, keyframe: int, crowns: Crowns, landmarks: Ints, chosen: Array, width_px: int) -> Array:
        doubts = crowns.doubt_px[chosen] * self.span / width_px
        self._marks.sight(landmarks[chosen], keyframe, crowns.spots[chosen] * self.span, doubts)
        return chosen

    def _link(self, links: "_Links", keyframe: int, similarity: Similarity) -> None:
        reference = self._references[keyframe]
        self._claim(links, (reference.spots - similarity.shift) / similarity.turn, reference.landmarks)

    def _claim(self, links: "_Links", spots: Array, landmarks: Ints) -> None:
        """Each landmark claims the crown at its spot. Two that claim one crown are one."""
        marks = self._marks
        for crown, claimant in _claims(
            links.crowns.spots, links.landmarks, spots, marks.successor[landmarks], links.reach
        ):
            kept, lost = sorted((int(marks.successor[links.landmarks[crown]]), int(marks.successor[claimant])))
            if kept != lost and marks.merge(kept, lost):
                links.landmarks[crown] = kept
                links.merged.append((kept, lost))

    def _tie(self, keyframe: int, similarity: Similarity, aspect: float) -> None:
        middle = -similarity.shift / similarity.turn / 2
        spots = middle + 0.3 * (min(aspect, 1.0) - abs(similarity.shift)) * np.array((1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j))
        down_m, doubts = self._frames.deviation[keyframe, LEVEL], np.full(4, TIE_DOUBT_WIDTHS * self.span)
        ids = self._marks.create(
            to_ground(*self._frames.pose(keyframe), spots * self.span, down_m), down_m, crowns=False
        )
        self._marks.sight(ids, self._anchor, (similarity.turn * spots + similarity.shift) * self.span, doubts)
        self._marks.sight(ids, keyframe, spots * self.span, doubts)

    def _older_match(self, view: View, pose: Pose) -> tuple[int, Similarity] | None:
        """The nearest keyframe that the path has left and come back to, if the frame matches it."""
        frames, anchor = self._frames, self._anchor
        if not frames.count:
            return None
        width_m = (frames.deviation[anchor, LEVEL] - pose.position_m[DOWN]) * self.span
        path_m = frames.path_m[anchor] + math.dist(pose.position_m, frames.position_m[anchor])
        older = _nearest(
            frames.position_m[: frames.path_m[: frames.count].searchsorted(path_m - 1.2 * width_m)], pose.position_m
        )
        if older < 0 or (guess := self._similarity(pose, older)).overlap(view.aspect) < MIN_OVERLAP:
            return None
        found = self._across.match(view.texture, self._references[older].texture, guess, lost=False)
        return (older, found.similarity) if found else None

    def _similarity(self, pose: Pose, keyframe: int) -> Similarity:
        """What a pose predicts of a match to a keyframe."""
        return Similarity(
            *_predicted(*pose, *self._frames.pose(keyframe), self._frames.deviation[keyframe, LEVEL], self.span)
        )

    def _correction(self, guess: Similarity, seen: Similarity, keyframe: int) -> tuple[complex, float]:
        """The slide on the ground and the turn that take a pose's predicted match to the one seen."""
        rays = np.array((guess.shift, seen.shift)) * self.span
        expected, found = to_ground(*self._frames.pose(keyframe), rays, self._frames.deviation[keyframe, LEVEL])
        return found - expected, cmath.phase(seen.turn / guess.turn)


class _Links:
    """Which landmark each of a frame's crowns is, as far as is known yet."""

    def __init__(self, crowns: Crowns, reach: float) -> None:
        self.crowns, self.reach = crowns, reach
        self.landmarks = np.full(len(crowns), -1)
        self.merged: list[tuple[int, int]] = []


@compiled
def _claims(crowns: Array, owners: Ints, spots: Array, claimants: Ints, reach: float) -> list[tuple[int, int]]:
    """Give each unowned crown to its nearest claimant, and list the (crown, claimant) disputes."""
    nearest, gaps = np.full(len(spots), -1), np.full(len(spots), reach)
    for j in range(len(spots)):
        for crown in range(len(crowns)):
            if abs(crowns[crown].real - spots[j].real) < gaps[j] and abs(crowns[crown] - spots[j]) < gaps[j]:
                nearest[j], gaps[j] = crown, abs(crowns[crown] - spots[j])
    disputes = []
    for j in np.argsort(gaps):
        if nearest[j] >= 0 and claimants[j] not in owners:
            if owners[nearest[j]] < 0:
                owners[nearest[j]] = claimants[j]
            else:
                disputes.append((nearest[j], claimants[j]))
    return disputes


@compiled
def _in_view(
    points: Floats, is_crown: Array, position: Floats, r: Floats, span: float, aspect: float
) -> tuple[Ints, Array]:
    """The crown landmarks within a frame, and their spots."""
    ids, spots, count = np.empty(len(points), np.int64), to_image(position, r, points), 0
    for i in range(len(points)):
        if is_crown[i] and abs(spots[i].real) < span * aspect / 2 and abs(spots[i].imag) < span / 2:
            ids[count], spots[count] = i, spots[i] / span
            count += 1
    return ids[:count], spots[:count]


@compiled
def _nearest(positions: Floats, to: Floats) -> int:
    best, least = -1, np.inf
    for k in range(len(positions)):
        squared = (positions[k, 0] - to[0]) ** 2 + (positions[k, 1] - to[1]) ** 2
        if squared < least:
            best, least = k, squared
    return best


@compiled
def _predicted(
    position: Floats, r: Floats, other_position: Floats, other_r: Floats, down_m: float, span: float
) -> tuple[complex, complex]:
    places = to_ground(position, r, np.array((0j, span / 4 + 0j)), down_m)
    points = np.array(((places[0].real, places[0].imag, down_m), (places[1].real, places[1].imag, down_m)))
    rays = to_image(other_position, other_r, points)
    return (rays[1] - rays[0]) / (span / 4), rays[0] / span
