"""The map as the crew sees it: a verdict and a number for each tree, announced as soon as it can be stood by."""

import math
from collections.abc import Hashable, Iterable
from itertools import compress

import numpy as np

from edge.arrays import Floats
from edge.pipeline.ground_grid import Grid
from edge.pipeline.placing.coverage import Coverage
from edge.pipeline.placing.findings import SIGMAS_95, map_doubt_m
from edge.pipeline.placing.mapper import Mapper
from edge.pipeline.trees.census import AFFECTED, RADIUS_M, SCORE, VIEWS
from edge.pipeline.trees.judges import Judge, PatchJudge
from edge.pipeline.trees.ledger import Ledger, has_moved
from edge.pipeline.trees.looks import Look
from edge.pipeline.trees.numbering import Number
from edge.pipeline.trees.observer import Observer
from edge.pipeline.trees.roll import Roll
from edge.pipeline.trees.verdict import verdict
from edge.records.survey import Corner, Evidence, Numbering, Tree

ENOUGH_TREES = 6
"""Fewer crowns than this do not show what a tree looks like here, so none is announced before the end."""

REVIEW_GROWTH, REJOIN_GROWTH = 1.25, 1.02
"""The whole map is reviewed each time it has grown by this much, or by less if part of it has moved. That keeps the
mean cost a frame bounded."""

SETTLED_TREES, SETTLED_GROWTH = 500, 1.7
"""By then a review has little to learn of trees and rows."""

RIM_PX = 0.5
"""A crown's outline is where its pixels stop being pure, which is this far inside its edge."""

BACKLOG_A_FRAME = 16
"""Healthy trees that a review has moved or renumbered are announced this many at a time."""


