"""Whether the ground is passing under the camera: the only sign of a flight when telemetry gives none."""

import math

import numpy as np

from edge.arrays import Array
from edge.records.frame import Frame

LOOK_EVERY_S = 1.0
"""At survey speed the view moves by several pixels in this time."""
CHANGED = 0.03
"""Of the mean brightness, RMS. Noise, averaged over the bands, is well below it, and passing crowns are well above."""
LOOKS = 3
"""So many changes running are motion. Taking the cap off, or a passing shadow, makes fewer."""


class Scenery:
    def __init__(self) -> None:
        self.moved_s = -math.inf
        """When the latest frame that showed motion came."""
        self._looked_s = -math.inf
        self._view: Array | None = None
        self._changes = 0

    def observe(self, frame: Frame, now_s: float) -> None:
        if abs(frame.time_s - self._looked_s) < LOOK_EVERY_S:
            return
        view = np.nan_to_num(frame.cube.values.mean(axis=0, dtype=np.float64), posinf=0, neginf=0)
        view /= view.mean() or 1  # A cloud is no motion.
        before, self._view, self._looked_s = self._view, view, frame.time_s
        changed = before is not None and before.shape == view.shape and np.std(view - before) > CHANGED
        self._changes = self._changes + 1 if changed else 0
        if self._changes >= LOOKS:
            self.moved_s = now_s
