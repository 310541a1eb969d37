"""What the views of each landmark add up to, and which landmarks are trees."""

import numpy as np

from edge.arrays import Floats, Ints, Mask
from edge.pipeline.columns import Columns, column

VIEWS, CHANCES, WEIGHT, SCORE, AFFECTED, RADIUS_M, LEAFINESS, ROUNDNESS, ALBEDO = range(9)
"""The sums kept for each landmark. Those from SCORE on are weighted by each view's quality."""

LEAST_SEEN = 0.5
"""A tree is found in most of the frames that hold it; a tuft of weeds comes and goes with the noise."""

LEAST_LEAFINESS = 0.78
LEAST_RADIUS = 0.35
"""Both are shares of the typical tree's."""

STRAY_LEAFINESS, STRAY_RADIUS, STRAY_SEEN = 0.87, 0.55, 0.7
"""A crown that stands in no row has only its looks to vouch for it, so more is asked."""

LEAST_ROUNDNESS = 0.7


class Census(Columns):
    def __init__(self) -> None:
        self.sums, self.best_quality = column(9), column()
        self._typical_leafiness = self.typical_radius_m = 0.0

    def reach(self, landmarks: int) -> None:
        self.add_rows(landmarks - self.count)

    def add(self, ids: Ints, quality: Floats, measures: Floats, overlooked: Ints) -> None:
        """One frame's views; `measures` is (6, n), from SCORE on."""
        self.sums[ids, :WEIGHT] += 1
        self.sums[ids, WEIGHT] += quality
        self.sums[ids, SCORE:] += (measures * quality).T
        self.sums[overlooked, CHANCES] += 1

    def merge(self, kept: int, lost: int) -> None:
        self.sums[kept] += self.sums[lost]
        self.sums[kept, CHANCES] = max(self.sums[kept, VIEWS], self.sums[kept, CHANCES] - self.sums[lost, VIEWS])
        self.sums[lost] = 0

    def means(self, ids: Ints) -> Floats:
        """(n, 9) with the weighted sums turned into means."""
        means = self.sums[ids]
        means[:, SCORE:] /= means[:, WEIGHT, None] + 1e-12
        return means  # type: ignore[no-any-return]

    def learn(self, ids: Ints) -> None:
        """What a typical tree is like. Weeds may outnumber trees, so the leafier half of the steady crowns decides."""
        means = self.means(ids)
        means = means[_steady(means, STRAY_SEEN) & (means[:, VIEWS] >= min(2, means[:, VIEWS].max(initial=0)))]
        if len(means):
            leafy = means[means[:, LEAFINESS] >= 0.85 * np.quantile(means[:, LEAFINESS], 0.85)]
            self._typical_leafiness, self.typical_radius_m = np.median(leafy[:, [LEAFINESS, RADIUS_M]], axis=0).tolist()

    def grade(self, means: Floats) -> tuple[Mask, Mask]:
        """Which could be trees if they stand in a row, and which are trees wherever they stand."""
        leafiness = means[:, LEAFINESS] / (self._typical_leafiness or np.inf)
        radius = means[:, RADIUS_M] / (self.typical_radius_m or np.inf)
        likely = _steady(means, LEAST_SEEN) & (leafiness >= LEAST_LEAFINESS) & (radius >= LEAST_RADIUS)
        return likely, _steady(means, STRAY_SEEN) & (leafiness >= STRAY_LEAFINESS) & (radius >= STRAY_RADIUS)


def _steady(means: Floats, least_seen: float) -> Mask:
    seen = (means[:, WEIGHT] > 0) & (means[:, VIEWS] >= least_seen * means[:, CHANCES])
    return seen & (means[:, ROUNDNESS] >= LEAST_ROUNDNESS)  # type: ignore[no-any-return]
