import numpy as np
import pytest

from edge.records.telemetry import Position
from edge.service.airborne import Airborne


def states(*waypoints, flying=False):
    """The changes of state along (seconds, metres north, height) waypoints, with a receiver's noise."""
    times, norths, heights = np.array(waypoints, float).T
    random, airborne, changes = np.random.default_rng(0), Airborne(flying=flying), [flying]
    for time_s in np.arange(0, times[-1], 0.1):
        north_m = np.interp(time_s, times, norths) + random.normal(0, 0.2)
        height_m = np.interp(time_s, times, heights) + random.normal(0, 0.1)
        airborne.observe([Position(time_s, -33 + north_m / 111e3, -70, height_m)])
        if airborne.flying != changes[-1]:
            changes.append(airborne.flying)
    return changes[1:]


UP = (0, 0, 0), (10, 0, 0), (30, 0, 50)


@pytest.mark.parametrize(
    ("waypoints", "expected"),
    [
        pytest.param([*UP, (60, 60, 50), (80, 60, 0), (90, 60, 0)], [True, False], id="a flight"),
        pytest.param([*UP, (60, 60, 50), (80, 60, 9), (140, 60, 9)], [True, False], id="landing uphill"),
        pytest.param([*UP, (60, 60, 50), (80, 60, -12), (90, 60, -12)], [True, False], id="landing downhill"),
        pytest.param([*UP, (200, 0, 50)], [True], id="a long hover, or a frozen receiver"),
        pytest.param([*UP, (40, 20, 50), (40.1, 20, 0), (100, 140, 0)], [True], id="a reboot that zeroes the height"),
        pytest.param([(0, 0, 50), (3, 0, 50)], [True], id="starting in the air"),
        pytest.param([(0, 0, 0), (600, 0, 6)], [], id="a drifting barometer"),
        pytest.param([(0, 0, 0), (60, 80, 1)], [], id="being carried"),
        pytest.param([(0, 0, 0), (5, 0, 0), (5.1, 0, 900), (5.2, 0, 0), (9, 0, 0)], [], id="one wild height"),
        pytest.param([*UP, (50, 0, 0), (70, 0, 0), (90, 0, 50)], [True, False, True], id="two sorties"),
    ],
)
def test_flights_are_found_from_height_and_motion(waypoints, expected):
    assert states(*waypoints) == expected


def test_a_resumed_flight_that_is_on_the_ground_has_landed():
    assert states((0, 0, 0), (7, 0, 0), flying=True) == [False]
