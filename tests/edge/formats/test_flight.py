import os
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.formats.envi import write_cube
from edge.formats.flight import describe_flight, flights_within, read_flight, read_frame, read_references
from edge.formats.frame_times import RECORDED_HEADER, read_frame_times, recorded_row
from edge.formats.settings import CameraSettings, Settings, read_settings, settings_bytes
from edge.formats.telemetry_log import read_log
from edge.records.frame import Cube

SAMPLE = Path(__file__).parents[2] / "samples" / "flight-1"
NOON_S = datetime(2026, 12, 19, 12, tzinfo=UTC).timestamp()


@pytest.fixture
def flight(tmp_path):
    folder = tmp_path / "果园 north"
    (folder / "frames").mkdir(parents=True)
    (folder / "flight.toml").touch()
    (folder / "telemetry.tlog").touch()
    for second, name in enumerate(("Auto9", "Auto10", "Auto11")):
        write_cube(folder / "frames" / f"{name}.hdr", Cube(np.ones((2, 3, 4), np.uint16), np.array([698.0, 762.0])))
        os.utime(folder / "frames" / f"{name}.cue", (0, NOON_S + 100 + second))
    return folder


def timed(flight):
    return [(each.shot.name, each.time_s - NOON_S, each.clock) for each in read_flight(flight).shots]


def test_without_any_listed_time_the_files_dates_serve(flight):
    assert timed(flight) == [("Auto9", 100, "local"), ("Auto10", 101, "local"), ("Auto11", 102, "local")]


def test_the_cameras_headers_come_before_the_files_and_a_sharpened_cube_is_no_second_shot(flight):
    header = (flight / "frames/Auto9.hdr").read_text()
    for name, second in (("Auto9", 7), ("Auto10", 5)):
        dated = f"{header}description = {{Date: 12/19/2026, Time: 12:00:0{second}.50 P}}\n"
        (flight / "frames" / f"{name}_highres.hdr").write_text(dated)
        (flight / "frames" / f"{name}.cub").write_bytes(bytes(48))
    assert timed(flight) == [("Auto10", 5.5, "local"), ("Auto9", 7.5, "local")]
    assert describe_flight(flight)["left_out"] == {"no time in the camera's headers": 1}


@pytest.mark.parametrize(
    "text",
    [
        "frame,time\nAuto10,2026-12-19T12:00:02.5+00:00\nAuto9,2026-12-19T20:00:00+08:00\n",
        "\ufeffNorth block\r\n\r\nTime;Frame\r\n19.12.2026 12:00:00 UTC;AUTO9.CUE\r\n19.12.2026 12:00:02,5Z;auto10\r\n",
    ],
)
def test_the_list_of_times_comes_first_however_it_was_saved(flight, text):
    (flight / "Frames.CSV").write_bytes(text.encode())
    assert timed(flight) == [("Auto9", 0, "utc"), ("Auto10", 2.5, "utc")]


def test_shots_and_rows_that_lack_each_other_are_counted(flight):
    (flight / "frames.csv").write_text("frame,time\nAuto9,2026-12-19 12:00\nGone,2026-12-19 12:01\n")
    assert read_flight(flight).left_out == {"no time in frames.csv": 2, "files missing": 1}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Auto9,2026-12-19T12:00\nAuto9,2026-12-19T12:01", "listed twice"),
        ("Auto9,2026-12-19T12:00Z\nAuto10,2026-12-19T12:01", "time zone"),
        ("Auto9,2026-12-19T12:00\nAuto10,2026-12-19T12:00", "same time"),
        ("Other,2026-12-19T12:00", "none of the shots"),
        ("Auto9,soon", "not a date"),
    ],
)
def test_a_list_that_cannot_be_trusted_is_refused(flight, rows, cause):
    (flight / "frames.csv").write_text(f"frame,time\n{rows}\n")
    with pytest.raises(InputError, match=cause):
        read_flight(flight)


@given(st.integers(0, len(recorded_row("b", NOON_S)) - 1), st.sampled_from([b"", bytes(40)]))
def test_a_torn_row_of_a_recording_costs_only_itself(tmp_path_factory, kept, zeros):
    path = tmp_path_factory.mktemp("torn") / "frames.csv"
    torn = recorded_row("b", NOON_S + 1)[:kept] + zeros
    path.write_bytes(RECORDED_HEADER + recorded_row("a", NOON_S) + torn + recorded_row("c", NOON_S + 2))
    assert read_frame_times(path, "abc") == {"a": (NOON_S, "telemetry"), "c": (NOON_S + 2, "telemetry")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2\nnew_key = 1", "newer format, version 2"),
        ("[camera]\nfov = 20", "unknown field `fov`"),
        ("[camera]\nfov_deg = 20,5", "line 2"),
        ("[camera]\nfov_deg = nan", "fov_deg"),
        ("a = " + "[" * 5000, "docs/settings.md"),
        ("#" * 70_000, "larger than"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_settings_are_refused_by_name(flight, text, cause):
    (flight / "flight.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_flight(flight)


def test_settings_as_notepad_saves_them(tmp_path):
    (tmp_path / "a.toml").write_bytes(b'\xef\xbb\xbf[camera]\r\nmount = "Fixed"\r\n\r\nfov_deg = 21\r\n')
    assert read_settings(tmp_path / "a.toml").camera == CameraSettings(mount="fixed", fov_deg=21)


def test_settings_survive_being_recorded(tmp_path):
    settings = Settings(camera=CameraSettings(mount="fixed", source='folder:C:\\"果园"'))
    (tmp_path / "flight.toml").write_bytes(settings_bytes(settings))
    assert read_settings(tmp_path / "flight.toml") == settings


def test_a_seasons_folder_lists_its_flights(flight):
    (flight.parent / "notes").mkdir()
    assert (flights_within(flight.parent), flights_within(flight)) == ([flight], [])


def test_the_stored_sample_of_version_1_opens():
    """As `fly` left it at a power cut, with its last row torn."""
    flight = read_flight(SAMPLE)
    assert [(each.shot.name, each.time_s - NOON_S, each.clock) for each in flight.shots] == [
        ("Auto000", 0.25, "telemetry"),
        ("Auto001", 2.25, "telemetry"),
    ]
    assert flight.left_out == {"no time in frames.csv": 1}
    assert read_frame(flight.shots[1]).cube.values[:, 0, 0].tolist() == [501, 501]
    assert [cube.values.max() for cube in read_references(flight.settings, SAMPLE)] == [100, 3000]
    assert read_log(flight.telemetry)[0].lat == pytest.approx(24.8)


@pytest.mark.parametrize("name", ["flight.toml", "frames.csv"])
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused_and_nothing_else(tmp_path_factory, name, data):
    folder = shutil.copytree(SAMPLE, tmp_path_factory.mktemp("damaged") / "flight")
    content = (folder / name).read_bytes()
    if data.draw(st.booleans()):
        content = content.replace(b"checksum", b"remark")  # Or damage never gets past the checksums.
    for _ in range(data.draw(st.integers(1, 3))):
        at, cut = data.draw(st.integers(0, len(content))), data.draw(st.integers(0, 12))
        pieces = st.binary(max_size=4) | st.text('0189-+:.,;eTZ"=[]\n', max_size=8).map(str.encode)
        content = content[:at] + data.draw(pieces) + content[at + cut :]
    (folder / name).write_bytes(content)
    with suppress(InputError):
        assert describe_flight(folder)["frames"] > 0
