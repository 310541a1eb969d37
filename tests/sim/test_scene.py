import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from sim.orchard import plant
from sim.scenario import EXACT, FIELD, month_later
from sim.scene import FACING_NORTH, Scene, View, turned
from sim.spectra import MATERIALS, WAVELENGTHS_NM, foliage
from sim.training import write_training_table

angles = st.floats(-0.5, 0.5)
HALF_WIDTH = math.tan(math.radians(10))
LONE = replace(EXACT, rows=1, trees_per_row=1, crown_m=3.0, planting_error_m=0.0)


def above(east_m, north_m, axes=FACING_NORTH):
    return View(np.array([east_m, north_m, 50.0]), axes, HALF_WIDTH)


def centroid(mask):
    """(right, down) in widths."""
    return (np.argwhere(mask).mean(0)[::-1] + 0.5) / len(mask)


@given(st.floats(-4, 4), angles, angles)
def test_turns_agree_with_the_aerospace_convention(yaw, pitch, roll):
    north_east_down = Rotation.from_euler("ZYX", [yaw, pitch, roll]).apply(np.eye(3))
    assert turned(FACING_NORTH, yaw, pitch, roll) == pytest.approx(north_east_down[:, [1, 0, 2]] * [1, 1, -1])


@given(angles, angles, st.integers(0, 49), st.integers(0, 49))
def test_a_point_on_a_pixels_ray_projects_to_that_pixel(pitch, roll, column, row):
    view = replace(above(3, -2, turned(FACING_NORTH, 1.0, pitch, roll)), centre=(0.52, 0.47))
    point = view.eye_m + 40 * np.array([1, column, row]) @ view.rays(50)
    assert view.project(point) * 50 == pytest.approx([column + 0.5, row + 0.5])


def test_a_crown_to_the_north_east_shows_top_right_and_leans_outwards():
    orchard = plant(LONE)
    right, down = centroid(Scene(LONE, orchard).trees_at(above(-6, -4), 400) == 0)
    crown_height_m = orchard.lobes[0, 0, 2]
    assert crown_height_m > 1
    assert np.array([right - 0.5, 0.5 - down]) * 2 * HALF_WIDTH * (50 - crown_height_m) == pytest.approx(
        [6, 4], abs=0.1
    )


def test_the_shadow_falls_away_from_the_sun():
    def render(scenario):
        image, gain = np.zeros((200, 200, 1), np.float32), np.ones((2, MATERIALS), np.float32)
        Scene(scenario, plant(scenario)).paint(above(0, 0), 0.0, 200, np.zeros(gain.shape, int), gain, image)
        return image[..., 0]

    low_eastern_sun = replace(LONE, sun_azimuth_deg=90.0, sun_elevation_deg=30.0)
    right, down = centroid(render(low_eastern_sun) < 0.7 * render(replace(low_eastern_sun, shadows=False)))
    assert right < 0.4
    assert down == pytest.approx(0.5, abs=0.02)


def test_trees_stand_on_the_slope():
    orchard = plant(replace(EXACT, slope_percent=15.0, uphill_deg=90.0))
    assert np.polyfit(orchard.place_m[:, 0], orchard.lobes[:, 0, 2], 1)[0] == pytest.approx(0.15, abs=0.01)


def test_gaps_keep_their_numbers_and_strays_have_none():
    orchard = plant(replace(EXACT, rows=5, trees_per_row=20, gap_share=0.1, stray_trees=3, row_heading_deg=0.0))
    in_rows = orchard.row > 0
    assert (in_rows.sum(), (~in_rows).sum()) == (90, 3)
    lattice = np.c_[(orchard.row - 3) * EXACT.row_spacing_m, (orchard.tree - 10.5) * EXACT.tree_spacing_m]
    assert np.abs(orchard.place_m - lattice)[in_rows].max() < 0.4
    assert np.abs(orchard.place_m[~in_rows, 0]).min() > 3 * EXACT.row_spacing_m


def test_a_month_later_the_same_trees_stand_and_more_are_sick():
    before, after = plant(FIELD), plant(month_later(FIELD))
    assert np.array_equal(before.lobes, after.lobes)
    assert after.diseased[before.diseased].all()
    assert after.diseased.sum() > before.diseased.sum()


def test_chlorosis_lifts_the_green_and_moves_the_red_edge_to_the_blue():
    healthy, sick = foliage(1.0), foliage(0.3)
    assert sick[WAVELENGTHS_NM == 550] > 1.5 * healthy[WAVELENGTHS_NM == 550]
    assert WAVELENGTHS_NM[(sick > 0.25).argmax()] <= WAVELENGTHS_NM[(healthy > 0.25).argmax()] - 8


def test_training_pixels_are_crown_and_the_classes_differ_but_overlap(tmp_path):
    write_training_table(tmp_path / "training.csv", FIELD)
    table = np.genfromtxt(tmp_path / "training.csv", delimiter=",", names=True, dtype=None, encoding="utf-8-sig")
    assert set(np.unique(table["tree"], return_counts=True)[1]) == {10}
    assert ((table["762"] - table["670"]) / (table["762"] + table["670"])).min() > 0.6
    ratio, sick = table["698"] / table["762"], table["label"] == "diseased"
    assert 0.6 < (ratio[sick] > np.percentile(ratio[~sick], 95)).mean() < 0.92
