import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.drivers.clocks import CameraClock, SteadyClock


def test_a_step_of_the_wall_clock_does_not_move_the_steady_one(monkeypatch):
    clock, true_time = SteadyClock.from_wall(), time.time
    monkeypatch.setattr(time, "time", lambda: true_time() - 7200)
    assert clock() == pytest.approx(true_time(), abs=60)


@given(st.lists(st.floats(0, 1.9), min_size=1, max_size=50), st.floats(-1e5, 1e5))
def test_uneven_delay_leaves_only_the_least_in_the_stamps(delays_s, zone_s):
    clock = CameraClock()
    stamps_s = [clock.stamp(2 * shot + zone_s, 2 * shot + delay_s) for shot, delay_s in enumerate(delays_s)]
    assert stamps_s == sorted(stamps_s)
    assert stamps_s[-1] - 2 * (len(delays_s) - 1) == pytest.approx(min(delays_s), abs=0.011)


@pytest.mark.parametrize("step_s", [-3600, 3600])
def test_a_step_of_the_cameras_clock_does_not_move_its_stamps(step_s):
    clock = CameraClock()
    stamps_s = [clock.stamp(shot + step_s * (shot > 2), 100.1 + shot) for shot in range(6)]
    assert stamps_s == pytest.approx([100.1 + shot for shot in range(6)])
