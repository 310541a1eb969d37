import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from edge.errors import InputError
from edge.formats.envi import write_cube
from edge.formats.patches import Patches, write_patches
from edge.records.frame import Cube
from tests.capped import capped
from tests.trainer.made_spectra import cells, orchard, save
from trainer.camera import CAMERA_NM
from trainer.options import Options
from trainer.predict import describe, predict_file
from trainer.run import train_file
from trainer.train import MAX_ROWS, train_model


@pytest.fixture(scope="module")
def model():
    return train_model(orchard(), Options(kind="lr", bands="all")).model


def test_from_a_cube_to_a_model_to_answers(grovewatch, tmp_path):
    samples, table, model = orchard(), tmp_path / "果园 table.csv", tmp_path / "new/m.onnx"
    write_cube(tmp_path / "c.hdr", Cube(samples.spectra.T.reshape(-1, 12, 6).astype(np.float32), CAMERA_NM, 1.0))
    regions = [[line, 0, 1, 6, label] for line, label in enumerate(samples.labels[::6])]
    labels = save(tmp_path / "labels.csv", [["line", "sample", "lines", "samples", "label"], *regions])
    grovewatch("extract", tmp_path / "c.hdr", labels, "--out", table)

    done = grovewatch("train", table, "--model", "lr", "--bands", "698,762", "--out", model, "--json")
    result = json.loads(done.stdout)
    assert (result["wavelengths_nm"], result["validation"]["alert_recall"], done.stderr) == ([698, 762], 1, "")
    assert model.with_suffix(".html").is_file()

    grovewatch("predict", model, table, "--out", tmp_path / "p.csv")
    rows = list(csv.DictReader((tmp_path / "p.csv").read_text().splitlines()))
    assert [row["predicted"] for row in rows] == samples.labels.tolist()
    assert [row["alert"] == "true" for row in rows] == (samples.labels == "sick").tolist()
    assert {row["unsure"] for row in rows} == {"false"}


def test_nothing_earlier_is_overwritten(grovewatch, tmp_path):
    table = save(tmp_path / "t.csv", cells(orchard()))
    (tmp_path / "m.html").write_text("mine")
    assert "--overwrite" in grovewatch("train", table, "--out", tmp_path / "m.onnx", status=2).stderr
    assert "also an input" in grovewatch("train", table, "--out", table, "--overwrite", status=2).stderr
    assert (tmp_path / "m.html").read_text() == "mine"


def test_prediction_takes_another_instrument_and_ignores_its_labels(model, tmp_path):
    samples = orchard(wavelengths_nm=np.arange(400, 1000, 1.7), pixels=1, seed=3)
    rows = cells(replace(samples, spectra=samples.spectra * 100, labels=samples.labels[::-1]))
    predictions = predict_file(model, save(tmp_path / "t.csv", rows))
    assert (predictions.alert == (samples.labels == "sick")).all()


def test_soil_and_blanks_keep_their_rows_and_are_unsure(model, tmp_path):
    samples = orchard(pixels=1, seed=3)
    samples.spectra[7], samples.spectra[9, 60] = np.linspace(0.15, 0.3, len(CAMERA_NM)), np.nan
    predictions = predict_file(model, save(tmp_path / "t.csv", cells(samples)))
    assert np.flatnonzero(predictions.unsure).tolist() == [7, 9]
    assert np.flatnonzero(predictions.blank).tolist() == [9]
    assert np.flatnonzero(predictions.alert).tolist() == [6, 8, 10, 11]


def test_answers_say_which_tree_they_are_for_and_which_lines_have_none(model, tmp_path):
    header, *rows = cells(orchard(pixels=1))
    table = save(tmp_path / "t.csv", [["Block", "Row", *header], [""] * 3, *(["north", 4, *row] for row in rows)])
    predictions = predict_file(model, table)
    assert [(name, column[0]) for name, column in predictions.identities.items()] == [
        ("Block", "north"),
        ("Row", "4"),
        ("tree", "t0"),
    ]
    assert any(line.endswith("a total: line 2.") for line in describe(predictions))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (Options(group="label"), "column 'label': too few groups"),
        (Options(label="tree"), "column 'tree': no class is called healthy"),
        (Options(bands="450,762"), "often blank: it did not measure 450"),
    ],
)
def test_a_refusal_names_the_column_at_fault(tmp_path, options, cause):
    samples = orchard()
    samples.spectra[::2, 0] = np.nan
    with pytest.raises(InputError, match=cause):
        train_file(save(tmp_path / "t.csv", cells(samples)), tmp_path / "m.onnx", options)


def test_files_of_the_wrong_kind_get_the_right_advice(grovewatch, model, tmp_path):
    with pytest.raises(InputError, match="grovewatch extract"):
        train_file(tmp_path, tmp_path / "m.onnx")
    (tmp_path / "m.onnx").write_bytes(model.graph)
    table = save(tmp_path / "t.csv", cells(orchard()))
    assert ".csv" in grovewatch("predict", tmp_path / "m.onnx", table, "--out", tmp_path / "a.xlsx", status=2).stderr


def test_prediction_never_extrapolates(model, tmp_path):
    with pytest.raises(InputError, match="did not measure 850"):
        predict_file(model, save(tmp_path / "t.csv", cells(orchard(wavelengths_nm=CAMERA_NM[:100]))))


def test_a_spectral_kind_takes_patches_by_their_mean_without_blank_pixels(tmp_path):
    samples = orchard(pixels=4)
    stack = samples.spectra.reshape(12, 2, 2, -1).astype(np.float32)
    stack[::2, 0] = np.nan
    write_patches(tmp_path / "p.npz", Patches(stack, CAMERA_NM, samples.labels[::4]))
    trained = train_file(tmp_path / "p.npz", tmp_path / "m.onnx", Options(kind="lr", bands="698,762"))
    assert trained.samples.spectra == pytest.approx(np.nanmean(stack, axis=(1, 2))[:, [62, 78]], abs=1e-6)
    assert (predict_file(trained.model, tmp_path / "p.npz").alert == (samples.labels[::4] == "sick")).all()


@pytest.mark.parametrize(("rows", "classes", "cause"), [(MAX_ROWS + 1, 2, "more than"), (30_000, 40, "40 classes")])
def test_a_table_too_large_to_search_is_refused_cheaply(grovewatch, tmp_path, rows, classes, cause):
    lines = (f"{row % classes},0.1,0.{row % 7 + 3}\n" for row in range(rows))
    (tmp_path / "t.csv").write_text("label,698,762\n" + "".join(lines))
    done = grovewatch("train", tmp_path / "t.csv", "--no-alerts", "--out", tmp_path / "m.onnx", status=2, **capped())
    assert cause in done.stderr
