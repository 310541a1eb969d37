import json
import random
from contextlib import suppress

import pytest
from hypothesis import given
from pymavlink import mavutil

from edge.errors import InputError
from edge.formats.telemetry_log import MAX_BYTES, describe_log, read_log
from edge.records.telemetry import Attitude, Position
from tests.capped import capped
from tests.edge.made_mavlink import START_S, Speaker, cruise, damaged, of_kind, tlog

FLIGHT = cruise(5)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "果园 flight.TLOG"

    def save(content):
        path.write_bytes(content)
        return path

    return save


def test_info_counts_usable_positions_and_the_greatest_height(grovewatch, saved):
    extra = [(5, Speaker().position(105_000, 10, 61.5)), (5.1, Speaker().position(105_100, height_m=99, place=(0, 0)))]
    facts = json.loads(grovewatch("info", saved(tlog(FLIGHT + extra)), "--json").stdout)
    assert (facts["positions"], facts["max_height_m"], facts["positions_without_fix"]) == (51, 61.5, 1)
    assert (facts["start"], facts["duration_s"]) == ("2027-01-15T08:00:00+00:00", 5)


def test_info_names_another_aircraft(saved):
    facts = describe_log(saved(tlog(FLIGHT + cruise(1, Speaker(7), from_s=5))))
    assert (facts["system"], facts["other_aircraft"]) == (1, [7])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tlog((step, Speaker().position(step + 1, place=(0, 0))) for step in range(9)), "no position with a GNSS fix"),
        (tlog((step, Speaker().heartbeat()) for step in range(9)), "no position with a GNSS fix"),
        (b"".join(packet for _, packet in FLIGHT), "raw MAVLink"),
        (b"", "no telemetry was recorded"),
        (random.Random(0).randbytes(100_000), "not a telemetry log"),
    ],
    ids=["no fix", "heartbeats", "raw", "empty", "noise"],
)
def test_a_useless_log_is_refused_by_its_cause(grovewatch, saved, content, cause):
    message = grovewatch("info", saved(content), status=2).stderr
    assert cause in message
    assert "flight.TLOG" in message


def test_a_log_is_read_and_never_run(tmp_path):
    (tmp_path / "bin").mkdir()
    (path := tmp_path / "bin" / "flight.elf").write_bytes(tlog(FLIGHT))
    assert len(read_log(path)) == 100


def test_a_record_torn_anywhere_costs_only_itself(saved):
    before, torn, after = tlog(FLIGHT[:40]), tlog(FLIGHT[40:41]), tlog(FLIGHT[41:])
    expected = read_log(saved(before + after))
    for length in range(1, len(torn)):
        assert read_log(saved(before + torn[:length] + after)) == expected
        assert read_log(saved(before + after + torn[:length])) == expected


@pytest.mark.parametrize("stamp_s", [-START_S, -5000, 5000, 3e10])
@pytest.mark.parametrize("at", [1, 40, len(FLIGHT) - 1])
def test_a_damaged_stamp_costs_only_its_record(saved, stamp_s, at):
    found = read_log(saved(tlog([*FLIGHT[:at], (stamp_s, FLIGHT[at][1]), *FLIGHT[at + 1 :]])))
    assert found == read_log(saved(tlog(FLIGHT[:at] + FLIGHT[at + 1 :])))


def test_a_long_pause_loses_nothing(saved):
    later = cruise(5, from_s=900, boot_s=20)[1:]
    facts = describe_log(saved(tlog(FLIGHT + later)))
    assert (facts["positions"], facts["reboots"]) == (100, 1)


@given(damaged(tlog(FLIGHT[:30])))
def test_damage_never_invents_a_position(saved, content):
    places = {position.lat for position in of_kind(read_log(saved(tlog(FLIGHT))), Position)}
    with suppress(InputError):
        assert {position.lat for position in of_kind(read_log(saved(content)), Position)} <= places


@pytest.mark.parametrize(
    ("start", "size", "cause"),
    [
        (b"", MAX_BYTES + 1, "larger than 512 MB"),
        (b"\xfe" * 2**20, MAX_BYTES, "not a telemetry log"),
        (b"\xa3\x95\x80\0" * 2**18, 2**26, "not a telemetry log"),
    ],
    ids=["too large", "false starts", "false DataFlash starts"],
)
def test_a_huge_file_is_refused_cheaply(grovewatch, tmp_path, start, size, cause):
    with (path := tmp_path / "huge.tlog").open("wb") as file:
        file.write(start)
        file.truncate(size)
    assert cause in grovewatch("info", path, status=2, **capped(400, 10)).stderr


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("quad_auto_2014", {"max_height_m": 20.4, "reboots": 0}),
        ("quad_reboot_nofix_2015", {"positions_without_fix": 149, "reboots": 1}),
        ("plane_sysid2_mixed_v1v2", {"system": 2}),
        ("sub_multicomponent_2023", {"system": 1, "component": 1}),
    ],
)
def test_real_logs_give_what_pymavlinks_own_reader_does(shared, monkeypatch, name, facts):
    path = shared / "data" / "telemetry" / f"{name}.tlog"
    assert describe_log(path).items() >= (facts | {"positions_frozen": 0, "other_aircraft": []}).items()
    monkeypatch.setenv("MAVLINK20", "1")
    mavutil.set_dialect("ardupilotmega")
    log = mavutil.mavlogfile(str(path))
    messages = list(iter(log.recv_msg, None))
    log.close()
    told = [m for m in messages if m.get_type() == "GLOBAL_POSITION_INT" and (m.lat or m.lon)]
    samples = read_log(path)
    positions = of_kind(samples, Position)
    assert [(p.lat, p.lon, p.height_m) for p in positions] == [
        (m.lat / 1e7, m.lon / 1e7, m.relative_alt / 1e3) for m in told
    ]
    assert all(-0.01 < m._timestamp - p.time_s < 2.5 for m, p in zip(told, positions, strict=True))
    assert [(a.roll_rad, a.pitch_rad, a.yaw_rad) for a in of_kind(samples, Attitude)] == [
        (m.roll, m.pitch, m.yaw) for m in messages if m.get_type() == "ATTITUDE"
    ]
