from dataclasses import replace

import cv2
import numpy as np
import pytest
from pyproj import Proj

from edge.errors import InputError
from edge.records.telemetry import Attitude, Position
from sim.flight import SimulatedFlight
from tests.accept.scenarios import exact_scenarios, field_scenarios
from tests.flights import SMALL_EXACT, SMALL_FIELD

RED, NEAR_INFRARED = 55, 78
MIDDLE = 14
"""A frame over the trees."""


def fly(**switches):
    return SimulatedFlight(replace(SMALL_EXACT, **switches))


def reflectance(flight, number=MIDDLE):
    return flight.camera.reflectance(flight.frame(number).cube.values)


def pan(flight, number=MIDDLE):
    """At an eighth of its size, where the sensor's noise is gone."""
    encoded = np.frombuffer(flight.frame(number).pan, np.uint8)
    return cv2.imdecode(encoded, cv2.IMREAD_REDUCED_GRAYSCALE_8).astype(np.float32)


def reported(flight, number=MIDDLE):
    """(east, north, height, roll, pitch, yaw) that telemetry gives at the frame's stamp."""
    time_s, samples = flight.frame(number).time_s, flight.samples()
    plane = Proj(proj="aeqd", lat_0=flight.scenario.lat, lon_0=flight.scenario.lon, ellps="WGS84")
    positions = np.array([(s.time_s, *plane(s.lon, s.lat), s.height_m) for s in samples if isinstance(s, Position)])
    attitudes = np.array([(s.time_s, s.roll_rad, s.pitch_rad, s.yaw_rad) for s in samples if isinstance(s, Attitude)])
    return np.array([np.interp(time_s, log[:, 0], log[:, k]) for log in (positions, attitudes) for k in (1, 2, 3)])


def test_a_frame_is_the_same_in_any_order_and_with_or_without_its_pan():
    with_pan, without = fly(), fly(pan=False)
    with_pan.frame(3)
    assert np.array_equal(with_pan.frame(MIDDLE).cube.values, without.frame(MIDDLE).cube.values)
    assert without.frame(MIDDLE).pan is None
    assert not np.array_equal(with_pan.frame(MIDDLE).cube.values, fly(flight_seed=1).frame(MIDDLE).cube.values)


@pytest.mark.parametrize("origin", [{}, {"lat": -33.0, "lon": -70.0}, {"lon": 180.0}])
def test_exact_telemetry_gives_the_cameras_true_place(origin):
    flight = fly(**origin)
    assert reported(flight)[:3] == pytest.approx(flight.view(MIDDLE).eye_m, abs=0.05)


def test_each_instrument_errs_as_asked():
    errors = {"rtk": False, "gnss_bias_m": (2.0, -1.0), "height_error_m": 3.0, "compass_error_deg": 15.0}
    flight = fly(**errors)
    east, north, height, _, _, yaw = reported(flight) - reported(fly())
    assert (east, north, np.degrees(yaw) % 360) == pytest.approx((2, -1, 15), abs=0.05)
    assert height == pytest.approx(3, abs=1.2)
    assert flight.truth().gnss_bias_m == pytest.approx((2, -1))
    assert fly(clock_error_s=40.0).frame(0).time_s - fly().frame(0).time_s == pytest.approx(40)


def test_a_gimbal_looks_down_and_a_fixed_mount_leans_with_the_airframe():
    assert fly().view(MIDDLE).axes[2] == pytest.approx([0, 0, -1])
    fixed = fly(mount="fixed")
    roll, pitch = reported(fixed)[3:5]
    assert np.hypot(roll, pitch) > 0.01
    assert np.arccos(-fixed.view(MIDDLE).axes[2, 2]) == pytest.approx(np.hypot(roll, pitch), abs=1e-3)


def test_the_camera_turns_clockwise_and_tilts_forward_and_right():
    top, right, _ = fly().view(MIDDLE).axes
    assert fly(rotation_deg=90.0).view(MIDDLE).axes[0] == pytest.approx(right)
    lens = fly(tilt_deg=(2.0, 1.0)).view(MIDDLE).axes[2]
    assert np.degrees([lens @ top, lens @ right]) == pytest.approx([2, 1], abs=0.01)


def test_the_pan_image_lies_off_the_cube_as_asked():
    shift, _ = cv2.phaseCorrelate(*(pan(fly(pan_offset_px=offset))[:120, :120] for offset in ((0, 0), (16, -8))))
    assert shift == pytest.approx((2, -1), abs=0.1)


def test_weeds_are_green_and_cover_their_share():
    flight = fly(weed_cover=0.7, rows=1, trees_per_row=60, crown_m=0.5, pan=False)
    planes = np.array([reflectance(flight, number)[[RED, NEAR_INFRARED]] for number in range(10, 50, 4)])
    ndvi = (planes[:, 1] - planes[:, 0]) / planes.sum(1)
    assert (ndvi > 0.45).mean() == pytest.approx(0.7, abs=0.12)
    assert np.percentile(ndvi, 90) > 0.68


def test_clouds_come_and_go_and_light_drifts():
    clear, cloudy, fading = fly(pan=False), fly(pan=False, cloud_depth=0.6), fly(pan=False, light_drift=-0.3)
    light = [reflectance(cloudy, n)[RED].mean() / reflectance(clear, n)[RED].mean() for n in range(len(clear))]
    assert min(light) < 0.8 and max(light) > 0.95
    last = len(clear) - 1
    assert reflectance(fading, last)[RED].mean() / reflectance(clear, last)[RED].mean() == pytest.approx(0.7, abs=0.01)


def test_spoiled_frames_are_blurred_or_tilted():
    flight = fly(blurred_share=0.1, tilted_share=0.1)
    number = min(flight.blurred - flight.tilted)
    sharp, blurred = (cv2.Laplacian(pan(each, number), -1) for each in (fly(), flight))
    assert blurred.std() < 0.7 * sharp.std()
    assert (
        {n for n in range(len(flight)) if flight.view(n).axes[2, 2] > -np.cos(np.radians(8))} == flight.tilted != set()
    )


def test_two_sorties_each_cover_part_of_the_block_and_together_all_of_it():
    halves = [fly(rows=14, part=part).truth() for part in ((0.0, 0.5), (0.5, 1.0))]
    first, second = ({*zip(half.row, half.tree, strict=True)} for half in halves)
    assert len(first | second) == 14 * 8 > max(len(first), len(second))
    assert first & second


def test_every_acceptance_flight_covers_its_whole_block():
    for scenario in (*field_scenarios(1).values(), *exact_scenarios(1).values()):
        flight = SimulatedFlight(scenario)
        assert flight.truth().row.size == flight.orchard.row.size


def test_lanes_that_would_meet_the_hill_are_refused():
    with pytest.raises(InputError, match="fly higher"):
        fly(trees_per_row=100, slope_percent=40.0, uphill_deg=65.0)


def test_a_logged_track_is_flown_over_trees():
    log = SimulatedFlight(replace(SMALL_FIELD, lat=-30.0, height_m=25.0, speed_m_s=5.0)).samples()
    flight = SimulatedFlight(SMALL_EXACT, log)
    number = len(flight) // 2
    assert reported(flight, number)[:3] == pytest.approx(flight.view(number).eye_m, abs=0.06)
    assert flight.scenario.frames_per_s > 1.5
    assert flight.truth().lat_lon[:, 0] == pytest.approx(-30, abs=1e-3)
    with pytest.raises(InputError, match="does not stay above"):
        SimulatedFlight(SMALL_EXACT, log[:30])
