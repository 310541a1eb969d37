"""Matching a keyframe to one of an earlier lane, which is what stops the lanes from drifting apart.

Keyframes that images tie together form a chain. Within a chain the map predicts a match to a fraction of a crown, so
one that lands further off is a neighbouring tree until proved otherwise. Between chains there is only telemetry.
"""

from typing import NamedTuple

import numpy as np

from edge.arrays import Array, Ints
from edge.compiled import compiled
from edge.pipeline.placing.matcher import Matcher
from edge.pipeline.placing.matching import Similarity
from edge.pipeline.placing.network import DOWN, LEVEL
from edge.pipeline.placing.projection import Pose, centre_of
from edge.pipeline.placing.references import References
from edge.pipeline.view import View

LEFT_BEHIND_WIDTHS = 1.0
"""A keyframe this far back along the path is in view only if the path has come round to it."""

AGREEMENT_WIDTHS, DRIFT_WIDTHS = 0.035, 0.002
"""How far a match may lie from the map's prediction, and how much more for each keyframe since the last such match."""

TELEMETRY_WIDTHS = 0.09
"""The same between chains: 1.6 m from 50 m up."""

ENOUGH_VOTES = 3
"""A larger correction needs these, from keyframes in a row: one for a match, one more if it is a good one, and one more
if telemetry may well be that far out."""

LEAST_OVERLAP = 0.18


class Revisit(NamedTuple):
    keyframe: int
    similarity: Similarity
    is_far: bool
    """Whether it corrects the map by more than one keyframe can take up."""


class Revisitor:
    def __init__(self, references: References) -> None:
        self._references, self._matcher = references, Matcher(usual_misfit=0.045)
        self._tied = 0
        """The last keyframe that was matched to an earlier lane."""
        self._slide_m, self._votes = 0j, 0
        """A correction that the latest keyframes ask for, and how strongly."""

    @property
    def disputed(self) -> bool:
        """Whether the latest image contradicted the map, and waits for the next to bear it out."""
        return self._votes > 0

    def revisit(self, view: View, pose: Pose, chain: int) -> Revisit | None:
        frames, votes, self._votes = self._references.keyframes, self._votes, 0
        if not frames.count:
            return None
        last = frames.count - 1
        centre = centre_of(*pose, frames.deviation[last, LEVEL])
        width_m = (frames.deviation[last, LEVEL] - pose.position_m[DOWN]) * self._references.span
        behind = frames.path_m[:last].searchsorted(frames.path_m[last] - LEFT_BEHIND_WIDTHS * width_m)
        for older in _nearest(frames.centre[: frames.count], frames.chain, centre, chain, behind):
            if older < 0 or (guess := self._references.predict(pose, older)).overlap(view.aspect) < LEAST_OVERLAP:
                continue
            reference, joined = self._references[older], frames.chain[older] == chain
            found = self._matcher.confirm(view.texture, reference.texture, guess) if joined else None
            if not (found := found or self._matcher.match(view.texture, reference.texture, guess, lost=False)):
                continue
            slide_m, _ = self._references.correction(guess, found.similarity, older)
            drift = min(DRIFT_WIDTHS * (frames.count - max(self._tied, older)), AGREEMENT_WIDTHS)
            if abs(slide_m) > (AGREEMENT_WIDTHS + drift) * width_m:
                if not reference.is_telling(found.similarity, view.aspect):
                    continue
                good, agrees = self._matcher.is_good(found), abs(slide_m - self._slide_m) < AGREEMENT_WIDTHS * width_m
                plausible = good and not joined and abs(slide_m) < TELEMETRY_WIDTHS * width_m
                self._slide_m, self._votes = slide_m, 1 + good + plausible + agrees * votes
                if self._votes < ENOUGH_VOTES:
                    return None
            self._tied, self._votes = frames.count, 0
            self._matcher.learn(found)
            return Revisit(older, found.similarity, abs(slide_m) > AGREEMENT_WIDTHS / 2 * width_m)
        return None


@compiled
def _nearest(centres: Array, chains: Ints, to: complex, chain: int, behind: int) -> tuple[int, int]:
    """The nearest keyframe of another chain, and the nearest of this one that was left behind; -1 for none."""
    nearest, least = np.full(2, -1), np.full(2, np.inf)
    for k in range(len(centres)):
        own, away = int(chains[k] == chain), centres[k] - to
        if (k < behind or not own) and away.real**2 + away.imag**2 < least[own]:
            nearest[own], least[own] = k, away.real**2 + away.imag**2
    return nearest[0], nearest[1]
