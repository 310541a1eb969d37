import math
import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from pymavlink.DFReader import FORMAT_TO_STRUCT, DFReader_binary

from edge.errors import InputError
from edge.formats.telemetry_log import describe_log, read_log
from edge.records.telemetry import Attitude, Position
from tests.edge.made_mavlink import damaged, of_kind

FORMATS = {
    "GPS": (10, "QBBIHLLe", "TimeUS,I,Status,GMS,GWk,Lat,Lng,Alt"),
    "GPA": (11, "QBC", "TimeUS,I,HAcc"),
    "POS": (12, "QLLff", "TimeUS,Lat,Lng,Alt,RelHomeAlt"),
    "ATT": (13, "QccC", "TimeUS,Roll,Pitch,Yaw"),
}
WEEK, WEEK_START_S = 2400, 1_767_484_782  # 2026-01-04, less 18 leap seconds.


def made_log(status=6, formats=FORMATS):
    """Ten seconds as ArduPilot 4 logs them, with a second receiver that is far off."""
    layouts = {name: "".join(FORMAT_TO_STRUCT[code][0] for code in types) for name, (_, types, _) in formats.items()}
    log = b""
    for name, (number, types, columns) in formats.items():
        texts = (text.encode() for text in (name, types, columns))
        log += struct.pack("<3sBB4s16s64s", b"\xa3\x95\x80", number, struct.calcsize("<3x" + layouts[name]), *texts)
    for second in range(10):
        boot_us = (50 + second) * 10**6
        for name, *fields in (
            ("GPA", boot_us, 0, 3),
            ("GPS", boot_us, 0, status, 1000 * second, WEEK, -235_000_000, -472_500_000, 70_000 + 100 * second),
            ("GPS", boot_us, 1, 3, 1000 * second, WEEK, 10, 10, 0),
            ("POS", boot_us + 500_000, -235_000_001, -472_500_001, 700, 2 * second),
            ("ATT", boot_us + 250_000, 150, -300, 27_000),
        ):
            if name in formats:
                log += b"\xa3\x95" + struct.pack("<B" + layouts[name], formats[name][0], *fields)
    return log


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "00000042.BIN"

    def save(content):
        path.write_bytes(content)
        return path

    return save


def test_the_fused_position_and_the_attitude_come_on_utc(saved):
    samples = read_log(saved(made_log()))
    assert len(samples) == 20
    assert samples[-2:] == [
        Attitude(WEEK_START_S + 9.25, *map(math.radians, (1.5, -3, 270))),
        Position(WEEK_START_S + 9.5, -23.5000001, -47.2500001, 18, accuracy_m=0.03, rtk=True),
    ]


def test_without_a_fused_position_height_counts_from_the_first_fix(saved):
    facts = describe_log(saved(made_log(formats={"GPS": FORMATS["GPS"]})))
    assert (facts["format"], facts["positions"], facts["max_height_m"], facts["lat"]) == ("DataFlash", 10, 9, -23.5)


def test_a_log_with_no_fix_is_refused(grovewatch, saved):
    assert "no position with a GNSS fix" in grovewatch("info", saved(made_log(status=1)), status=2).stderr


def test_unknown_fields_are_named(saved):
    with pytest.raises(InputError, match="ATT records have no field 'Yaw'"):
        read_log(saved(made_log(formats=FORMATS | {"ATT": (13, "QccC", "TimeUS,Roll,Pitch,Heading")})))


def test_a_torn_end_costs_only_the_last_record(saved):
    assert len(read_log(saved(made_log()[:-5]))) == 19


@given(damaged(made_log()))
def test_damage_gives_samples_in_order_or_a_refusal(saved, content):
    with suppress(InputError):
        times_s = [sample.time_s for sample in read_log(saved(content))]
        assert times_s == sorted(times_s)
        assert describe_log(saved(content))["duration_s"] >= 0


@pytest.mark.realdata
def test_the_real_log_gives_what_pymavlinks_own_reader_does(shared):
    path = shared / "data" / "telemetry" / "copter32_dataflash_2014.bin"
    with DFReader_binary(str(path)) as log:
        records = list(iter(lambda: log.recv_match(type=["GPS", "ATT"]), None))
    fixes = [record for record in records if record.get_type() == "GPS" and record.Status >= 2]
    samples, fixes_ms = read_log(path), np.array([fix.T for fix in fixes])
    for position, fix in zip(of_kind(samples, Position), fixes, strict=True):
        assert (position.lat, position.lon, position.height_m) == pytest.approx(
            (fix.Lat, fix.Lng, fix.RelAlt), abs=1e-8
        )
        # pymavlink keeps the clock of the first fix, which in this log is 1.3 s stale.
        assert position.time_s - fixes[0]._timestamp == pytest.approx((fix.TimeMS - fixes[0].TimeMS) / 1e3, abs=1e-3)
    yaws = [round(math.degrees(attitude.yaw_rad), 2) for attitude in of_kind(samples, Attitude)]
    timed = [  # An attitude has no UTC before the first fix, nor after a long pause until the next.
        record.Yaw
        for record in records
        if record.get_type() == "ATT" and (abs(record.TimeMS - fixes_ms - 5000) <= 5000).any()
    ]
    assert yaws == pytest.approx(timed)
    assert len(yaws) == len(records) - len(fixes) - 2
