import numpy as np
import pytest

from edge.formats.mavlink.frozen import FreezeGuard
from edge.records.telemetry import Position
from tests.edge.made_mavlink import DEGREES_PER_M, LAT, LON

TIMES_S = np.arange(150) / 5


def admitted(north_m, speed_m_s, height_m=50.0):
    """The times let through, and those at which the guard reported a freeze."""
    guard, through, frozen = FreezeGuard(), [], []
    for time_s, north, speed, height in zip(*np.broadcast_arrays(TIMES_S, north_m, speed_m_s, height_m), strict=True):
        through += guard.admit(Position(time_s, LAT + north * DEGREES_PER_M, LON, height), speed)
        frozen += [time_s] * bool(guard.frozen)
    return [position.time_s for position in through], frozen


@pytest.mark.parametrize("reported_m_s", [2, 0])
def test_a_freeze_is_withheld_and_reported_whether_or_not_the_speed_freezes_too(reported_m_s):
    stuck = (TIMES_S > 10) & (TIMES_S < 20)
    through, frozen = admitted(np.where(stuck, 20, 2 * TIMES_S), np.where(stuck, reported_m_s, 2))
    assert through == TIMES_S[~stuck].tolist()
    assert 12 <= frozen[0] <= 13.5
    assert frozen[-1] == 19.8


def test_a_hover_is_no_freeze():
    speed_m_s = np.clip(10 - TIMES_S, 0, 2)
    assert admitted(np.cumsum(speed_m_s) / 5, speed_m_s) == (TIMES_S.tolist(), [])


def test_a_bridge_that_sends_each_fix_twice_loses_nothing():
    through, frozen = admitted(0.8 * (np.arange(150) // 2), 2)
    assert (through, frozen) == (TIMES_S[:-1].tolist(), [])


def test_a_landing_is_seen_even_while_frozen():
    through, _ = admitted(np.minimum(2 * TIMES_S, 20), 2, np.clip(80 - 3 * TIMES_S, 0, 50))
    assert through[-1] == TIMES_S[-1]
