"""The rig's two clocks: seconds into the flight's log, and the wall's."""

from collections.abc import Callable
from dataclasses import dataclass

Step = tuple[float, Callable[[], object]]
"""Something to do, and when, in seconds into the log."""


@dataclass(frozen=True)
class Timeline:
    log_start_s: float
    """The log's own Unix time at its second 0."""
    first_s: float
    """Where playing starts. It is negative while the aircraft waits before its log begins."""
    wall_start_s: float
    speed: float

    def wall_s(self, into_log_s: float) -> float:
        return self.wall_start_s + (into_log_s - self.first_s) / self.speed
