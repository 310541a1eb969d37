"""Taking each placed frame's crowns into the census: their light, their scores and their best looks."""

import numpy as np

from edge.arrays import Floats
from edge.pipeline.calibration import Calibration
from edge.pipeline.pictures.colour import Colourist
from edge.pipeline.placing.links import Merger
from edge.pipeline.placing.mapper import Placed
from edge.pipeline.pooling import pool_crowns
from edge.pipeline.trees.census import ALBEDO, VIEWS, Census
from edge.pipeline.trees.judges import Judge, Opinion
from edge.pipeline.trees.light import Light
from edge.pipeline.trees.looks import Look, Sighting, take_look

BETTER_LOOK = 1.25
"""A tree's look is replaced only by one this much better, since each goes over the link."""

FIRST_WORD_WIDTHS = 0.12
"""A tree that has been seen three times is first judged as it passes this far behind the frame's centre."""


class Observer:
    def __init__(self, judge: Judge, calibration: Calibration, colourist: Colourist) -> None:
        self.census, self.light = Census(), Light()
        self.looks: dict[int, tuple[Look, Opinion]] = {}
        self._judge, self._calibration, self._colourist = judge, calibration, colourist
        self._sightings: dict[int, Sighting] = {}
        """For trees in view: a sighting that is better than their look."""
        self._in_view: dict[int, float] = {}
        """Their nearest approach to the frame's centre so far; infinite once they have been reported."""

    def observe(self, placed: Placed, landmarks: int) -> tuple[list[int], Floats | None]:
        """The landmarks that are due a verdict, and the light's level over the frame."""
        self.census.reach(landmarks)
        self.merge(placed.merged)
        levels = self._count(placed) if len(placed.crowns) else None
        due, was_in_view, self._in_view = [], self._in_view, {}
        views = self.census.sums[placed.landmarks, VIEWS].tolist() if landmarks else []
        for mark, off_centre, seen in zip(
            placed.landmarks.tolist(), np.abs(placed.crowns.spots).tolist(), views, strict=False
        ):
            nearest = was_in_view.pop(mark, off_centre)
            if mark >= 0:
                receding = seen >= 3 and off_centre > nearest + FIRST_WORD_WIDTHS
                due += [mark] * receding
                self._in_view[mark] = np.inf if receding or nearest == np.inf else min(nearest, off_centre)
        return self._with_looks([*due, *was_in_view]), levels

    def look_away(self) -> list[int]:
        """No frame follows, for now: every tree in view is due."""
        due, self._in_view = list(self._in_view), {}
        return self._with_looks(due)

    def _count(self, placed: Placed) -> Floats:
        crowns, census, known = placed.crowns, self.census, placed.landmarks >= 0
        before = np.zeros((len(crowns), ALBEDO + 1))
        before[known] = census.means(placed.landmarks[known])
        levels, albedo = self.light.measure(
            crowns.spots, crowns.infrared, before[:, ALBEDO], before[:, VIEWS], crowns.cores.shape
        )
        scores = self._judge.scores(placed.view, levels, self.light.clear, crowns.cores >= 0)
        score, affected, pixels = pool_crowns(scores, crowns.cores, len(crowns), self._judge.affected_above)
        # A view is worth more with more pure pixels, in better light, and from more nearly overhead.
        quality = np.sqrt(pixels * min(self.light.level / self.light.clear, 1.0)) / (
            1 + np.abs(crowns.spots / 0.4) ** 2
        )
        measures = np.array(
            (score, affected, crowns.radius_px * placed.pixel_m, crowns.leafiness, crowns.roundness, albedo)
        )
        ids = placed.landmarks[known]
        census.add(ids, quality[known], measures[:, known], placed.overlooked)
        for crown in np.flatnonzero(known)[quality[known] > census.best_quality[ids]].tolist():
            mark = int(placed.landmarks[crown])
            census.best_quality[mark], self._sightings[mark] = quality[crown], Sighting(placed, crown, levels, scores)
        return levels

    def _with_looks(self, due: list[int]) -> list[int]:
        for mark in due:
            if sighting := self._sightings.pop(mark, None):
                look = take_look(sighting, self._calibration, self._colourist, self._judge.patch_px)
                self.looks[mark] = look, self._judge.opinion(look, self.light.clear)
                self.census.best_quality[mark] *= BETTER_LOOK
        return due

    def merge(self, merged: list[Merger]) -> None:
        for kept, lost in merged:
            self.census.merge(kept, lost)
            self._in_view.pop(lost, None)
            self._sightings.pop(lost, None)
            if look := self.looks.pop(lost, None):
                self.looks.setdefault(kept, look)
