"""A small simulated flight and a model for it, made once a test run. Treat both as read-only."""

from dataclasses import replace

import pytest

from edge.pipeline.calibration import Calibration
from edge.pipeline.survey import Survey
from sim.camera import PANEL_REFLECTANCE
from sim.folder import simulate
from sim.scenario import EXACT, FIELD
from trainer.options import Options
from trainer.run import train_file

SMALL_FIELD = replace(FIELD, rows=4, trees_per_row=10, log_lead_s=5.0)
SMALL_EXACT = replace(EXACT, rows=3, trees_per_row=8, log_lead_s=5.0)


def train_two_bands(flight, path, kind="lr"):
    train_file(flight / "training.csv", path, Options(kind=kind, bands="698,762", group="tree"))
    return path


def survey_of(flight, model=None, *, samples=None, settings=None, earlier=()):
    """A survey that has a simulated flight's references and telemetry, and none of its frames yet."""
    calibration = Calibration.of_reflectance(None)
    if not flight.scenario.export:
        calibration = Calibration.from_references(flight.camera.dark, flight.camera.white, PANEL_REFLECTANCE, None)
    survey = Survey(settings or flight.settings, calibration, model, earlier)
    survey.observe(flight.samples() if samples is None else samples)
    return survey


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
def small_model(small_flight, tmp_path_factory):
    """The path of a two-band logistic regression, trained on another simulated orchard."""
    return train_two_bands(small_flight, tmp_path_factory.mktemp("small_model") / "lr.onnx")
