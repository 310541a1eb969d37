"""What every plan keeps within."""

from msgspec import Struct

from edge.errors import InputError

RESERVE = 0.3
"""Of the battery, left at landing."""
BRISK_M_S = 5.0
CLIMB_M_S = 2.5
DESCENT_M_S = 1.5
STOP_S = 4.0
"""Slowing, turning and setting off again at a waypoint. These four are cautious guesses for a laden M600."""
MAX_WAYPOINTS = 90
"""A DJI mission holds 99, and RosettaDrone adds some of its own to long legs."""
LEAST_STEP_M = 0.6
"""DJI refuses waypoints within half a metre of each other."""


class Limits(Struct, frozen=True, kw_only=True):
    height_m: float = 50.0
    """Above take-off."""
    min_height_m: float = 30.0
    """Clears trees, poles and most power lines."""
    max_height_m: float = 120.0
    """The legal ceiling in most countries."""
    battery_min: float = 16.0
    """From full to empty, with the camera aboard."""

    def __post_init__(self) -> None:
        if not 0 < self.min_height_m <= self.height_m <= self.max_height_m < float("inf"):
            cause = f"it is outside {self.min_height_m:g} to {self.max_height_m:g} m"
            remedy = "choose a height within that, or change the limit where that is safe and lawful"
            raise InputError(f"height {self.height_m:g} m", cause, remedy)
        if not 0 < self.flying_s < float("inf"):
            cause = f"it cannot climb to {self.height_m:g} m and land again with {RESERVE:.0%} in reserve"
            raise InputError(f"battery of {self.battery_min:g} minutes", cause, "give its whole life in minutes")

    @property
    def up_and_down_s(self) -> float:
        return self.height_m / CLIMB_M_S + self.height_m / DESCENT_M_S

    @property
    def flying_s(self) -> float:
        """What one battery allows at height."""
        return self.battery_min * 60 * (1 - RESERVE) - self.up_and_down_s
