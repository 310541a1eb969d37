import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainer.camera import CAMERA_NM, resample, resampling


def test_the_cameras_own_bands_pass_unchanged():
    assert (resampling(CAMERA_NM, CAMERA_NM) == np.eye(len(CAMERA_NM))).all()


@given(st.floats(400, 700), st.floats(0.5, 20))
def test_any_instrument_is_resampled_without_shift_or_extrapolation(first_nm, step_nm):
    have_nm = np.arange(first_nm, first_nm + 200, step_nm)
    weights = resampling(have_nm, CAMERA_NM)
    measured, inside = weights.any(axis=1), (have_nm[0] + 4 <= CAMERA_NM) & (have_nm[-1] - 4 >= CAMERA_NM)
    assert measured[inside].all()
    assert not measured[(have_nm[0] - 0.5 > CAMERA_NM) | (have_nm[-1] + 0.5 < CAMERA_NM)].any()
    assert (weights @ have_nm)[inside] == pytest.approx(CAMERA_NM[inside], abs=0.5)


def test_nothing_is_invented_between_distant_bands():
    assert CAMERA_NM[resampling(np.array([561.0, 698, 762]), CAMERA_NM).any(axis=1)].tolist() == [562, 698, 762]


def test_a_blank_spoils_only_its_neighbours():
    weights = resampling(np.array([500.0, 510, 520]), np.array([502.0, 514]))
    assert resample(np.array([[np.nan, 0.1, 0.2]]), weights)[0] == pytest.approx([np.nan, 0.14], nan_ok=True)
