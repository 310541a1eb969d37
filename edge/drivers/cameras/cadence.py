"""Times for shots that carry none, when their exporter has paused and then written several at once."""

import math
import statistics
from collections import deque
from collections.abc import Sequence

INTERVALS_KEPT = 20
LEAST_INTERVALS = 4
JITTER = 0.25
"""A camera is steady if two thirds of its intervals are within this share of their median."""
CROWDED = 0.5
"""Of the usual interval. Shots that arrive closer together than this were waiting."""


class Cadence:
    """It learns a steady camera's interval. One that is triggered unevenly keeps its arrival times."""

    def __init__(self) -> None:
        self._intervals_s: deque[float] = deque(maxlen=INTERVALS_KEPT)
        self._latest_s = -math.inf

    def note(self, time_s: float) -> None:
        """A shot has been handed on with this time."""
        if math.isfinite(self._latest_s):
            self._intervals_s.append(time_s - self._latest_s)
        self._latest_s = time_s

    def is_late(self, arrived_s: float) -> bool:
        """So late that the next shot could be on its heels."""
        usual_s = self._usual_s()
        return usual_s is not None and arrived_s - self._latest_s >= (2 - CROWDED) * usual_s

    def times_s(self, arrivals_s: Sequence[float], now_s: float) -> Sequence[float] | None:
        """When the waiting shots were taken, oldest first. None while more of a burst may be on its way."""
        usual_s = self._usual_s()
        if not (usual_s and self.is_late(arrivals_s[0])):
            return arrivals_s
        count = 1
        while count < len(arrivals_s) and arrivals_s[count] - arrivals_s[count - 1] < CROWDED * usual_s:
            count += 1
        arrived_s, due_s = arrivals_s[count - 1], self._latest_s + count * usual_s
        if count == len(arrivals_s) and now_s - arrived_s < CROWDED * usual_s and due_s < arrived_s:
            return None
        if count == 1:
            return arrivals_s
        # If too few came to fill the pause, the camera stopped for part of it, and they are taken for the latest.
        last_s = due_s if 0 <= arrived_s - due_s < (1 + JITTER) * usual_s else arrived_s
        step_s = min(usual_s, (last_s - self._latest_s) / count)
        return [*(last_s - step_s * back for back in reversed(range(count))), *arrivals_s[count:]]

    def _usual_s(self) -> float | None:
        if len(self._intervals_s) < LEAST_INTERVALS:
            return None
        median_s = statistics.median(self._intervals_s)
        regular_s = [each for each in self._intervals_s if abs(each - median_s) < JITTER * median_s]
        return statistics.fmean(regular_s) if 3 * len(regular_s) >= 2 * len(self._intervals_s) else None
