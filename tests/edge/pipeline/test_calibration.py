from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.formats.envi import read_cube
from edge.pipeline.calibration import Calibration
from edge.records.frame import Cube
from tests.edge.made_models import CAMERA_NM, orchard, photograph


def plainly(raw, dark, white, panel=0.99):
    raw, dark, white = (cube.values.astype(np.float64) for cube in (raw, dark, white))
    return panel * (raw - dark) / np.where(white > dark, white - dark, np.nan)


def test_reflectance_is_the_formula_in_every_form():
    raw, dark, white = photograph(orchard())
    raw.values[5, 0, 0] = 0  # below the dark level, where unsigned counts would wrap
    calibration, expected = Calibration.from_references(dark, white, 0.99), plainly(raw, dark, white)
    np.testing.assert_allclose(calibration.reflectance(raw), expected, atol=1e-6)
    np.testing.assert_allclose(calibration.reflectance(raw, [78, 5]), expected[[78, 5]], atol=1e-6)
    means = calibration.mean_planes(raw, [np.arange(3, 9), np.array([80])])
    np.testing.assert_allclose(means, [expected[3:9].mean(axis=0), expected[80]], atol=1e-6)
    window = calibration.window(raw, slice(9, 99), slice(2, 5))
    np.testing.assert_allclose(window, np.moveaxis(expected[:, 9:, 2:5], 0, -1), atol=1e-6)


@given(st.booleans(), st.booleans(), st.integers(1, 9), st.integers(1, 9))
def test_references_of_one_line_and_another_type_serve_every_line(thin_dark, thin_white, lines, samples):
    raw, dark, white = photograph(orchard(lines, samples))
    dark = replace(dark, values=dark.values[:, : 1 if thin_dark else None].astype(np.float64))
    white = replace(white, values=white.values[:, : 1 if thin_white else None].copy())
    calibration, expected = Calibration.from_references(dark, white, 0.5), plainly(raw, dark, white, 0.5)
    np.testing.assert_allclose(calibration.reflectance(raw), expected, atol=1e-6)
    np.testing.assert_allclose(
        calibration.window(raw, slice(None), slice(None)), expected.transpose(1, 2, 0), atol=1e-6
    )


def test_saturated_and_dead_samples_are_masked_and_no_others():
    raw, dark, white = photograph(orchard())
    raw.values[1, 1, 1], raw.values[2, 2, 2] = 4095, 4094
    white.values[3, 3, 3], white.values[4, 4, 4], white.values[5, 5, 5] = dark.values[3, 3, 3], 0, 4095
    masked = np.isnan(Calibration.from_references(dark, white, 0.99).reflectance(raw))
    assert np.argwhere(masked)[:, 0].tolist() == [1, 3, 4, 5]


@pytest.mark.parametrize(
    ("brightest", "given", "saturation"), [(900, None, 1023), (9000, None, 16380), (900, 950, 950)]
)
def test_saturation_follows_the_white_reference_unless_given(brightest, given, saturation):
    dark, white = (Cube(np.full((138, 2, 2), level, np.uint16), CAMERA_NM) for level in (10, brightest))
    assert Calibration.from_references(dark, white, 0.99, given).saturation == saturation


def test_an_export_is_scaled_and_masked_only_where_it_clips():
    export = Cube(np.full((138, 40, 40), 10_905, np.uint16), CAMERA_NM, 10_000.0)
    export.values[7, 39, 39] = 65_535
    reflectance = Calibration.of_reflectance().reflectance(export)
    assert np.argwhere(np.isnan(reflectance)).tolist() == [[7, 39, 39]]
    np.testing.assert_allclose(reflectance[0], 1.0905, rtol=1e-6)
    np.testing.assert_allclose(Calibration.of_reflectance(20_000).reflectance(export, [0]), 0.54525, rtol=1e-6)


def test_raw_counts_without_references_are_refused():
    with pytest.raises(InputError, match="raw counts"):
        Calibration.of_reflectance().check(photograph(orchard())[0])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"values": np.zeros((138, 12, 15), np.uint16)}, "12×15"),
        ({"values": np.zeros((138, 1, 16), np.uint16)}, "1×16"),
        ({"wavelengths_nm": CAMERA_NM + 4}, "wavelengths"),
        ({"exposure_ms": 2.0}, "exposed for 2 ms"),
        ({"reflectance_scale": 10_000.0}, "reflectance already"),
    ],
)
def test_a_cube_that_the_references_do_not_fit_is_refused(change, cause):
    raw, dark, white = photograph(orchard())
    with pytest.raises(InputError, match=cause):
        Calibration.from_references(dark, replace(white, exposure_ms=1.0), 0.99).reflectance(replace(raw, **change))


def test_swapped_or_unlike_references_are_refused():
    _, dark, white = photograph(orchard())
    with pytest.raises(InputError, match="swapped"):
        Calibration.from_references(white, dark, 0.99)
    with pytest.raises(InputError, match="12×16"):
        Calibration.from_references(dark, photograph(orchard(5, 16))[2], 0.99)


@pytest.mark.parametrize("band", [-1, 138])
def test_a_band_outside_the_cube_never_reaches_the_kernel(band):
    with pytest.raises(IndexError):
        Calibration.of_reflectance(1).reflectance(photograph(orchard())[0], [band])


@pytest.mark.realdata
def test_the_corn_cube_equals_plain_numpy(shared):
    names = ("4-22-22_right_same_B73_top_00", "dark_reference_crop", "white_reference_crop")
    paths = [shared / f"data/envi/corn/{name}.raw" for name in names]
    raw, dark, white = map(read_cube, paths)
    theirs = (Cube(np.fromfile(path, "<u2").reshape(31, 580, 43).swapaxes(0, 1), None) for path in paths)
    reflectance = Calibration.from_references(dark, white, 0.99).reflectance(raw)
    np.testing.assert_allclose(reflectance, plainly(*theirs), rtol=1e-6)
    assert np.isnan(reflectance).sum() == 1539
