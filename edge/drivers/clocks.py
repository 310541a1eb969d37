"""The clock that stamps telemetry and frames, and how a camera's own time is laid on it."""

import math
import time
from dataclasses import dataclass
from typing import Self

CAMERA_DRIFT = 1e-4
"""How much slower than ours a camera's clock may run: twice a poor crystal's error."""


@dataclass(frozen=True, slots=True)
class SteadyClock:
    """Unix seconds that never step: the wall clock is read once, and the time since boot counts on from there."""

    boot_s: float
    """When this computer started."""

    @classmethod
    def from_wall(cls) -> Self:
        return cls(time.time() - time.monotonic())

    def __call__(self) -> float:
        return self.boot_s + time.monotonic()


class CameraClock:
    """A shot's own time is exact but on an unknown clock; its arrival is on ours but late by an uneven delay.

    The quickest shot so far shows best how the two clocks differ.
    """

    def __init__(self) -> None:
        self._offset_s = math.inf
        self._latest_own_s = -math.inf

    def stamp(self, own_s: float, arrived_s: float) -> float:
        if own_s > self._latest_own_s:
            allowed_s = self._offset_s + CAMERA_DRIFT * (own_s - self._latest_own_s)
            self._offset_s = min(allowed_s, arrived_s - own_s)
        else:  # The camera's clock was set back.
            self._offset_s = arrived_s - own_s
        self._latest_own_s = own_s
        return own_s + self._offset_s
