"""What is kept of each keyframe for later frames to be matched to, and what a pose predicts of such a match."""

import cmath
from dataclasses import dataclass

import numpy as np

from edge.arrays import Array, Floats, Ints
from edge.compiled import compiled
from edge.pipeline.placing.matching import Similarity
from edge.pipeline.placing.network import LEVEL, Keyframes
from edge.pipeline.placing.projection import Pose, to_ground, to_image


@dataclass(frozen=True, slots=True)
class Reference:
    texture: Floats
    textured: bool
    spots: Array
    landmarks: Ints
    """Both (crowns,)."""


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
        """Where a keyframe's crowns lie in a frame that matches it so, and their landmarks."""
        return (self[keyframe].spots - similarity.shift) / similarity.turn, self[keyframe].landmarks


@compiled
def _predicted(
    position: Floats, r: Floats, other_position: Floats, other_r: Floats, down_m: float, span: float
) -> tuple[complex, complex]:
    places = to_ground(position, r, np.array((0j, span / 4 + 0j)), down_m)
    points = np.array(((places[0].real, places[0].imag, down_m), (places[1].real, places[1].imag, down_m)))
    rays = to_image(other_position, other_r, points)
    return (rays[1] - rays[0]) / (span / 4), rays[0] / span
