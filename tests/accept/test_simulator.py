"""A flight along a real aircraft's track, from the simulator to the crew."""

import json
import subprocess
import sys

import pytest

from sim.folder import simulate
from sim.scenario import EXACT
from sim.score import score_results
from tests.accept.scenarios import REAL_TRACK
from tests.edge.link.relay import free_address

pytestmark = pytest.mark.accept


@pytest.mark.realdata
def test_a_real_track_replays_and_another_process_hears_its_suspects(grovewatch, shared, small_model, tmp_path):
    flight, results, address = tmp_path / "flight", tmp_path / "results", free_address()
    simulate(flight, EXACT, telemetry=shared / REAL_TRACK)
    command = [sys.executable, "-m", "grovewatch", "watch", address, "--json"]
    with (tmp_path / "heard").open("w") as heard, subprocess.Popen(command, stdout=heard) as watch:
        try:
            grovewatch("replay", flight, "--model", small_model, "--out", results, "--publish", address, "--linger", 10)
            assert watch.wait(60) == 0
        finally:
            watch.kill()
    lines = map(json.loads, (tmp_path / "heard").read_text().splitlines())
    statuses = {line["id"]: line["status"] for line in lines if line["type"] == "tree"}
    mapped = [feature["properties"] for feature in json.loads((results / "trees.geojson").read_text())["features"]]
    suspects = {tree["id"] for tree in mapped if tree["status"] == "suspect"}
    print(len(suspects), "suspects;", score_results(flight, results))
    assert {tree for tree, status in statuses.items() if status == "suspect"} == suspects != set()
