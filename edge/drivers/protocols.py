"""All that the loop knows of a camera and of a telemetry source."""

from collections.abc import Sequence
from typing import Protocol

from edge.records.frame import Frame
from edge.records.telemetry import Sample


class Camera(Protocol):
    def next_frame(self, timeout_s: float) -> Frame | None:
        """The next shot, or None if none came in time.

        Raises InputError for one bad shot, after which the camera goes on, and EOFError when a recording has ended.
        """

    def close(self) -> None: ...


class Telemetry(Protocol):
    def poll(self) -> Sequence[Sample]:
        """The samples that came since the last call, each kind in time order. Never blocks."""

    def close(self) -> None: ...
