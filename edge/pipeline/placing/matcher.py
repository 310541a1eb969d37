"""Deciding how hard to search for a match, and whether to believe it."""

from edge.arrays import Floats
from edge.pipeline.placing.matching import Match, Similarity, every_turn, match, refined

NEAR_WIDTHS = 0.2
"""3.5 m from 50 m up: well past what GNSS and a gimbal stray by between frames, and more than one tree."""

FAR_WIDTHS = 0.45

ZOOMS = (1.0, 0.84, 1.19)
"""A climb or a descent between two frames."""

GOOD, POOR = 2.0, 4.0
"""Times the usual misfit. In a tidy orchard, a match that is off by one tree leaves five times it or more."""


class Matcher:
    """Learns how much a true match leaves unexplained on this flight: noise, parallax and wind in the leaves."""

    def __init__(self, usual_misfit: float) -> None:
        self._usual = usual_misfit
        self._matches = 0

    def match(self, texture: Floats, reference: Floats, guess: Similarity, *, lost: bool) -> Match | None:
        """Near the guess, then far from it; and if `lost`, at every heading. Stops at a match as good as the usual."""
        best = match(texture, reference, [guess], NEAR_WIDTHS)
        if not self._within(best, GOOD):
            zoomed = [Similarity(guess.turn * zoom, guess.shift) for zoom in ZOOMS]
            best = _better(best, match(texture, reference, zoomed, FAR_WIDTHS))
        if lost and not self._within(best, GOOD):
            best = _better(best, match(texture, reference, every_turn(Similarity(1 + 0j, 0j)), FAR_WIDTHS))
        # Until a few matches have shown what is usual, the winner of the widest search is taken on trust.
        return best if self._within(best, POOR + 2 * POOR / (1 + self._matches)) else None

    def confirm(self, texture: Floats, reference: Floats, guess: Similarity) -> Match | None:
        """The match at a guess that is good to a pixel, if it is as good as the usual. It costs no search."""
        found = refined(texture, reference, guess)
        return found if self.is_good(found) else None

    def is_good(self, found: Match) -> bool:
        return self._within(found, GOOD)

    def learn(self, found: Match) -> None:
        """From a match that was believed. A poor one may yet be false, and must not teach that such are usual."""
        self._matches += 1
        misfit = min(1 - found.correlation, GOOD * self._usual)
        self._usual += (misfit - self._usual) / min(1 + self._matches, 12)

    def _within(self, found: Match | None, times_usual: float) -> bool:
        return found is not None and 1 - found.correlation <= times_usual * self._usual + 0.015


def _better(one: Match | None, other: Match | None) -> Match | None:
    return max(filter(None, (one, other)), key=lambda found: found.correlation, default=None)
