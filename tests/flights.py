"""A small simulated flight and a model for it, made once a test run. Treat both as read-only."""

from dataclasses import replace

import pytest

from sim.folder import simulate
from sim.scenario import EXACT, FIELD

SMALL_FIELD = replace(FIELD, rows=4, trees_per_row=10, log_lead_s=5.0)
SMALL_EXACT = replace(EXACT, rows=3, trees_per_row=8, log_lead_s=5.0)


@pytest.fixture(scope="session")
def small_flight(tmp_path_factory):
    """The folder of a flight with every error of the field."""
    folder = tmp_path_factory.mktemp("small_flight")
    simulate(folder, SMALL_FIELD)
    return folder


@pytest.fixture(scope="session")
def exact_flight(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exact_flight")
    simulate(folder, SMALL_EXACT)
    return folder


@pytest.fixture(scope="session")
def small_model(small_flight, tmp_path_factory, grovewatch):
    """The path of a two-band logistic regression, trained on another simulated orchard."""
    path = tmp_path_factory.mktemp("small_model") / "lr.onnx"
    table = small_flight / "training.csv"
    grovewatch("train", table, "--out", path, "--model", "lr", "--bands", "698,762", "--group", "tree")
    return path
