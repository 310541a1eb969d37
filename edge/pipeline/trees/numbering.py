"""Numbers for the landmarks that are trees: all at once now and then, and from a neighbour in between."""

import numpy as np

from edge.arrays import Array, Ints
from edge.pipeline.placing.coverage import Coverage
from edge.pipeline.rows import OFF_LINE, Layout, number_trees
from edge.records.survey import Corner

UNSEEN_SHARE = 0.15
"""Of the block's shorter side: how many places beyond its edge may go unseen before it might go on there."""


class Numbers:
    def __init__(self, ids: Ints, places: Array, corner: Corner) -> None:
        self.layout: Layout = number_trees(np.c_[places.imag, places.real], corner)
        in_row = self.layout.row > 0
        self._places, self._numbers = places[in_row], np.c_[self.layout.row, self.layout.tree][in_row]
        self._known: dict[int, tuple[int, int] | None] = dict.fromkeys(ids.tolist())
        self._known.update(zip(ids[in_row].tolist(), map(tuple, self._numbers.tolist()), strict=True))
        self._taken = set(self._known.values())

    def of(self, mark: int, place: complex) -> tuple[int, int] | None:
        """(row, tree), or None for a tree in no row. Below 1, the block goes on past the corner as last numbered."""
        if mark not in self._known and len(self._places):
            nearest = int(np.abs(self._places - place).argmin())
            along, across, step = self.layout.along_m, self.layout.across_m, place - self._places[nearest]
            rows, trees = round((step / across).real) if across else 0, round((step / along).real)
            numbers = int(self._numbers[nearest, 0]) + rows, int(self._numbers[nearest, 1]) + trees
            fits = abs(((step - rows * across) / along).imag) < 1.5 * OFF_LINE and numbers not in self._taken
            self._known[mark] = numbers if fits else None
            self._taken.add(self._known[mark])
        return self._known.get(mark)

    def edges_seen(self, coverage: Coverage, least_views: int) -> bool:
        """Whether frames have shown every place where a further tree or row would stand."""
        if not len(self._places):
            return False
        along = self.layout.along_m
        across = self.layout.across_m or 2j * along
        beside = (self._places[:, None] + np.array([along, -along, across, -across])).ravel()
        return bool((coverage.views(beside) < least_views).sum() <= UNSEEN_SHARE * self._numbers.max(axis=0).min())
