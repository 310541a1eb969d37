"""With weak GNSS a DJI repeats its last position, with no flag. Frames placed by it would land on the wrong trees."""

import math

from edge.records.telemetry import Position

METRES_PER_DEGREE = 111_320.0
ON_GROUND_M = 2.0
"""This near the take-off height nothing is withheld, so that a landing is always seen."""
MOVING_M_S = 0.5
"""Above the noise in a still aircraft's reported speed."""
STALE_M = 1.0
"""Half a tree spacing: a repeat is wrong once the reported speed has carried the aircraft this far."""
DEAD_STOP_M_S = 1.0
DEAD_STOP_S = 3.0
"""No aircraft stops from that speed between two positions and then holds the same centimetre for this long."""
CLIMB_M = 1.0
"""More than a barometer wanders: the aircraft did stop, to climb or to land."""
REPORT_AFTER_S = 2.0
"""Longer than the slowest receiver takes between fixes."""
FASTEST_S = 0.02
"""No source updates faster, though a burst of arrivals can make it seem so."""
MAX_HELD = 500


class FreezeGuard:
    """Holds back a repeated position while it is in doubt, then lets it through or withholds it.

    A hover is in no doubt: its speed is nil, and it slowed down first.
    """

    def __init__(self) -> None:
        self.frozen = False
        self.withheld = 0
        self._before: Position | None = None
        self._first: Position | None = None  # The first report of the present place, and `_before` of the last.
        self._held: list[Position] = []
        self._travel_m = 0.0
        self._time_s = 0.0

    def admit(self, position: Position, speed_m_s: float) -> list[Position]:
        """The positions that can now be trusted, oldest first."""
        first, elapsed_s, self._time_s = self._first, position.time_s - self._time_s, position.time_s
        if first is None or position.lat != first.lat or position.lon != first.lon:
            self._before, self._first, self._travel_m = first, position, 0.0
            return self._release(position)
        if abs(position.height_m) < ON_GROUND_M:
            self._travel_m = 0.0
            return self._release(position)
        moving = speed_m_s >= MOVING_M_S
        if moving:
            self._travel_m += speed_m_s * elapsed_s
        stopped_dead = abs(position.height_m - first.height_m) < CLIMB_M and self._speed_into(first) >= DEAD_STOP_M_S
        if not (moving or stopped_dead or self._travel_m > STALE_M):
            return self._release(position)
        self._held.append(position)
        still_s = position.time_s - first.time_s
        if self._travel_m > STALE_M or still_s > DEAD_STOP_S or len(self._held) > MAX_HELD:
            self.withheld += len(self._held)
            self._held = []
            self.frozen = still_s > REPORT_AFTER_S
        return []

    def _release(self, position: Position) -> list[Position]:
        released, self._held, self.frozen = self._held, [], False
        released.append(position)
        return released

    def _speed_into(self, place: Position) -> float:
        if self._before is None:
            return 0.0
        north, east = place.lat - self._before.lat, (place.lon - self._before.lon) * math.cos(math.radians(place.lat))
        return math.hypot(north, east) * METRES_PER_DEGREE / max(place.time_s - self._before.time_s, FASTEST_S)
