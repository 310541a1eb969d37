"""Whether a flight is under way, from height and motion. Arming says nothing: a passenger autopilot never arms."""

import math
from collections import deque
from collections.abc import Iterable

from edge.pipeline.ground_grid import Grid
from edge.records.telemetry import Position, Sample

GROUND_M = 4.0
"""A barometer on the ground wanders by up to this."""
ALOFT_M = 15.0
"""Above this it is flying even if nothing moves: it may hover, or its position may have frozen."""
MOVED_M = 3.0
"""More than a receiver at rest drifts in a few seconds."""
CLIMBED_M = 1.5
SETTLE_S = 5.0
"""Low and still for this long is a landing. Low alone is not: an autopilot that reboots aloft starts again from 0."""
SETTLE_UPHILL_S = 45.0
"""Still for this long between the two heights is a landing on higher ground."""
SPACING_S = 0.2  # Closer positions add nothing.
GAP_S = 3.0  # Stillness is not assumed across a longer silence.


class Airborne:
    def __init__(self, *, flying: bool = False) -> None:
        self.flying = flying
        self.latest: Position | None = None
        self._track: deque[Position] = deque(maxlen=math.ceil(SETTLE_UPHILL_S / SPACING_S) + 2)
        self._grid: Grid | None = None

    def observe(self, samples: Iterable[Sample]) -> None:
        for position in samples:
            if not isinstance(position, Position):
                continue
            since_s = position.time_s - self.latest.time_s if self.latest else math.inf
            if abs(since_s) < SPACING_S:
                continue
            if abs(since_s) > GAP_S:
                self._track.clear()
            self.latest = position
            self._track.append(position)
            self.flying = not self._has_landed(position) if self.flying else self._has_taken_off(position)

    def _has_taken_off(self, now: Position) -> bool:
        """Two positions must agree, so that one wild height starts nothing."""
        lower_m = min(self._track[-2].height_m, now.height_m) if len(self._track) > 1 else 0.0
        return lower_m > ALOFT_M or (lower_m > GROUND_M and self._moved(SETTLE_S))

    def _has_landed(self, now: Position) -> bool:
        span_s = SETTLE_S if now.height_m < GROUND_M else SETTLE_UPHILL_S
        return now.height_m < ALOFT_M and now.time_s - self._track[0].time_s >= span_s and not self._moved(span_s)

    def _moved(self, span_s: float) -> bool:
        recent = [each for each in self._track if each.time_s >= self._track[-1].time_s - span_s]
        heights_m = [each.height_m for each in recent]
        self._grid = self._grid or Grid(recent[0].lat, recent[0].lon)
        places = [
            self._grid.to_metres(each.lat, each.lon) for each in (recent[0], recent[len(recent) // 2], recent[-1])
        ]
        furthest_m = max(math.dist(places[-1], place) for place in places)
        return furthest_m > MOVED_M or max(heights_m) - min(heights_m) > CLIMBED_M
