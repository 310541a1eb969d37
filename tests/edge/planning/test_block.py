import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.formats.mission import plan_bytes
from edge.formats.settings import CameraSettings
from edge.planning.block import Pattern, plan_block
from edge.planning.limits import Limits
from tests.edge.planning.flown import Flown, places

ORIGIN = (23.5, 114.47)


def rectangle(east_m, north_m):
    return np.array([0, east_m, east_m + north_m * 1j, north_m * 1j])


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    path = tmp_path_factory.mktemp("blocks") / "block.csv"

    def plan(corners, origin=ORIGIN, camera=None, limits=None, home=None, **pattern):
        np.savetxt(path, places(corners, origin), "%.9f", ",", header="lat,lon", comments="")
        block, sorties = plan_block(path, camera or CameraSettings(), Pattern(**pattern), limits or Limits(), home)
        return block, [Flown(plan_bytes(sortie), origin) for sortie in sorties]

    return plan


def test_a_small_block_is_flown_along_its_length_as_the_published_method_did(planned):
    block, (flown,) = planned(rectangle(75, 33))
    assert block.footprint_m == pytest.approx(2 * 47 * math.tan(math.radians(10)), abs=0.01)
    assert (block.lanes, block.lane_spacing_m, block.heading_deg, block.speed_m_s) == (6, 6.6, 90, 2)
    assert flown.path[:5] == pytest.approx([0, 0, 75, 75 + 6.6j, 6.6j], abs=0.01)
    assert block.area_ha == pytest.approx(0.2475, abs=1e-3)
    assert flown.level_s < block.frames == pytest.approx(block.minutes * 60, abs=4)
    assert block.gigabytes == pytest.approx(block.frames * 1.69e-3, abs=0.01)


@given(
    st.lists(st.floats(15, 250), min_size=3, max_size=9),
    st.floats(0, 6.28),
    st.sampled_from([ORIGIN, (-33.9, -70.7), (-17, 179.9995), (0.0001, -0.0001), (62, 10)]),
    st.floats(30, 120),
    st.floats(0.35, 0.8),
    st.none() | st.floats(-360, 360),
)
def test_any_block_is_covered_at_one_height_within_the_reserve(planned, radii_m, turn, origin, height_m, side, heading):
    corners = radii_m * np.exp(1j * (turn + np.arange(len(radii_m)) * 2 * np.pi / len(radii_m)))
    limits = Limits(height_m=height_m, battery_min=20)
    block, flights = planned(corners, origin, limits=limits, side_overlap=side, heading_deg=heading)
    footprint_m = 2 * (height_m - 3) * math.tan(math.radians(10))
    rim = np.linspace(corners, np.roll(corners, -1), 15).ravel()
    ground = np.outer(np.linspace(0, 1, 8), rim).ravel()
    assert np.min([flown.distances_m(ground) for flown in flights], axis=0).max() < footprint_m * (1 - side) / 2 + 0.6
    assert len(flights) == block.batteries
    for flown in flights:
        assert flown.heights_m == {height_m}
        assert flown.speed_m_s <= footprint_m * 0.25
        assert flown.level_s + height_m / 2.5 + height_m / 1.5 <= 0.7 * 20 * 60
        assert flown.path[[0, -1]] == pytest.approx(corners[0], abs=0.61)
        assert len(flown.path) <= 99
        assert abs(np.diff(flown.path[1:])).min() > 0.5


def test_it_flies_faster_rather_than_take_another_battery(planned):
    block, _ = planned(rectangle(100, 66))
    assert (block.speed_m_s, block.batteries) == (4.1, 1)
    assert block.overlap >= 0.75
    assert planned(rectangle(100, 66), speed_m_s=2)[0].batteries == 2


def test_a_slow_camera_or_a_long_exposure_slows_the_aircraft(planned):
    assert planned(rectangle(40, 20), camera=CameraSettings(frames_per_s=0.3))[0].speed_m_s == 1.2
    assert planned(rectangle(40, 20), camera=CameraSettings(exposure_ms=10))[0].speed_m_s == 1.6


def test_a_lane_longer_than_a_battery_is_cut(planned):
    home = tuple(places([450], ORIGIN)[0])
    block, flights = planned(rectangle(900, 6), home=home, speed_m_s=2)
    assert block.batteries > block.lanes
    assert np.min([flown.distances_m(np.linspace(6j, 900 + 6j)) for flown in flights], axis=0).max() < 0.1


def test_a_long_battery_is_still_held_to_djis_waypoint_count(planned):
    _, flights = planned(rectangle(10, 600), limits=Limits(battery_min=100), heading_deg=90)
    assert len(flights) > 1
    assert max(len(flown.path) for flown in flights) <= 99


def test_an_outline_walked_with_a_phone_may_wobble_and_overshoot(planned):
    corners = rectangle(75, 33)
    walk = np.linspace(corners, np.roll(corners, -1), 50, endpoint=False).T.ravel()
    wobble = np.random.default_rng(0).normal(0, 0.7, (205, 2)) @ (1, 1j)
    block, _ = planned(np.append(walk, walk[:5]) + wobble)
    assert block.lanes <= 7
    assert block.heading_deg == pytest.approx(90, abs=3)


@pytest.mark.parametrize(
    ("corners", "options", "cause"),
    [
        (rectangle(80, 40)[[0, 1, 3, 2]], {}, "crosses itself"),
        ([0, 50, 100], {}, "encloses no ground"),
        (rectangle(80, 6000), {}, "spans over 5 km"),
        (rectangle(3000, 50), {}, "out of reach"),
        (rectangle(80, 40), {"home": (-23.5, 114.47)}, "out of reach"),
        (rectangle(800, 800), {"side_overlap": 0.9}, "more than 200 batteries"),
        (rectangle(80, 40), {"side_overlap": 0.95}, "too close"),
        (rectangle(80, 40), {"side_overlap": 0.34}, "too little to be matched"),
        (rectangle(80, 40), {"overlap": 0.54}, "too little to be matched"),
        (rectangle(80, 40), {"overlap": math.nan}, "from 55 to 95"),
        (rectangle(80, 40), {"speed_m_s": 4.2}, "up to 4.1 m/s"),
        (rectangle(80, 40), {"speed_m_s": 0}, "above 0"),
        (rectangle(80, 40), {"heading_deg": math.inf}, "not a number"),
    ],
)
def test_what_cannot_be_flown_or_mapped_is_refused(planned, corners, options, cause):
    with pytest.raises(InputError, match=cause):
        planned(corners, **options)


@pytest.mark.parametrize("limits", [{"height_m": 29.9}, {"height_m": 121}, {"height_m": math.nan}, {"battery_min": 1}])
def test_unsafe_limits_are_refused(limits):
    with pytest.raises(InputError):
        Limits(**limits)
