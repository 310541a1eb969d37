import math

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import ardupilotmega as mavlink
from scipy.spatial.transform import Rotation

from edge.formats.mavlink.packets import Framer
from edge.formats.mavlink.tracker import WANTED, Tracker
from edge.records.telemetry import Attitude, GimbalAttitude, Position
from tests.edge.made_mavlink import LAT, LON, Speaker, cruise, nonsense, of_kind

AUTOPILOT = Speaker()
NO_AUTOPILOT = mavlink.MAV_AUTOPILOT_INVALID


def track(timed):
    tracker = Tracker()
    for arrival_s, packet in sorted(timed, key=lambda item: item[0]):
        for message_id, source, payload, _ in Framer().feed(packet):
            if message_id in WANTED:
                tracker.take(arrival_s, message_id, source, payload)
    return tracker.drain(last=True)


def at_once(*packets):
    return track((10.0, packet) for packet in (AUTOPILOT.heartbeat(), *packets))


def test_fields_come_out_in_their_units_and_height_is_above_home():
    assert at_once(AUTOPILOT.position(7, height_m=42.5), AUTOPILOT.attitude(7)) == [
        Position(10.0, LAT, LON, 42.5),
        Attitude(10.0, roll_rad=0.125, pitch_rad=-0.25, yaw_rad=1.5),
    ]


@pytest.mark.parametrize("place", [(0, 0), (91, 10), (10, 214.7)])
def test_a_position_that_is_nowhere_is_dropped(place):
    assert at_once(AUTOPILOT.position(7, place=place)) == []


@pytest.mark.parametrize(
    ("fix_type", "h_acc_mm", "accuracy_m", "rtk"),
    [(3, 0, None, False), (3, 2**32 - 1, None, False), (3, 800, 0.8, False), (5, 0, 0.5, False), (6, 14, 0.014, True)],
)
def test_accuracy_is_the_receivers_and_zero_means_unknown(fix_type, h_acc_mm, accuracy_m, rtk):
    (position,) = at_once(AUTOPILOT.receiver(fix_type, h_acc_mm), AUTOPILOT.position(7))
    assert (position.accuracy_m, position.rtk) == (accuracy_m, rtk)


def test_rtk_is_not_believed_once_the_receiver_falls_silent():
    positions = of_kind(track([(-0.1, AUTOPILOT.receiver(6, 14)), *cruise(10)]), Position)
    assert positions[0].rtk
    assert (positions[-1].rtk, positions[-1].accuracy_m) == (False, None)


def test_an_autopilot_may_coast_for_ten_seconds_without_a_fix():
    receiver = [(second, AUTOPILOT.receiver(3 if second <= 5 else 1)) for second in range(30)]
    assert 15 <= of_kind(track(receiver + cruise(30)), Position)[-1].time_s <= 16


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ((255, 190), mavlink.MAV_TYPE_GCS),
        ((2, 1), mavlink.MAV_TYPE_ANTENNA_TRACKER),
        ((1, 154), mavlink.MAV_TYPE_GIMBAL),
        ((1, 194), mavlink.MAV_TYPE_ONBOARD_CONTROLLER),
        ((9, 9), None),
    ],
)
def test_the_aircraft_is_chosen_even_if_another_source_speaks_first(source, kind):
    other = Speaker(*source)
    noise = [
        (step / 10, other.position(step + 1, place=(5, 5)) + other.attitude(step + 1, yaw=3)) for step in range(50)
    ]
    noise += [(0.9, other.heartbeat(kind, NO_AUTOPILOT))] if kind else []
    assert track(noise + cruise(4, from_s=0.5)) == track(cruise(4, from_s=0.5)) != []


@pytest.mark.parametrize(
    ("silent_s", "home_m", "told_m", "height_m"),
    [(5, 700, 0, 50), (5, 700, -50, 0), (5, 653, 50, 50), (600, 700, 0, 0)],
    ids=["new home aloft", "and landed", "home kept", "next flight, up the hill"],
)
def test_height_stays_above_take_off_through_a_reboot_in_the_air(silent_s, home_m, told_m, height_m):
    after = [
        (silent_s, AUTOPILOT.position(3000, height_m=0, place=(0, 0))),
        (silent_s + 30, AUTOPILOT.position(33_000, 70, told_m, home_m=home_m)),
    ]
    assert track(cruise(2) + after)[-1].height_m == height_m


