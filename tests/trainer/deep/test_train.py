from dataclasses import replace

import numpy as np
import pytest

from edge.errors import InputError
from edge.formats.model import read_model
from edge.formats.patches import write_patches
from sim.patches import texture_patches
from trainer.deep.train import UNFINISHED, train_patches

MADE = texture_patches(24, ("healthy", "speckled"), (8, 8))


@pytest.fixture
def train(tmp_path):
    def run(patches=MADE, **options):
        write_patches(tmp_path / "p.npz", patches)
        return " ".join(train_patches(tmp_path / "p.npz", tmp_path / "m.onnx", **options))

    return run


def test_the_report_says_that_the_network_is_better_where_texture_decides(train, tmp_path):
    steps, made = [], texture_patches(40, ("healthy", "speckled"), (16, 16))
    assert "clearly better than every simple model" in train(made, epochs=16, progress=lambda *step: steps.append(step))
    assert steps == [(done, 96) for done in range(1, 97)]
    report = (tmp_path / "m.html").read_text()
    assert all(f">{rival}<" in report for rival in ("LR", "LS-SVM", "ELM"))
    card = read_model(tmp_path / "m.onnx").card
    assert (card.kind, card.alert_classes, card.patch.pixel_m) == ("cnn", ("speckled",), 0.002)
    assert card.validation["balanced_accuracy"] > 0.9


def test_the_report_says_that_a_simple_model_is_as_good_where_colour_decides(train, tmp_path):
    sick = (MADE.labels != "healthy")[:, None, None, None]
    tinted = MADE.reflectance + 0.1 * sick * (np.abs(MADE.wavelengths_nm - 600) < 50)
    labels = np.where(sick.ravel(), "<b>$x^$", "healthy")
    said = train(replace(MADE, reflectance=tinted, labels=labels, groups=None, pixel_m=None), kind="hash", epochs=2)
    assert all(words in said for words in ("A simple model is", "no groups", "--pixel-m", "five nearest codes"))
    assert "<b>$" not in (tmp_path / "m.html").read_text()


@pytest.mark.parametrize("epochs_done", [2, 7], ids=["while fitting", "while validating"])
def test_an_interrupted_run_keeps_its_best_weights_and_says_so(train, tmp_path, epochs_done):
    def interrupt(done, total):
        if done == epochs_done:
            raise KeyboardInterrupt

    (tmp_path / "m.html").write_text("of an earlier model")
    with pytest.raises(SystemExit, match="best weights so far"):
        train(epochs=5, progress=interrupt)
    assert read_model(tmp_path / "m.onnx").card.notes == (UNFINISHED,)
    assert not (tmp_path / "m.html").exists()


def test_bad_input_is_refused_before_anything_is_written(train, tmp_path):
    write_patches(tmp_path / "u.npz", replace(MADE, wavelengths_nm=MADE.wavelengths_nm + 300))
    slipped = MADE.reflectance.copy()
    slipped[5] /= 100
    faults = {
        "patch 5 is over 30 times darker": {"patches": replace(MADE, reflectance=slipped)},
        "the class 'lone' has 1": {"patches": replace(MADE, labels=np.array(["lone", *MADE.labels[1:]]))},
        "over 75% blank": {"patches": replace(MADE, reflectance=MADE.reflectance * np.eye(8)[..., None])},
        "the hash network's": {"loss": "dch"},
        "dch, dsh, csq, ce": {"kind": "hash", "loss": "triplet"},
        "32, 64, 128, 256": {"kind": "hash", "bits": 48},
        "no band within": {"kind": "hash", "unlabelled": tmp_path / "u.npz"},
    }
    for cause, options in faults.items():
        with pytest.raises(InputError, match=cause):
            train(**options)
    assert not (tmp_path / "m.onnx").exists()
