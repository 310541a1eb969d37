"""Patch models through the commands. Those that use a model run where torch cannot be imported."""

import csv
import json
import os
from dataclasses import replace

import numpy as np
import pytest

from edge.formats.envi import read_cube, write_cube
from edge.formats.patches import read_patches, write_patches
from edge.records.frame import Cube
from sim.folder import simulate
from sim.patches import texture_patches
from sim.scenario import seeded
from sim.score import score_results
from tests.flights import SMALL_EXACT
from tests.trainer.deep.made import inspect_trees

KINDS = ("cnn", "hash")
DESKTOP = ("torch", "safetensors", "sklearn", "xgboost", "onnx", "matplotlib")


@pytest.fixture(scope="module")
def aboard(grovewatch, tmp_path_factory):
    """The command, with only what the aircraft has."""
    site = tmp_path_factory.mktemp("site")
    (site / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({DESKTOP}))")
    environment = os.environ | {"PYTHONPATH": str(site)}
    return lambda *words, **options: grovewatch(*words, env=environment, **options)


def test_training_without_torch_names_the_extra(aboard, tmp_path):
    assert "needs that extra" in aboard("train", tmp_path / "p.npz", "--out", tmp_path / "m", status=2).stderr


@pytest.mark.parametrize("kind", KINDS)
def test_predict_and_scan_tell_textures_apart(aboard, trained, tmp_path, kind):
    model, made = trained[kind].export(), texture_patches(8, seed=1)
    (tmp_path / "m.onnx").write_bytes(model.graph)
    write_patches(tmp_path / "p.npz", replace(made, labels=None))
    aboard("predict", "m.onnx", "p.npz", "--out", "p.csv", cwd=tmp_path)
    rows = csv.DictReader((tmp_path / "p.csv").read_text("utf-8-sig").splitlines())
    assert np.mean([row["predicted"] for row in rows] == made.labels) > 0.9

    leaves = np.hstack(texture_patches(1, size=(40, 40), seed=2).reflectance)
    write_cube(tmp_path / "c.hdr", Cube(np.moveaxis(leaves, -1, 0).copy(), made.wavelengths_nm, 1.0))
    aboard("scan", "c.hdr", "--model", "m.onnx", "--out", "scan", "--all-pixels", cwd=tmp_path)
    thirds = np.hsplit(read_cube(tmp_path / "scan/classes.hdr").values[0], 3)
    assert [np.bincount(third.ravel()).argmax() for third in thirds] == [1, 2, 3]


@pytest.fixture(scope="module")
def orchards(grovewatch, tmp_path_factory):
    """A folder with two flights, and the patches of the first one's inspected trees."""
    folder = tmp_path_factory.mktemp("orchards")
    for name, seed in (("first", 1), ("second", 2)):
        simulate(folder / name, replace(seeded(SMALL_EXACT, seed), rows=4, trees_per_row=10, diseased_share=0.35))
    inspect_trees(grovewatch, folder / "first", folder)
    return folder


@pytest.mark.parametrize("kind", KINDS)
def test_one_orchards_verdicts_train_a_model_that_flies_the_next(grovewatch, aboard, orchards, kind):
    said = grovewatch("train", "trees.npz", "--model", kind, "--epochs", 8, "--out", kind, "--json", cwd=orchards)
    assert json.loads(said.stdout)["kind"] == kind
    aboard("replay", "second", "--model", kind, "--out", f"by {kind}", cwd=orchards)
    score = score_results(orchards / "second", orchards / f"by {kind}")
    assert score.sick_flagged >= 0.75
    assert score.right >= 0.9 * score.trees


def test_a_model_of_leaves_is_refused_for_a_flight(aboard, trained, orchards):
    (orchards / "leaves").write_bytes(trained["cnn"].export().graph)
    refusal = aboard("replay", "second", "--model", "leaves", "--out", "refused", status=2, cwd=orchards).stderr
    assert "pixels of 0.002 m" in refusal
    assert read_patches(orchards / "trees.npz").pixel_m == pytest.approx(0.35, abs=0.02)
