import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.formats.mavlink.boot_clock import BootClock

TRUE_S = 1000 + np.arange(0, 120, 0.1)


def errors_s(boot_s, arrival_s):
    clock = BootClock()
    times_s = [clock.time_s(0, round(1000 * boot), arrival) for boot, arrival in zip(boot_s, arrival_s, strict=True)]
    assert np.diff(times_s).min() > 0
    return np.abs(times_s - TRUE_S), clock.reboots


def late(seed):
    return np.maximum.accumulate(TRUE_S + np.random.default_rng(seed).uniform(0, 0.4, len(TRUE_S)) ** 2 / 0.4)


@given(st.integers(0, 1000), st.floats(-1e-4, 1e-4))
def test_uneven_delay_and_drift_are_taken_out(seed, drift):
    errors, reboots = errors_s((TRUE_S - 900) * (1 + drift), late(seed))
    assert errors[100:].max() < 0.02
    assert reboots == 0


@pytest.mark.parametrize(("step_s", "reboots"), [(1.2, 0), (159, 1)])
def test_it_follows_boot_time_back_and_counts_only_a_reboot(step_s, reboots):
    errors, counted = errors_s(TRUE_S - 900 - step_s * (TRUE_S >= 1060), late(1))
    assert errors.max() <= 0.4
    assert errors[650:].max() < 0.02
    assert counted == reboots


@pytest.mark.parametrize("stuck_s", [0, 77])
def test_a_boot_time_that_stands_still_gives_the_arrival(stuck_s):
    assert errors_s(np.full(len(TRUE_S), stuck_s), TRUE_S)[0].max() < 1e-9


@pytest.mark.parametrize("step_s", [3600, -3600])
def test_it_follows_a_step_of_the_recorders_clock(step_s):
    clock = BootClock()
    clock.time_s(0, 1000, 5000.0)
    assert clock.time_s(0, 1100, 5000.1 + step_s) == pytest.approx(5000.1 + step_s)
