"""`fly` through the rig in real time, on the reference flight: undisturbed, and with each mishap alone."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from edge.formats.treemap import read_treemap
from edge.pipeline.warm_up import warm_up
from edge.service.replay import replay
from tests.edge.service.mishaps import MISHAPS, Ordeal

pytestmark = [pytest.mark.accept, pytest.mark.realdata]

DIALECTS = ("ardupilot", "rosettadrone", "dji2mav")
ALONE = [name for name in MISHAPS if name != "overload"]  # This camera is too slow to cause one.
MID_FLIGHT_S = 85
LOSING_FRAMES = ("camera stall", "camera unplugged")


@pytest.fixture(scope="module")
def field(shared):
    return shared / "flights" / "field"


@pytest.fixture(scope="module")
def model(field, grovewatch, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "lr.onnx"
    grovewatch("train", field / "training.csv", "--out", path, "--model", "lr", "--bands", "698,762", "--group", "tree")
    return path


@pytest.fixture(scope="module")
def flights(field, model, tmp_path_factory):
    warm_up()
    plans = {name: ({}, name) for name in DIALECTS} | {name: ({name: MID_FLIGHT_S}, "ardupilot") for name in ALONE}
    with ThreadPoolExecutor(7) as pool:
        return {
            name: pool.submit(Ordeal, tmp_path_factory.mktemp("aircraft"), field, model, schedule, dialect=dialect)
            for name, (schedule, dialect) in plans.items()
        }


@pytest.fixture
def scored(shared, field):
    def score(name, results):
        command = [sys.executable, shared / "tools" / "score_flight.py", field / "truth.csv", results / "trees.geojson"]
        figures = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        print(name, figures)
        return figures

    return score


def assert_meets_the_map_figures(figures):
    assert figures["found"] >= 0.99
    assert figures["spurious"] <= 0.01
    assert figures["numbered_right"] >= 0.98
    assert figures["unsure"] <= 0.03
    assert figures["shape_rms_m"] <= 0.15
    assert figures["sick_flagged"] >= 0.94
    assert figures["false_alerts_per_100"] <= 3


@pytest.mark.parametrize("dialect", DIALECTS)
def test_it_meets_the_map_figures_and_its_recording_gives_the_same_trees(flights, scored, model, tmp_path, dialect):
    craft = flights[dialect].result().craft
    assert_meets_the_map_figures(scored(dialect, craft.out))
    replay(craft.recording, tmp_path, model)
    flown, replayed = (
        {(tree.row, tree.tree): tree for tree in read_treemap(folder / "trees.geojson")[0]}
        for folder in (craft.out, tmp_path)
    )
    assert {key: tree.status for key, tree in flown.items()} == {key: tree.status for key, tree in replayed.items()}
    apart_m = max(
        111e3 * abs(complex(tree.lat - replayed[key].lat, tree.lon - replayed[key].lon)) for key, tree in flown.items()
    )
    print(f"its replay: the same {len(flown)} numbers and verdicts, at most {apart_m:.3f} m apart")
    assert apart_m < 0.3


@pytest.mark.parametrize("name", ALONE)
def test_it_rides_out_each_mishap(flights, scored, name):
    ordeal = flights[name].result()
    figures = scored(name, ordeal.craft.out)
    ordeal.assert_rode_out(name)
    if name in LOSING_FRAMES:
        assert figures["spurious"] <= 0.01
    else:
        assert_meets_the_map_figures(figures)
