"""A flight folder's shots, played as a camera."""

import time
from collections.abc import Sequence

from edge.formats.flight import TimedShot, read_frame
from edge.records.frame import Frame


class RecordedCamera:
    """As fast as it is asked, or at `speed` times the pace of the flight."""

    def __init__(self, shots: Sequence[TimedShot], speed: float | None = None) -> None:
        self._shots = shots
        self._speed = speed
        self._started_s: float | None = None
        self.played = 0

    def next_frame(self, timeout_s: float) -> Frame | None:
        if self.played == len(self._shots):
            raise EOFError
        shot = self._shots[self.played]
        if self._speed:
            self._started_s = self._started_s or time.monotonic()
            wait_s = self._started_s + (shot.time_s - self._shots[0].time_s) / self._speed - time.monotonic()
            time.sleep(min(max(wait_s, 0), timeout_s))
            if wait_s > timeout_s:
                return None
        self.played += 1
        return read_frame(shot)

    def close(self) -> None:
        """Nothing is held open."""
