"""An autopilot that reboots in the air sets its home up there, and every later frame would look like take-off."""

import math

ALOFT_M = 15.0
"""Well above the difference between two GNSS altitudes of one place."""
RESTART_S = 60.0
"""Silent for longer than a reboot takes, the aircraft may have landed somewhere else."""


class Home:
    """Keeps heights above the place of take-off, by the altitude above sea level, which a reboot does not reset."""

    def __init__(self) -> None:
        self._kept_m: float | None = None
        self._heard_s, self._home_m, self._height_m = -math.inf, 0.0, 0.0

    def reboot(self, time_s: float) -> None:
        is_aloft = self._height_m > ALOFT_M and time_s - self._heard_s < RESTART_S
        self._kept_m = self._home_m if is_aloft else None

    def height_m(self, time_s: float, above_sea_m: float, above_home_m: float) -> float:
        home_m = above_sea_m - above_home_m
        if self._kept_m is not None and home_m - self._kept_m > ALOFT_M:
            home_m, above_home_m = self._kept_m, above_sea_m - self._kept_m
        self._heard_s, self._home_m, self._height_m = time_s, home_m, above_home_m
        return above_home_m
