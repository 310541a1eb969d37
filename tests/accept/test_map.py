"""The map's figures: flight folders through `replay`, scored by the reference scorer.

The seed is one that the pipeline was not tuned on. GROVEWATCH_SEED chooses another.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from edge.formats.model import read_model
from edge.service.replay import replay
from sim.flight import SimulatedFlight
from sim.folder import simulate
from tests.accept.scenarios import exact_scenarios, field_scenarios, large_block
from tests.edge.pipeline.surveys import fly, liveness
from tests.flights import train_two_bands
from trainer.options import Options
from trainer.run import train_file

pytestmark = [pytest.mark.accept, pytest.mark.realdata]

SEED = int(os.environ.get("GROVEWATCH_SEED", "7"))
FIELD, EXACT = field_scenarios(SEED), exact_scenarios(SEED)
FLIGHTS = ["reference field", *FIELD]


@pytest.fixture(scope="module")
def bench(tmp_path_factory, shared):
    folder = tmp_path_factory.mktemp("map")
    yield Bench(folder, shared)
    shutil.rmtree(folder)


class Bench:
    """Makes each flight, model and score once."""

    def __init__(self, folder, shared):
        self.folder, self.shared, self.scores = folder, shared, {}

    def flight(self, name):
        if name.startswith("reference "):
            return self.shared / "flights" / name.split()[1]
        scenarios = {**FIELD, **{f"exact {key}": each for key, each in EXACT.items()}, "large": large_block(SEED)}
        if not (self.folder / name).exists():
            simulate(self.folder / name, scenarios[name])
        return self.folder / name

    def model(self, name, kind):
        path = self.folder / f"{name} {kind}.onnx"
        if kind == "default" and not path.exists():
            train_file(self.flight(name) / "training.csv", path, Options())
        elif kind and not path.exists():
            train_two_bands(self.flight(name), path, kind)
        return path if kind else None

    def score(self, name, kind="lr"):
        if (name, kind) not in self.scores:
            flight, out = self.flight(name), self.folder / "results"
            replay(flight, out, self.model(name, kind), overwrite=True)
            command = [
                sys.executable,
                self.shared / "tools/score_flight.py",
                flight / "truth.csv",
                out / "trees.geojson",
            ]
            self.scores[name, kind] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            print(name, kind, self.scores[name, kind])
        return self.scores[name, kind]

    def mean(self, figure, kind, names=FLIGHTS):
        value = np.mean([self.score(name, kind)[figure] for name in names])
        print(f"mean {figure}, {kind}: {value:.3f}")
        return value


@pytest.mark.parametrize("kind", ["lr", "svm"])
@pytest.mark.parametrize("name", ["reference clean", *(f"exact {name}" for name in EXACT)])
def test_exact_telemetry_puts_every_tree_in_its_place(bench, name, kind):
    score = bench.score(name, kind)
    assert score["found"] >= 0.99
    assert score["spurious"] <= 0.01
    assert score["position_rms_m"] <= 0.15
    assert score["sick_flagged"] >= 0.85
    assert score["false_alerts_per_100"] <= 8


@pytest.mark.parametrize("name", [*FLIGHTS, "large"])
def test_every_tree_is_found_once_and_numbered(bench, name):
    score = bench.score(name)
    assert score["found"] >= (0.97 if name == "no_pan" else 0.99)
    assert score["spurious"] <= 0.01
    assert score["numbered_right"] >= 0.98
    assert score["unsure"] <= 0.03
    assert score["shape_rms_m"] <= (0.2 if name in ("large_crowns", "slope") else 0.15)


@pytest.mark.parametrize(
    ("kind", "flagged", "false_alerts"), [("lr", 0.94, 3), (None, 0.90, 3), ("default", 0.97, 1.5)]
)
def test_sick_trees_are_flagged_and_few_others(bench, kind, flagged, false_alerts):
    assert bench.mean("false_alerts_per_100", kind) <= false_alerts
    assert bench.mean("sick_flagged", kind, [name for name in FLIGHTS if name != "healthy"]) >= flagged
    assert bench.score("healthy", kind)["false_alerts_per_100"] <= 3


@pytest.mark.parametrize(("rows", "trees_per_row"), [(60, 125), (16, 300), (120, 40)])
def test_a_long_flight_does_not_curl_up(rows, trees_per_row):
    scenario = replace(FIELD["no_pan"], rows=rows, trees_per_row=trees_per_row, frames_per_s=0.6)
    score = fly(SimulatedFlight(scenario)).score
    print(rows, "by", trees_per_row, score)
    assert score.found >= 0.99
    assert score.spurious <= 0.01
    assert score.numbered_right >= 0.98


def test_the_stated_error_is_honest_and_shrinks_with_rtk(bench):
    assert bench.mean("inside_error_radius", "lr") >= 0.9
    assert max(bench.score(name)["median_error_m"] for name in FLIGHTS) < 3
    assert bench.score("rtk")["median_error_m"] < 0.75


def test_alerts_are_prompt_and_seldom_withdrawn(bench):
    prompt, suspects, withdrawn, alerts = sum(
        np.array(liveness(fly(SimulatedFlight(scenario), read_model(bench.model(name, "lr")))))
        for name, scenario in FIELD.items()
    )
    print(f"{prompt} of {suspects} suspects within two frames; {withdrawn} of {alerts} alerts withdrawn")
    assert prompt >= 0.9 * suspects
    assert withdrawn < 0.05 * alerts