def test_a_neighbour_never_stands_in_for_a_silent_aircraft():
    assert track(cruise(2) + cruise(60, Speaker(2), from_s=1)) == track(cruise(2))


def test_a_stream_with_no_heartbeat_is_read():
    assert len(track((step, AUTOPILOT.position(1000 * step + 1, step)) for step in range(5))) == 5


def test_a_packet_that_comes_by_two_routes_counts_once():
    assert track(cruise(2) + [(at_s + 0.01, packet) for at_s, packet in cruise(2)]) == track(cruise(2))


def test_rosettadrone_is_stamped_on_arrival_and_may_hover():
    timed = [(0, AUTOPILOT.heartbeat())] + [(step / 5, AUTOPILOT.position(0)) for step in range(1, 20)]
    assert [position.time_s for position in track(timed)] == [step / 5 for step in range(1, 20)]


@pytest.mark.parametrize("ticks_per_s", [400, 600, 1000])
def test_dji2mav_has_its_own_heights_and_ticks_and_repeats_itself(ticks_per_s):
    beat, data = Speaker(1, 0, old=True), Speaker(1, 200, old=True)
    timed = [(second, beat.heartbeat(mavlink.MAV_TYPE_QUADROTOR, 0)) for second in range(20)]
    for step in range(1000):
        fresh_s = step // 5 / 10
        position = data.position(round((50 + fresh_s) * ticks_per_s), 2 * fresh_s, 48.5, units_per_m=1e7)
        timed.append((step / 50, position))
    positions = track(timed)
    assert {position.height_m for position in positions} == {48.5}
    assert [position.time_s for position in positions] == pytest.approx(np.arange(200) / 10, abs=1e-3)


def looking_down(yaw_rad):
    return Rotation.from_euler("ZY", (yaw_rad, -math.pi / 2))


@pytest.mark.parametrize(
    ("flags", "delta_yaw", "added_rad"),
    [
        (64, 0.7, 0),
        (16, 0, 0),
        (0, 0, 1.5),
        (0, 0.7, 1.5),  # Without either frame's flag, delta_yaw means nothing.
        (32, 0, 1.5),
        (32 | 16, math.nan, 1.5),
        (32, 0.7, 0.7),
    ],
)
def test_a_gimbal_at_the_nadir_keeps_its_yaw_in_the_frame_that_its_flags_name(flags, delta_yaw, added_rad):
    told = Speaker(1, 154).gimbal(3, looking_down(0.4).as_quat(scalar_first=True), flags, delta_yaw)
    (gimbal,) = of_kind(at_once(AUTOPILOT.attitude(7), told), GimbalAttitude)
    found = Rotation.from_quat(gimbal.gimbal_to_ned, scalar_first=True)
    assert (found.inv() * looking_down(0.4 + added_rad)).magnitude() < 1e-6


@pytest.mark.parametrize(
    "packet",
    [
        Speaker(2, 154).gimbal(3, (1, 0, 0, 0), 64),
        AUTOPILOT.gimbal(3, (1, 0, 0, 0), 64, failures=8),
        AUTOPILOT.gimbal(3, (0, 0, 0, 0), 64),
        AUTOPILOT.gimbal(3, (math.nan, 0, 0, 0), 64),
        AUTOPILOT.gimbal(3, (1, 0, 0, 0), 32),
        AUTOPILOT.pack("camera_feedback", 0, 0, 0, 0, 1, 1, 0, 0, 0.1, 0.2, 0.3, 0, 0),
    ],
    ids=["another aircraft's", "failed", "no rotation", "not a number", "no heading to add", "camera feedback"],
)
def test_a_gimbal_attitude_that_cannot_be_trusted_is_dropped(packet):
    assert [type(sample) for sample in at_once(AUTOPILOT.position(7), packet)] == [Position]


@given(st.lists(nonsense(), min_size=10, max_size=40))
def test_any_payload_gives_finite_samples(packets):
    for sample in track(cruise(1) + list(enumerate(packets, 1))):
        assert np.isfinite(np.hstack([value for value in msgspec.structs.astuple(sample) if value is not None])).all()
