"""What waits between recording and scoring. To the loop, it is a camera and a telemetry source."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from edge.errors import InputError
from edge.formats.flight import MAX_SHOTS, TimedShot, read_frame
from edge.records.frame import Frame
from edge.records.telemetry import Sample

FRAMES_IN_MEMORY = 16
"""Beyond these, a waiting frame is read back from the recording, or lost if it was not recorded."""
MAX_SAMPLES = 200_000  # Half an hour of the most talkative telemetry.
MAX_LAG_S = 3.0
"""When scoring all that waits would take longer than this, only some of it is scored."""
MAX_GAP_S = 2.0
"""Skipping never leaves a longer gap, or frames would no longer overlap. It is better to fall behind."""
TIMED_TURNS = 9  # The cost of a frame is the median of so many, since the odd one refines the whole map.


@dataclass(frozen=True, slots=True)
class _Waiting:
    time_s: float
    content: Frame | TimedShot | InputError


class Backlog:
    """One thread puts and another takes."""

    def __init__(self, recorded: Iterable[TimedShot] = ()) -> None:
        """`recorded` are the shots from before a restart."""
        self._waiting = deque(_Waiting(shot.time_s, shot) for shot in recorded)
        self._samples: deque[Sample] = deque(maxlen=MAX_SAMPLES)
        self._changed = threading.Condition()
        self._is_closed = False
        self._costs_s: deque[float] = deque([0.0] * TIMED_TURNS, TIMED_TURNS)
        self._handed_over_s: float | None = None
        self._latest_s = -math.inf
        self.earlier_left = len(self._waiting)
        self.skipped = 0

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def is_closed(self) -> bool:
        return self._is_closed

    def put(self, frame: Frame, recorded: TimedShot | None) -> None:
        self._append(frame.time_s, frame if len(self._waiting) < FRAMES_IN_MEMORY else recorded)

    def put_bad(self, error: InputError) -> None:
        self._append(math.inf, InputError(error.source, error.cause, error.remedy))  # A traceback holds its cube.

    def put_samples(self, samples: Iterable[Sample]) -> None:
        self._samples.extend(samples)

    def poll(self) -> Sequence[Sample]:
        return [self._samples.popleft() for _ in range(len(self._samples))]

    def next_frame(self, timeout_s: float) -> Frame | None:
        if self._handed_over_s is not None:
            self._costs_s.append(time.monotonic() - self._handed_over_s)
            self._handed_over_s = None
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting or self._is_closed, timeout_s):
                return None
            if not self._waiting:
                raise EOFError
            self._thin()
            waiting = self._pop()
            if isinstance(waiting.content, InputError):
                raise waiting.content
            if waiting.time_s <= self._latest_s:  # Its export was held up. The survey takes frames in order.
                self.skipped += 1
                return None
        self._latest_s, self._handed_over_s = waiting.time_s, time.monotonic()
        return waiting.content if isinstance(waiting.content, Frame) else read_frame(waiting.content)

    def close(self) -> None:
        """Nothing more will be put. What waits is still handed over, all of it."""
        with self._changed:
            self._is_closed = True
            self._changed.notify()

    def _append(self, time_s: float, content: Frame | TimedShot | InputError | None) -> None:
        with self._changed:
            if content is None or len(self._waiting) >= MAX_SHOTS:
                self.skipped += 1
            else:
                self._waiting.append(_Waiting(time_s, content))
                self._changed.notify()

    def _pop(self) -> _Waiting:
        self.earlier_left = max(0, self.earlier_left - 1)
        return self._waiting.popleft()

    def _thin(self) -> None:
        """Skip evenly, a few before each frame that is scored, so that the map has no hole."""
        lag_s = len(self._waiting) * sorted(self._costs_s)[TIMED_TURNS // 2]
        for _ in range(0 if self._is_closed else min(int(lag_s / MAX_LAG_S), len(self._waiting) - 1)):
            if max(self._waiting[0].time_s, self._waiting[1].time_s) - self._latest_s > MAX_GAP_S:
                return
            self._pop()
            self.skipped += 1
