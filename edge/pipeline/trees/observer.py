"""Taking each placed frame's crowns into the census: their light, their scores and their best looks."""

import numpy as np

from edge.arrays import Floats
from edge.pipeline.placing.links import Merger
from edge.pipeline.placing.mapper import Placed
from edge.pipeline.pooling import pool_crowns
from edge.pipeline.trees.census import ALBEDO, VIEWS, Census
from edge.pipeline.trees.judges import Judge, Opinion
from edge.pipeline.trees.light import Light
from edge.pipeline.trees.looks import Darkroom, Look, Shot

BETTER_LOOK = 1.3
"""A tree's look is replaced only by one this much better, since each goes over the link."""

UNPICTURED = 0.6
"""Decoding a pan image costs more than placing its frame, so looks from the mosaic's frames are preferred by this."""

FIRST_WORD_WIDTHS = 0.12
"""A tree that has been seen three times is first judged as it passes this far behind the frame's centre."""


class Observer:
    def __init__(self, judge: Judge, darkroom: Darkroom) -> None:
        self.census, self.light = Census(), Light()
        self.looks: dict[int, tuple[Look, Opinion]] = {}
        self._judge, self._darkroom = judge, darkroom
        self._sightings: dict[int, tuple[Shot, int]] = {}
        """For trees in view: a shot that is better than their look, and which of its crowns they are."""
        self._in_view: dict[int, float] = {}
        """Their nearest approach to the frame's centre so far; infinite once they have been reported."""
        self._undeveloped: list[Look] = []

    def observe(self, placed: Placed, landmarks: int, *, pictured: bool) -> tuple[list[int], Floats | None]:
        """The landmarks that are due a verdict, and the light's level over the frame."""
        self.census.reach(landmarks)
        self.merge(placed.merged)
        levels = self._count(placed, 1.0 if pictured else UNPICTURED) if len(placed.crowns) else None
        known = placed.landmarks >= 0
        marks, off_centres = placed.landmarks[known], np.abs(placed.crowns.spots[known])
        due, was_in_view, self._in_view = [], self._in_view, {}
        views = self.census.sums[marks, VIEWS]
        for mark, off_centre, seen in zip(marks.tolist(), off_centres.tolist(), views.tolist(), strict=True):
            nearest = was_in_view.pop(mark, off_centre)
            if receding := seen >= 3 and off_centre > nearest + FIRST_WORD_WIDTHS:
                due.append(mark)
            self._in_view[mark] = np.inf if receding or nearest == np.inf else min(nearest, off_centre)
        return self._with_looks([*due, *was_in_view]), levels

    def look_away(self) -> list[int]:
        """No frame follows, for now: every tree in view is due."""
        due, self._in_view = list(self._in_view), {}
        return self._with_looks(due)

    def develop(self) -> None:
        while self._undeveloped:
            self._undeveloped.pop().develop()

    def merge(self, merged: list[Merger]) -> None:
        for kept, lost in merged:
            self.census.merge(kept, lost)
            self._in_view.pop(lost, None)
            self._sightings.pop(lost, None)
            if look := self.looks.pop(lost, None):
                self.looks.setdefault(kept, look)

    def _count(self, placed: Placed, preference: float) -> Floats:
        crowns, census, known = placed.crowns, self.census, placed.landmarks >= 0
        ids, before = placed.landmarks[known], np.zeros((len(crowns), ALBEDO + 1))
        before[known] = census.means(ids)
        shape = crowns.cores.shape
        levels, albedo = self.light.measure(crowns.spots, crowns.infrared, before[:, ALBEDO], before[:, VIEWS], shape)
        shot = Shot(placed, levels, self._judge.scores(placed.view, levels, self.light.clear, crowns.cores >= 0))
        score, affected, pixels = pool_crowns(shot.scores, crowns.cores, len(crowns), self._judge.affected_above)
        # A view is worth more with more pure pixels, in better light, and from more nearly overhead.
        lit = min(self.light.level / self.light.clear, 1.0)
        quality = (np.sqrt(pixels * lit) / (1 + np.abs(crowns.spots / 0.4) ** 2))[known]
        measures = (score, affected, crowns.radius_px * placed.pixel_m, crowns.leafiness, crowns.roundness, albedo)
        census.add(ids, quality, np.array(measures)[:, known], placed.overlooked)
        better = preference * quality > census.best_quality[ids]
        census.best_quality[ids[better]] = preference * quality[better]
        for mark, crown in zip(ids[better].tolist(), np.flatnonzero(known)[better].tolist(), strict=True):
            self._sightings[mark] = shot, crown
        return levels

    def _with_looks(self, due: list[int]) -> list[int]:
        if marks := [mark for mark in due if mark in self._sightings]:
            looks = [Look(*self._sightings.pop(mark), self.light.clear, self._darkroom) for mark in marks]
            self.looks.update(zip(marks, zip(looks, self._judge.opinions(looks), strict=True), strict=True))
            self.census.best_quality[marks] *= BETTER_LOOK
            self._undeveloped += looks
        return due