class TreeMap:
    def __init__(
        self, mapper: Mapper, observer: Observer, judge: Judge, ledger: Ledger, grid: Grid,
        wavelengths_nm: Floats, aspect: float, corner: Corner,
    ) -> None:  # fmt: skip
        self._mapper, self._observer, self._judge, self._ledger, self._grid = mapper, observer, judge, ledger, grid
        self._wavelengths_nm, self._aspect = wavelengths_nm, aspect
        self._marks = mapper.adjustment.landmarks
        self.roll = Roll(mapper.adjustment, observer.census, corner)
        self._numbering: Numbering = "provisional"
        self._doubt_m, self._reviewed, self._rejoins = 0.0, 0, 0
        self._outgrown = False
        """Whether a suspect stands beyond the corner as last numbered, and so has no number."""
        self._backlog: list[int] = []
        self._shown: dict[int, tuple[Look, bool]] = {}
        """By tree id: the look that the crew has, and whether as a suspect's."""
        self._unshown: list[int] = []

    def merge(self, merged: Iterable[tuple[int, int]]) -> list[Tree]:
        return [tree for kept, lost in merged for tree in self._ledger.merge(kept, lost)]

    def update(self, due: list[int]) -> list[Tree]:
        """After a frame: verdicts on the trees that are due, and a share of the backlog."""
        keyframes = self._mapper.adjustment.keyframes.count
        growth = SETTLED_GROWTH if len(self.roll.members) > SETTLED_TREES else REVIEW_GROWTH
        grown = keyframes > growth * self._reviewed + (len(self.roll.members) >= 5 * ENOUGH_TREES)
        if grown or (self._mapper.rejoins > self._rejoins and keyframes > REJOIN_GROWTH * self._reviewed):
            self._rejoins = self._mapper.rejoins
            return self.review(due)
        due, self._backlog = [*due, *self._backlog[:BACKLOG_A_FRAME]], self._backlog[BACKLOG_A_FRAME:]
        updates = self._announce(due)
        if self._outgrown and keyframes > REJOIN_GROWTH * self._reviewed:
            return list({tree.id: tree for tree in (*updates, *self.review([]))}.values())
        return updates

    def review(self, due: list[int], *, everything: bool = False) -> list[Tree]:
        """Learn from all trees, and number them afresh. Suspects are brought up to date at once."""
        roll, adjustment = self.roll, self._mapper.adjustment
        self._reviewed, self._doubt_m = adjustment.keyframes.count, map_doubt_m(adjustment)
        coverage = self.coverage() if everything else None
        roll.take(coverage)
        self._outgrown = False
        self._mapper.finder.spacing_m = abs(roll.numbers.layout.along_m) or self._mapper.finder.spacing_m
        self._judge.learn(self._observer.census.means(roll.members)[:, SCORE])
        whole = coverage and roll.numbers.edges_seen(coverage, 1 if roll.closed else 2)
        self._numbering = "final" if whole else "provisional"
        self._ledger.adopt(roll.members.tolist(), self._marks.places(roll.members), self._grid)
        told = {key: tree for key, tree in self._ledger.trees.items() if isinstance(key, int)}
        everyone = sorted({*roll.members.tolist(), *told})
        urgent = [mark for mark in everyone if everything or mark not in told or told[mark].status != "healthy"]
        self._backlog = sorted(set(everyone) - set(urgent), reverse=True)
        return self._announce([*due, *urgent])

    def finish(self) -> list[Tree]:
        self.roll.closed = True
        return [*self.review([], everything=True), *self._announce_gaps()]

    def coverage(self) -> Coverage:
        return Coverage(self._mapper.adjustment.keyframes, self._mapper.span, self._aspect)

    def evidence(self) -> list[Evidence]:
        return self._evidence(self._ledger.trees)

    def fresh_evidence(self) -> list[Evidence]:
        marks, self._unshown = self._unshown, []
        return self._evidence(dict.fromkeys(marks))

    def _announce(self, due: list[int]) -> list[Tree]:
        ids = np.array([mark for mark in dict.fromkeys(due) if mark in self._observer.looks], int)
        if not len(ids) or (len(self.roll.members) < ENOUGH_TREES and not self.roll.closed):
            return []
        means, places = self._observer.census.means(ids), self._marks.places(ids)
        trees, others = self.roll.call(ids, means)
        lats, lons = self._grid.to_degrees(places.imag, places.real)
        errors_m = SIGMAS_95 * np.hypot(self._marks.doubt_m[ids], self._doubt_m)
        updates: list[Tree] = [tree for mark in others for tree in self._ledger.retract(mark)]
        for mark, sums, *where in zip(*(each.tolist() for each in (ids, means, lats, lons, errors_m)), strict=True):
            if mark in trees:
                updates += self._enter(mark, sums, trees[mark], *where)
        return updates

    def _enter(
        self, mark: int, means: list[float], numbers: Number | None, lat: float, lon: float, error_m: float
    ) -> list[Tree]:
        (look, opinion), told = self._observer.looks[mark], self._ledger.trees.get(mark)
        probability = self._judge.probability(means[SCORE] if opinion.score is None else opinion.score)
        status, reason = verdict(
            probability, self._judge.threshold, int(means[VIEWS]), opinion.doubt, told, final=self.roll.closed
        )
        if status is None:
            return []
        row, number = numbers if numbers and min(numbers) > 0 else (None, None)
        self._outgrown |= status == "suspect" and numbers is not None and row is None
        tree_id = self._ledger.id_of(mark)
        if self._shown.get(tree_id) != (look, status == "suspect"):
            self._shown[tree_id] = look, status == "suspect"
            self._unshown.append(mark)
        same = told and (told.status, told.row, told.tree, told.numbering) == (status, row, number, self._numbering)
        if told and same and not self.roll.closed and not has_moved(told, lat, lon):
            return []
        tree = Tree(
            id=tree_id, lat=round(lat, 8), lon=round(lon, 8), error_m=round(error_m, 2),
            row=row, tree=number, numbering=self._numbering, status=status, reason=reason,
            probability=None if probability is None else round(probability, 3),
            affected_fraction=None if isinstance(self._judge, PatchJudge) else round(means[AFFECTED], 2),
            class_name=self._judge.healthy if status == "healthy" else opinion.class_name,
            crown_m2=round(math.pi * (means[RADIUS_M] + RIM_PX * look.pixel_m) ** 2, 2), views=int(means[VIEWS]),
        )  # fmt: skip
        return self._ledger.enter(mark, tree)

    def _evidence(self, keys: Iterable[Hashable]) -> list[Evidence]:
        looks, trees = self._observer.looks, self._ledger.trees
        return [
            looks[key][0].evidence(trees[key].id, self._wavelengths_nm, suspect=trees[key].status == "suspect")
            for key in keys
            if isinstance(key, int) and key in looks and key in trees
        ]

    def _announce_gaps(self) -> list[Tree]:
        """Vacant places in rows that frames have shown; and earlier trees, withdrawn, where frames have shown none."""
        coverage, ledger = self.coverage(), self._ledger
        gaps = [gap for gap in self.roll.numbers.layout.gaps if gap[:2] not in self.roll.numbers.taken]
        places = np.array([complex(gap.north_m, gap.east_m) for gap in gaps])
        # A crown that the frames' edges cut is not found, so the whole of its place must have been seen.
        around = places[:, None] + self._observer.census.typical_radius_m * np.array([1, 1j, -1, -1j])
        shown = coverage.views(around).min(axis=1) >= 2
        gaps = list(compress(gaps, shown))
        ledger.adopt([gap[:2] for gap in gaps], places[shown], self._grid, gaps=True)
        updates: list[Tree] = []
        for gap in gaps:
            lat, lon = self._grid.to_degrees(gap.east_m, gap.north_m)
            tree = Tree(
                id=ledger.id_of(gap[:2]), lat=round(lat, 8), lon=round(lon, 8), status="missing", row=gap.row,
                tree=gap.tree, numbering=self._numbering, error_m=round(SIGMAS_95 * self._doubt_m, 2),
            )  # fmt: skip
            updates += ledger.enter(gap[:2], tree)
        if earlier := ledger.unclaimed:
            east_m, north_m = self._grid.to_metres(*np.array([(tree.lat, tree.lon) for tree in earlier]).T)
            seen = coverage.views(north_m + 1j * east_m) >= 3
            updates += ledger.retract_unclaimed(tree.id for tree, again in zip(earlier, seen, strict=True) if again)
        return updates
