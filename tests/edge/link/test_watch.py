import json
import signal
import subprocess
import sys

from msgspec import structs

from edge.formats.results import MOSAIC_NAME, read_results
from edge.link.publisher import Publisher
from edge.link.watch import CrewView
from edge.records.health import Health
from tests.edge.link.flights import SUMMARY, tree, wait_for

PROPERTIES = "id row tree status probability affected_fraction crown_m2 views error_m class reason numbering"


def watching(address, *options):
    command = [sys.executable, "-m", "grovewatch", "watch", address, *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def read_until(watch, text):
    lines = []
    for line in watch.stdout:
        lines.append(line)
        if text in line:
            return lines
    raise AssertionError(f"watch ended after {lines}")


def test_a_watch_that_joins_after_the_last_frame_gets_every_suspect_and_exits(publisher, address, grovewatch):
    publisher.publish([SUMMARY, *(tree(number, "healthy" if number % 7 else "suspect") for number in range(500))])
    publisher.end(last=True)
    lines = list(map(json.loads, grovewatch("watch", address, "--json", timeout=60).stdout.splitlines()))
    trees = [line for line in lines if "id" in line]
    assert [line["id"] for line in trees[:72]] == list(range(0, 500, 7))
    assert len(trees) == 500
    assert all(line.keys() == {"type", "lat", "lon", *PROPERTIES.split()} for line in trees)
    assert [line["corner"] for line in lines if line["type"] == "summary"] == ["northeast"]
    assert lines[-1] == {"type": "end", "last": True}


def test_a_lingering_replay_serves_its_whole_map(small_flight, small_model, address, grovewatch, tmp_path):
    command = [sys.executable, "-m", "grovewatch", "replay", small_flight, "--model", small_model]
    with subprocess.Popen([*command, "--out", tmp_path / "out", "--publish", address, "--linger", "600"]) as replay:
        try:
            wait_for((tmp_path / "out" / MOSAIC_NAME).exists, 300)
            lines = map(json.loads, grovewatch("watch", address, "--json", timeout=60).stdout.splitlines())
        finally:
            replay.kill()
    watched = {line["id"]: line["status"] for line in lines if "id" in line and line["status"] != "retracted"}
    assert watched == {tree.id: tree.status for tree in read_results(tmp_path / "out").trees}
    assert "suspect" in watched.values()


def test_a_waiting_watch_gets_a_flight_that_is_over_in_an_instant(address, tmp_path):
    with watching(address) as watch:
        read_until(watch, "Waiting")
        with Publisher(address) as publisher:
            publisher.begin(tmp_path, "quick")
            publisher.publish([SUMMARY, tree(104, "suspect"), tree(5)])
            publisher.end(last=True)
        try:
            printed = watch.communicate(timeout=60)[0]
        finally:
            watch.kill()
    assert watch.returncode == 0
    assert "SUSPECT    #104   row 2, tree 5 (provisional)" in printed
    assert "1 suspect, 1 healthy" in printed
    assert "numbered from the northeast corner" in printed


def test_the_next_flight_retracts_the_last_ones_trees(publisher, address, tmp_path):
    with watching(address, "--json") as watch:
        publisher.publish([tree(1, "suspect"), tree(2)])
        publisher.end()
        lines = read_until(watch, '"end"')
        publisher.begin(tmp_path / "second", "second")
        publisher.publish([tree(2, "unsure")])
        publisher.end(last=True)
        lines += read_until(watch, '"end"')
    assert {line["id"]: line["status"] for line in map(json.loads, lines) if "id" in line} == {
        1: "retracted",
        2: "unsure",
    }


def test_the_crew_is_told_when_a_suspects_number_changes_and_only_then():
    view, suspects, healthy = CrewView(), [tree(number, "suspect") for number in range(104, 109)], tree(5)
    assert len(list(view.lines([*suspects, healthy]))) == 5
    assert not list(view.lines([structs.replace(suspects[0], views=9), structs.replace(healthy, row=7)]))
    assert list(view.lines([structs.replace(suspects[0], row=3)])) == ["renumbered #104 is now row 3, tree 5"]
    (line,) = view.lines(structs.replace(suspect, row=4) for suspect in suspects)
    assert line.endswith("#106 is now row 4, tree 7; and 2 more")


def test_a_fault_that_counts_its_seconds_is_told_once():
    reports = [Health(time_s=1, faults=(f"Camera: no frame for {count} s",)) for count in range(8, 12)]
    told = list(CrewView().lines([*reports, Health(time_s=2)]))
    assert told == ["FAULT      Camera: no frame for 8 s", "cleared    Camera: no frame for 11 s"]


def test_the_crew_is_told_of_withdrawals_and_faults_as_plain_text(publisher, address):
    with watching(address) as watch:
        publisher.publish([tree(1, "suspect"), structs.replace(SUMMARY, warnings=("low sun",))])
        assert "Warning: low sun\n" in read_until(watch, "low sun")
        publisher.publish([tree(1, "healthy")])
        assert "now healthy" in read_until(watch, "withdrawn")[-1]
        publisher.report(Health(time_s=1, faults=("no\x1b[2J [red]camera",)))
        assert read_until(watch, "FAULT")[-1] == "FAULT      no [2J [red]camera\n"
        watch.send_signal(signal.SIGINT)
    assert watch.returncode == 0
