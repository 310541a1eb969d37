"""Matching each frame to the last keyframe, which also shows whether it is blurred or knocked."""

import math

from edge.pipeline.placing import screening
from edge.pipeline.placing.matcher import Matcher
from edge.pipeline.placing.matching import MIN_OVERLAP, Similarity, sharpness
from edge.pipeline.placing.references import Reference
from edge.pipeline.view import View

BLURRED_SHARPNESS = 0.5

SAME_IMAGE = 0.9995
"""Noise keeps two exposures from correlating this well."""

KNOCK_RAD = math.radians(4)
"""An image this far from where telemetry points was taken with the gimbal knocked, or else GNSS has jumped."""

GNSS_JUMP_RAD = math.radians(10)
"""A position this far from where the image lies is not believed: 9 m from 50 m up."""

PATIENCE = 2
"""After this many frames in a row that do not fit the last keyframe, the fault is taken to be elsewhere."""


class Follower:
    def __init__(self, span: float) -> None:
        self._span, self._matcher = span, Matcher(usual_misfit=0.03)
        self._motion, self._misfits = Similarity(1 + 0j, 0j), 0
        self._overruled = False
        """Whether the last image was believed against telemetry."""

    def follow(self, view: View, last: Reference, guess: Similarity | None, *, adrift: bool) -> Similarity | str | None:
        """The match, or a reason to set the frame aside, or None if it begins a new chain.

        Without telemetry there is no guess, and the aircraft is expected to go on as it did. When telemetry comes
        back the map is `adrift`, so an image that disagrees with it is no sign of a knock.
        """
        texture, onward = last.texture, Similarity(1 + 0j, self._motion.shift * (1 + self._misfits))
        expected = guess or onward
        overlap = expected.overlap(view.aspect)
        if guess and overlap < MIN_OVERLAP and onward.overlap(view.aspect) < MIN_OVERLAP:
            return None
        textured = view.textured and last.textured
        found = self._matcher.match(view.texture, texture, expected, lost=textured)
        if guess and textured and not found:  # GNSS may have jumped.
            found = self._matcher.match(view.texture, texture, onward, lost=False)
        if not (found or guess):
            return screening.NO_TELEMETRY
        miss_rad = abs(found.similarity.shift - guess.shift) * self._span if found and guess else 0.0
        knocked = miss_rad > KNOCK_RAD
        # A frame that went on as the last did, and is far from where it is told to be, was not knocked.
        steady = found and abs(found.similarity.shift - onward.shift) * self._span < KNOCK_RAD / 2
        jumped = steady and miss_rad > GNSS_JUMP_RAD
        if found and found.correlation > SAME_IMAGE:
            return screening.REPEATED
        reason = None
        if found and sharpness(view.texture, texture, *found.similarity) < BLURRED_SHARPNESS:
            reason = screening.BLURRED
        elif knocked and not (adrift or jumped or self._overruled):
            reason = screening.TILTED
        elif not found and textured and overlap > 2 * MIN_OVERLAP:
            reason = screening.UNMATCHED
        if reason and self._misfits < PATIENCE:
            self._misfits += 1
            return reason
        if knocked and found and not (self._matcher.is_good(found) and last.is_telling(found.similarity, view.aspect)):
            found = None
        self._overruled = bool(knocked and found)
        if found:
            self._matcher.learn(found)
        self._motion = Similarity(1 + 0j, (found.similarity if found else expected).shift / (1 + self._misfits))
        self._misfits = 0
        return found.similarity if found else None
