import math

import pytest

from edge.formats.settings import CameraSettings
from edge.pipeline.placing.track import Track
from edge.records.telemetry import Attitude, GimbalAttitude, Position


def track_of(times_s, yaws_deg):
    track = Track(CameraSettings())
    track.extend(Position(time_s, 0.0, 0.0, 40.0 + time_s) for time_s in times_s)
    track.extend(Attitude(time_s, 0.0, 0.0, math.radians(yaw)) for time_s, yaw in zip(times_s, yaws_deg, strict=True))
    return track


@pytest.mark.parametrize(("yaws_deg", "between_deg"), [((350, 10), 0), ((170, -170), 180)])
def test_a_heading_turns_the_short_way(yaws_deg, between_deg):
    reading = track_of((0.0, 1.0), yaws_deg).reading(0.5)
    assert abs(math.degrees(reading.pose.heading_rad)) == pytest.approx(between_deg, abs=1e-6)
    assert reading.pose.position_m[2] == pytest.approx(-40.5)
    assert math.degrees(reading.turn_rad_s[0]) == pytest.approx(20, rel=0.02)


def test_nothing_is_made_up_across_a_gap_or_long_after_the_last_sample():
    track = track_of((0.0, 1.0, 21.0, 22.0), (0, 0, 0, 0))
    assert track.reading(10.0) is None
    assert track.reading(22.5) is not None
    assert track.reading(24.0) is None


def test_a_gimbal_that_reports_its_attitude_is_believed():
    track, half = track_of((0.0, 1.0), (0, 0)), math.radians(-80) / 2
    track.extend(GimbalAttitude(time_s, (math.cos(half), 0.0, math.sin(half), 0.0)) for time_s in (0.0, 1.0))
    assert math.degrees(track.reading(0.5).pose.tilt_rad) == pytest.approx(10)
