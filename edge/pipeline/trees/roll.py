"""Which landmarks are trees, and their numbers: by their looks, their height, and where they stand."""

import cmath

import numpy as np

from edge.arrays import Floats, Ints, Mask
from edge.pipeline.placing.adjustment import Adjustment
from edge.pipeline.placing.coverage import Coverage
from edge.pipeline.placing.network import DOWN
from edge.pipeline.placing.terrain import fall
from edge.pipeline.trees.census import CHANCES, GREEN, LEAFINESS, PLAIN, POSSIBLE, STOUT, VIEWS, Census
from edge.pipeline.trees.numbering import Number, Numbers
from edge.records.survey import Corner

CROWDED_SPACINGS = 0.6
"""A crown with no number that stands this near a numbered tree is a part of it."""

LOW_M, LOW_RADII = 0.25, 0.6
"""A doubtful crown whose middle is this far below its neighbour's lies on the ground."""


class Roll:
    def __init__(self, adjustment: Adjustment, census: Census, corner: Corner) -> None:
        self._frames, self._marks, self._census, self._corner = (
            adjustment.keyframes,
            adjustment.landmarks,
            census,
            corner,
        )
        self.members: Ints = np.zeros(0, int)
        """The landmarks that were trees when the roll was last taken."""
        self.numbers = Numbers(self.members, np.zeros(0, complex), corner, None, 1)
        self.closed = False
        """Once no more frames will come."""

    def take(self, coverage: Coverage | None) -> None:
        """Learn what a tree looks like here, and number all afresh."""
        crowns = np.flatnonzero(self._marks.is_crown[: self._marks.count])
        self._census.learn(crowns)
        means = self._census.means(crowns)
        plain, possible = self._grades(means)
        self._number(crowns[plain], coverage)
        doubtful = np.flatnonzero(possible & ~plain)
        for i in doubtful[np.argsort(-means[doubtful, LEAFINESS])].tolist():
            plain[i] = self._vouch_for(int(crowns[i])) is not None
        self.members = crowns[plain]
        if self.closed and self.numbers.extended:
            self._number(self.members, coverage)

    def call(self, ids: Ints, means: Floats) -> tuple[dict[int, Number | None], list[int]]:
        """Those that are trees, with their numbers; and those that are not. Of the rest it is too soon to say."""
        trees: dict[int, Number | None] = {}
        others = []
        columns = (each.tolist() for each in (ids, self._marks.places(ids), *self._grades(means)))
        for mark, place, plain, possible in zip(*columns, strict=True):
            number = self.numbers.of(mark, place) if plain else self._vouch_for(mark) if possible else None
            if number or (plain and not self._is_crowded(place)):
                trees[mark] = number
            elif self.closed or not possible:
                others.append(mark)
        return trees, others

    def _number(self, ids: Ints, coverage: Coverage | None) -> None:
        steps = np.diff(self._frames.centre[: self._frames.count])
        lanes = cmath.sqrt(np.sum(steps**2))  # Squared, steps to and fro add up.
        self.numbers = Numbers(ids, self._marks.places(ids), self._corner, coverage, lanes)

    def _grades(self, means: Floats) -> tuple[Mask, Mask]:
        """Plain and possible. One glimpse counts only at the end, and only if no other frame should have shown it."""
        twice = means[:, VIEWS] >= 2
        plain = self._census.meets(means, PLAIN) & (twice | (self.closed & (means[:, CHANCES] < 2)))
        return plain, plain | (self._census.meets(means, POSSIBLE) & twice)

    def _vouch_for(self, mark: int) -> Number | None:
        point_m = self._marks.point_m[mark]
        place = complex(*point_m[:DOWN])
        if (neighbour := self.numbers.neighbour(place)) is None:
            return None
        other_m, slope = self._marks.point_m[neighbour], self._frames.slope[self._marks.last_keyframe[mark]]
        below_m = point_m[DOWN] - other_m[DOWN] - fall(slope, place - complex(*other_m[:DOWN]))
        low_m = LOW_M + LOW_RADII * self._census.typical_radius_m
        means = self._census.means(np.array([mark]))
        stands = self._census.meets(means, GREEN)[0] or (below_m < low_m / 2 and self._census.meets(means, STOUT)[0])
        if below_m > low_m and not stands:
            return None
        return self.numbers.vouch_for(mark, place, growing=not self.closed, stands=bool(stands))

    def _is_crowded(self, place: complex) -> bool:
        if (neighbour := self.numbers.neighbour(place)) is None:
            return False
        away_m = abs(place - complex(*self._marks.point_m[neighbour, :DOWN]))
        return away_m < CROWDED_SPACINGS * abs(self.numbers.layout.along_m)
