import numpy as np
import pytest

from edge.errors import InputError
from edge.pipeline.bands import match_bands
from tests.edge.made_models import CAMERA_NM


def test_bands_are_matched_by_wavelength_whatever_the_export_keeps():
    assert match_bands([698, 762.9], CAMERA_NM, "x").tolist() == [62, 78]
    assert match_bands([698, 762.9], CAMERA_NM[1:126], "x").tolist() == [61, 77]
    assert match_bands([698], np.r_[0, CAMERA_NM[::-1]], "x").tolist() == [76]


def test_an_absent_band_is_named_and_never_replaced_by_the_nearest():
    with pytest.raises(InputError, match=r"x: it has no band within 3 nm of 445 nm .*450 to 998"):
        match_bands([445, 698], CAMERA_NM, "x")


def test_a_cube_without_wavelengths_is_refused():
    with pytest.raises(InputError, match="no wavelengths"):
        match_bands([698], np.zeros(3), "x")
