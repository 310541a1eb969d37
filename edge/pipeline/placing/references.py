"""What is kept of each keyframe for later frames to be matched to, and what a pose predicts of such a match."""

import cmath
from dataclasses import dataclass
from typing import Self

import numpy as np

from edge.arrays import Array, Floats, Ints
from edge.compiled import compiled
from edge.pipeline.placing.matching import Similarity
from edge.pipeline.placing.network import LEVEL, Keyframes
from edge.pipeline.placing.projection import Pose, to_ground, to_image
from edge.pipeline.view import View

TEXTURE_STEP = 1 / 80
"""Well under the sensor's noise."""

TELLING_CROWNS, TELLING_OVERLAP = 4, 0.3
"""With less overlap, the true match may lie where the frames share too little to be tried."""


@dataclass(frozen=True, slots=True)
class Reference:
    packed: Array
    """Its texture in bytes, since a long flight keeps thousands."""
    textured: bool
    spots: Array
    landmarks: Ints
    """Both (crowns,)."""

    @classmethod
    def of(cls, view: View, spots: Array, landmarks: Ints) -> Self:
        return cls(_packed(view.texture), view.textured, spots, landmarks)

    @property
    def texture(self) -> Floats:
        return np.multiply(self.packed, TEXTURE_STEP, dtype=np.float32)

    def spots_in(self, similarity: Similarity) -> Array:
        """Where its crowns lie in a frame that matches it so."""
        return (self.spots - similarity.shift) / similarity.turn

    def shared(self, similarity: Similarity, aspect: float) -> int:
        """How many of its crowns such a frame holds."""
        spots = self.spots_in(similarity)
        return int(np.count_nonzero((np.abs(spots.real) < aspect / 2) & (np.abs(spots.imag) < 0.5)))

    def is_telling(self, similarity: Similarity, aspect: float) -> bool:
        """Whether such a match holds enough to overrule what was expected. Any two trees look like any other two."""
        return self.shared(similarity, aspect) >= TELLING_CROWNS and similarity.overlap(aspect) >= TELLING_OVERLAP


class References(list[Reference]):
    """One for each keyframe."""

    def __init__(self, keyframes: Keyframes, span: float) -> None:
        self.keyframes, self.span = keyframes, span

    def predict(self, pose: Pose, keyframe: int) -> Similarity:
        frames = self.keyframes
        return Similarity(*_predicted(*pose, *frames.pose(keyframe), frames.deviation[keyframe, LEVEL], self.span))

    def correction(self, guess: Similarity, seen: Similarity, keyframe: int) -> tuple[complex, float]:
        """The slide on the ground and the turn that take a pose's predicted match to the one seen."""
        frames, rays = self.keyframes, np.array((guess.shift, seen.shift)) * self.span
        expected, found = to_ground(*frames.pose(keyframe), rays, frames.deviation[keyframe, LEVEL]).tolist()
        return found - expected, cmath.phase(seen.turn / guess.turn)

    def crowns_from(self, keyframe: int, similarity: Similarity) -> tuple[Array, Ints]:
        return self[keyframe].spots_in(similarity), self[keyframe].landmarks


@compiled
def _packed(texture: Floats) -> Array:
    return np.asarray(np.rint(np.clip(texture / TEXTURE_STEP, -127, 127)), np.int8)


@compiled
def _predicted(
    position: Floats, r: Floats, other_position: Floats, other_r: Floats, down_m: float, span: float
) -> tuple[complex, complex]:
    places = to_ground(position, r, np.array((0j, span / 4 + 0j)), down_m)
    points = np.array(((places[0].real, places[0].imag, down_m), (places[1].real, places[1].imag, down_m)))
    rays = to_image(other_position, other_r, points)
    return (rays[1] - rays[0]) / (span / 4), rays[0] / span
