import shutil
import socket

import pytest
from distributed import LocalCluster

from edge.errors import InputError
from edge.service import season as season_module
from edge.service.season import replay_season


@pytest.fixture
def season(small_flight, exact_flight, tmp_path):
    (folder := tmp_path / "季节 2026").mkdir()
    for name, flight in (("north", small_flight), ("south", exact_flight)):
        (folder / name).symlink_to(flight)
    return folder


def states(season, out, **options):
    return {each.flight: each.state for each in replay_season(sorted(season.iterdir()), out, **options)}


def maps(out):
    return {path.parent.name: path.read_bytes() for path in out.glob("*/trees.geojson")}


def test_one_failed_flight_stops_no_other_and_a_second_run_does_only_that(grovewatch, season, small_flight, tmp_path):
    broken = shutil.copytree(small_flight, season / "broken")
    (broken / "telemetry.tlog").write_text("no log")
    first = grovewatch("replay", season, "--out", tmp_path / "out", "--jobs", 2, status=2)
    assert "broken: 1 of 3 flights failed" in first.stderr
    assert "telemetry.tlog" in first.stdout
    assert maps(tmp_path / "out").keys() == {"north", "south"}

    shutil.copy(small_flight / "telemetry.tlog", broken)
    assert states(season, tmp_path / "out") == {"broken": "mapped", "north": "done before", "south": "done before"}


def test_an_interrupted_flight_is_done_again_and_a_strangers_folder_is_left_alone(season, tmp_path):
    states(season, out := tmp_path / "out", jobs=1)
    journal = out / "north" / "journal.log"
    journal.write_bytes(journal.read_bytes()[:2000])
    (out / "south" / "journal.log").unlink()
    assert states(season, out, jobs=1) == {"north": "mapped", "south": "failed"}


def test_a_dask_cluster_gives_the_same_maps(season, small_model, tmp_path):
    states(season, tmp_path / "here", model=small_model, jobs=1)
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        done = states(season, tmp_path / "there", model=small_model, cluster=cluster.scheduler_address)
    assert set(done.values()) == {"mapped"}
    assert maps(tmp_path / "there") == maps(tmp_path / "here")


def test_a_cluster_that_does_not_answer_is_named(season, tmp_path, monkeypatch):
    monkeypatch.setattr(season_module, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler"):
            states(season, tmp_path / "out", cluster=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_flights_with_one_name_are_refused(tmp_path):
    with pytest.raises(InputError, match="rename"):
        list(replay_season([tmp_path / "a" / "North", tmp_path / "b" / "north"], tmp_path / "out"))
