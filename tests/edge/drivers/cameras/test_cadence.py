import numpy as np
import pytest

from edge.drivers.cameras.cadence import Cadence


def after(*times_s):
    cadence = Cadence()
    for time_s in times_s:
        cadence.note(time_s)
    return cadence


@pytest.mark.parametrize(
    ("arrivals_s", "taken_s"),
    [
        pytest.param([11.2], [11.2], id="on time"),
        pytest.param([14.3, 14.31, 14.32, 14.33, 15], [11, 12, 13, 14, 15], id="a pause"),
        pytest.param([13.8, 13.81, 13.82, 14], [11, 12, 13, 14], id="a pause that ends just before a shot"),
        pytest.param([30, 31, 32], [30, 31, 32], id="a camera that stopped"),
        pytest.param([30.6, 31, 32], [30, 31, 32], id="a camera that stopped, and a slow first export"),
    ],
)
def test_only_shots_that_were_held_up_are_dated_back(arrivals_s, taken_s):
    assert after(*range(11)).times_s(arrivals_s, 40) == pytest.approx(taken_s)


def test_a_late_shot_waits_half_an_interval_for_others():
    cadence = after(*range(11))
    assert cadence.times_s([11.1], 11.1) == [11.1]
    assert cadence.times_s([14.3], 14.7) is None
    assert cadence.times_s([14.3], 14.9) == [14.3]


def test_a_camera_that_has_sped_up_is_not_waited_for_without_end():
    arrivals_s = np.arange(13, 15, 0.2).tolist()
    times_s = after(*range(11)).times_s(arrivals_s, arrivals_s[-1])
    assert times_s[-1] == arrivals_s[-1]
    assert (np.diff([10, *times_s]) > 0).all()


def test_an_uneven_camera_keeps_its_arrival_times():
    assert after(0, 1, 4, 4.5, 9, 11, 11.2).times_s([20, 20.1], 20.1) == [20, 20.1]
