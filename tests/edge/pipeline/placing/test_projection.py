import csv
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.formats.settings import CameraSettings
from edge.pipeline.ground_grid import Grid
from edge.pipeline.placing.projection import in_camera, rotation, to_ground
from edge.pipeline.placing.track import Track
from edge.records.telemetry import Attitude, Position

ABOVE = np.array([0.0, 0.0, -50.0])
tilts, rays = st.floats(-0.5, 0.5), st.complex_numbers(max_magnitude=0.4)


def pose_of(yaw_rad, pitch_rad, roll_rad, height_m=50.0, **camera):
    track = Track(CameraSettings(**camera))
    track.extend(Position(time_s, 10.0, 20.0, height_m) for time_s in (0.0, 1.0))
    track.extend(Attitude(time_s, roll_rad, pitch_rad, yaw_rad) for time_s in (0.0, 1.0))
    return track.reading(0.5).pose


@pytest.mark.realdata
@pytest.mark.parametrize("name", ["cameratransform_vectors.csv", "cuav_vectors.csv"])
def test_it_agrees_with_other_programs_to_a_centimetre(shared, name):
    with (shared / "data/projection" / name).open() as file:
        rows = [{key: float(value) for key, value in row.items() if value} for row in csv.DictReader(file)]
    misses_m = []
    for row in rows:
        angles = (math.radians(row[f"{angle}_deg"]) for angle in ("yaw", "pitch", "roll"))
        ray = complex(row["height"] / 2 - row["v"], row["u"] - row["width"] / 2) / row["f_px"]
        (place,) = to_ground(*pose_of(*angles, row["height_m"], mount="fixed"), np.array([ray]), 0.0)
        if "lat" in row:  # These rows are rounded to their tolerance, about a metre.
            lat_lon = Grid(row["lat0"], row["lon0"]).to_degrees(place.imag, place.real)
            assert lat_lon == pytest.approx((row["lat"], row["lon"]), abs=row["tolerance"])
        else:
            misses_m.append(abs(place - complex(row["north_m"], row["east_m"])))
    print(name, len(misses_m), "rows, worst", max(misses_m))
    assert max(misses_m) < 0.01


def test_the_top_of_the_image_is_the_nose():
    facing_east = pose_of(math.pi / 2, 0.0, 0.0)
    assert to_ground(*facing_east, np.array([0.1, 0.1j]), 0.0) == pytest.approx([5j, -5])


def test_only_a_fixed_mount_leans_with_the_airframe():
    centre, nose_up = np.array([0j]), math.atan(0.2)
    assert to_ground(*pose_of(0.0, nose_up, 0.0, mount="fixed"), centre, 0.0) == pytest.approx([10])
    assert to_ground(*pose_of(0.0, nose_up, 0.0, mount="gimbal"), centre, 0.0) == pytest.approx([0])


@given(st.floats(-math.pi, math.pi), tilts, tilts, rays, st.floats(-10, 10))
def test_a_place_projects_back_to_its_ray(yaw_rad, pitch_rad, roll_rad, ray, down_m):
    turned = rotation(yaw_rad, pitch_rad, roll_rad)
    (place,) = to_ground(ABOVE, turned, np.array([ray]), down_m)
    forward, right, along = in_camera(ABOVE, turned, np.array([place.real, place.imag, down_m]))
    assert complex(forward, right) / along == pytest.approx(ray, abs=1e-9)


@given(st.floats(-80, 80), st.floats(-180, 180), st.complex_numbers(max_magnitude=2000))
def test_metres_and_degrees_go_there_and_back_anywhere(lat, lon, place):
    grid = Grid(lat, lon)
    assert complex(*grid.to_metres(*grid.to_degrees(place.real, place.imag))) == pytest.approx(place, abs=1e-3)
