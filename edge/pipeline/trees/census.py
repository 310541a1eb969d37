"""What the views of each landmark add up to, and which landmarks are trees."""

from typing import NamedTuple

import numpy as np

from edge.arrays import Floats, Ints, Mask
from edge.pipeline.columns import Columns, column

VIEWS, CHANCES, WEIGHT, SCORE, AFFECTED, RADIUS_M, LEAFINESS, ROUNDNESS, ALBEDO = range(9)
"""The sums kept for each landmark. Those from SCORE on are weighted by each view's quality."""


class Standard(NamedTuple):
    """The least that a landmark must show. Leafiness and radius are shares of the typical tree's."""

    seen: float
    """Of the frames that hold it. A tuft of weeds comes and goes with the noise."""
    leafiness: float
    radius: float
    roundness: float


PLAIN = Standard(seen=0.7, leafiness=0.88, radius=0.45, roundness=0.68)
"""A tree by its looks alone. Only these lay out the rows: one thicket taken for a tree would shift every number."""

GREEN = Standard(seen=0.4, leafiness=0.94, radius=0.45, roundness=0.5)
"""Leafier than any weed, but hard to part from its neighbours."""

STOUT = Standard(seen=0.9, leafiness=0.75, radius=0.7, roundness=0.7)
"""A tree in all but its colour. If it is as tall as its neighbour, it may lengthen a row."""

POSSIBLE = Standard(seen=0.4, leafiness=0.75, radius=0.3, roundness=0.5)
"""A sick or young tree may look like weeds. It is a tree if it stands where one was planted."""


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
        return means

    def learn(self, ids: Ints) -> None:
        """What a typical tree is like. Weeds may outnumber trees, so the leafier half of the steady crowns decides."""
        means = self.means(ids)
        means = means[_steady(means, PLAIN) & (means[:, VIEWS] >= min(2, means[:, VIEWS].max(initial=0)))]
        if len(means):
            leafy = means[means[:, LEAFINESS] >= 0.85 * np.quantile(means[:, LEAFINESS], 0.85)]
            self._typical_leafiness, self.typical_radius_m = np.median(leafy[:, [LEAFINESS, RADIUS_M]], axis=0).tolist()

    def meets(self, means: Floats, standard: Standard) -> Mask:
        leafy = means[:, LEAFINESS] >= standard.leafiness * (self._typical_leafiness or np.inf)
        return _steady(means, standard) & leafy & (means[:, RADIUS_M] >= standard.radius * self.typical_radius_m)


def _steady(means: Floats, standard: Standard) -> Mask:
    seen = (means[:, WEIGHT] > 0) & (means[:, VIEWS] >= standard.seen * means[:, CHANCES])
    return np.logical_and(seen, means[:, ROUNDNESS] >= standard.roundness)
