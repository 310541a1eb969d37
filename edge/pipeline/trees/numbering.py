"""Numbers for the landmarks that are trees: all at once now and then, and from a neighbour in between."""

import math

import numpy as np

from edge.arrays import Array, Ints
from edge.compiled import compiled
from edge.pipeline.placing.coverage import Coverage
from edge.pipeline.rows import OFF_LINE, Layout, number_trees
from edge.records.survey import Corner

UNSEEN_SHARE = 0.15
"""Of the block's shorter side: how many places beyond its edge may go unseen before it might go on there."""

PLANTED_SPACINGS = 0.28
"""How near to a planting place a doubtful crown must stand."""

Number = tuple[int, int]
"""Row and tree."""


class Numbers:
    def __init__(self, ids: Ints, places: Array, corner: Corner, coverage: Coverage | None, lanes: complex) -> None:
        """The rows are laid out by these landmarks, which are plainly trees. Without `coverage`, any may go on."""

        def unseen(place: complex) -> bool:
            return not (coverage and coverage.views(np.array([place]))[0] >= 2)

        self.layout: Layout = number_trees(np.column_stack((places.imag, places.real)), corner, unseen, lanes)
        in_row = self.layout.row > 0
        self._places, self._numbers = places[in_row], np.c_[self.layout.row, self.layout.tree][in_row]
        self._ids = ids[in_row]
        self._known: dict[int, Number | None] = dict.fromkeys(ids.tolist())
        self._known.update(zip(ids[in_row].tolist(), map(tuple, self._numbers.tolist()), strict=True))
        self.taken = set(self._known.values())
        self._vacant = {gap[:2]: complex(gap.north_m, gap.east_m) for gap in self.layout.gaps}
        self.extended = False
        """Whether a doubtful crown has lengthened a row."""
        self._longest = int(self._numbers[:, 1].max(initial=0))

    def of(self, mark: int, place: complex) -> Number | None:
        """None for a tree in no row. Below 1, the block goes on past the corner as last numbered."""
        if mark not in self._known and len(self._places):
            number, miss = self._nearest_place(place)
            self._known[mark] = number if abs(miss.imag) < 1.5 * OFF_LINE and number not in self.taken else None
            self.taken.add(self._known[mark])
        return self._known.get(mark)

    def vouch_for(self, mark: int, place: complex, *, growing: bool, stands: bool) -> Number | None:
        """A doubtful crown's number, if it is in a gap.

        Next to a tree of its row will do if it `stands` like a tree, or if the map is `growing` and the row may go on.
        """
        if mark not in self._known and len(self._places):
            (row, tree), miss = self._nearest_place(place)
            if in_gap := (row, tree) in self._vacant:
                miss = (place - self._vacant[row, tree]) / self.layout.along_m
            beside = not self.taken.isdisjoint((row, tree + step) for step in (-2, -1, 1, 2))
            planted = in_gap or (beside and (stands or (growing and 0 < tree <= self._longest)))
            if planted and abs(miss) < PLANTED_SPACINGS and (row, tree) not in self.taken:
                self._known[mark] = row, tree
                self.taken.add((row, tree))
                self.extended |= not in_gap
        return self._known.get(mark)

    def neighbour(self, place: complex) -> int | None:
        """The landmark of the nearest tree in a row."""
        return int(self._ids[_nearest(self._places, place, self.layout.along_m, 1.0)]) if len(self._ids) else None

    def edges_seen(self, coverage: Coverage, least_views: int) -> bool:
        """Whether frames have shown every place where a further tree or row would stand."""
        if not len(self._places):
            return False
        along = self.layout.along_m
        across = self.layout.across_m or 2j * along
        beside = (self._places[:, None] + np.array([along, -along, across, -across])).ravel()
        return bool((coverage.views(beside) < least_views).sum() <= UNSEEN_SHARE * self._numbers.max(axis=0).min())

    def _nearest_place(self, place: complex) -> tuple[Number, complex]:
        """The planting place's number, and how far along and off the row from it this lies, in tree spacings."""
        along, across = self.layout.along_m, self.layout.across_m
        # Rows may be staggered, so a tree of the same row is a better guide than a nearer one of the next.
        guide = _nearest(self._places, place, along, 5.0)
        away = place - complex(self._places[guide])
        rows = round((away / across).real) if across else 0
        step = (away - rows * across) / along
        row, tree = self._numbers[guide].tolist()
        return (row + rows, tree + round(step.real)), step - round(step.real)


@compiled
def _nearest(places: Array, to: complex, along: complex, aside_weight: float) -> int:
    nearest, least, turn = 0, math.inf, 1 / along
    for i in range(len(places)):
        step = (places[i] - to) * turn
        distance = step.real**2 + (aside_weight * step.imag) ** 2
        if distance < least:
            nearest, least = i, distance
    return nearest
