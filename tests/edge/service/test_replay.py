import os
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from edge.errors import InputError
from edge.formats.envi import read_cube, write_cube
from edge.formats.results import read_results
from edge.formats.tlog import stamp
from edge.link.subscriber import Subscriber
from edge.records.survey import Summary, Tree
from edge.records.telemetry import Position
from edge.service.replay import replay
from sim.autopilot import Autopilot
from tests.edge.service.aircraft import free_port, wait_for


@pytest.fixture
def flight(small_flight, tmp_path):
    return shutil.copytree(small_flight, tmp_path / "果园 north")


def headers(flight):
    return sorted((flight / "frames").glob("*.hdr"))


def truncate_cubes(flight):
    for header in headers(flight):
        os.truncate(header.with_suffix(".cue"), 1000)


def spoil_headers(flight):
    for header in headers(flight):
        header.write_text(header.read_text().replace("samples", "simples"))


def crop_references(flight):
    for name in ("dark.hdr", "white.hdr"):
        cube = read_cube(flight / name)
        write_cube(flight / name, replace(cube, values=cube.values[:, :40, :40]))


def forget_references(flight):
    (flight / "flight.toml").write_text("[camera]\nfov_deg = 20.0\n")


def shift_bands(flight):
    """The model's 762 nm now falls between the camera's bands."""
    for header in (*headers(flight), flight / "dark.hdr", flight / "white.hdr"):
        cube = read_cube(header)
        kept = abs(cube.wavelengths_nm - 750) > 24
        write_cube(header, replace(cube, values=cube.values[kept], wavelengths_nm=cube.wavelengths_nm[kept]))


def lose_the_fix(flight):
    autopilot, times_s = Autopilot("ardupilot", 1.8e9), range(1_800_000_000, 1_800_000_020)
    records = (stamp(at_s)[0] + packet for at_s in times_s for packet in autopilot.packets(Position(at_s, 0, 0, 0)))
    (flight / "telemetry.tlog").write_bytes(b"".join(records))


def move_frames_a_week(flight):
    start = datetime(2026, 11, 8, tzinfo=UTC)
    rows = (f"{path.stem},{(start + timedelta(seconds=2 * i)).isoformat()}" for i, path in enumerate(headers(flight)))
    (flight / "frames.csv").write_text("\n".join(["frame,time", *rows]))


@pytest.mark.parametrize(
    ("spoil", "source", "cause"),
    [
        (truncate_cubes, ".cue", "truncated"),
        (spoil_headers, ".hdr", "samples"),
        (crop_references, ".hdr", "40"),
        (forget_references, ".hdr", "raw counts"),
        (shift_bands, ".hdr", "762"),
        (lose_the_fix, "telemetry.tlog", "fix"),
        (move_frames_a_week, "frames.csv", "no time zone or clock offset"),
    ],
)
def test_bad_input_names_the_file_and_the_cause_and_leaves_nothing(flight, small_model, tmp_path, spoil, source, cause):
    spoil(flight)
    with pytest.raises(InputError) as refusal:
        replay(flight, tmp_path / "new" / "results", small_model)
    assert refusal.value.source.endswith(source)
    assert cause in refusal.value.cause
    assert not (tmp_path / "new").exists()


def test_the_command_refuses_with_one_line(grovewatch, flight, tmp_path):
    forget_references(flight)
    assert "raw counts" in grovewatch("replay", flight, "--out", tmp_path / "results", status=2).stderr


@pytest.mark.parametrize("index", [0, 15])
def test_one_bad_frame_is_skipped_and_counted(flight, tmp_path, index):
    os.truncate(cube := headers(flight)[index].with_suffix(".cue"), 1000)
    summary = replay(flight, tmp_path / "results")
    assert summary.frames_set_aside["unreadable"] == 1
    assert summary.frames_used + sum(summary.frames_set_aside.values()) == len(headers(flight))
    assert any(cube.name in warning for warning in summary.warnings)
    assert len(read_results(tmp_path / "results").trees) >= 36  # Of 40.


def test_earlier_results_outlast_a_second_run_and_a_failed_overwrite(flight, tmp_path):
    replay(flight, out := tmp_path / "results")
    earlier = {path.name: path.read_bytes() for path in out.iterdir()}
    with pytest.raises(InputError, match="--overwrite"):
        replay(flight, out)
    truncate_cubes(flight)
    with pytest.raises(InputError, match="truncated"):
        replay(flight, out, overwrite=True)
    assert {path.name: path.read_bytes() for path in out.iterdir()} == earlier


def test_a_subscriber_hears_the_whole_map(small_flight, small_model, tmp_path):
    address, heard = f"tcp://127.0.0.1:{free_port()}", []

    def listen(_):
        with Subscriber(address) as subscriber:
            wait_for(lambda: heard.extend(subscriber.poll(0.1)) or any(isinstance(each, Summary) for each in heard))

    replay(small_flight, tmp_path / "results", small_model, publish=address, on_finished=listen)
    trees = {each.id: each.status for each in heard if isinstance(each, Tree) and each.status != "retracted"}
    assert trees == {tree.id: tree.status for tree in read_results(tmp_path / "results").trees}
    assert "suspect" in trees.values()


def test_a_paced_replay_gives_the_same_map(small_flight, tmp_path):
    for name, speed in (("paced", 200), ("unpaced", None)):
        replay(small_flight, tmp_path / name, speed=speed)
    assert read_results(tmp_path / "paced").trees == read_results(tmp_path / "unpaced").trees
