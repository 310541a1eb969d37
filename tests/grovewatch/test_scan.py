import json

import cv2
import numpy as np
import pytest

from edge.formats.envi import read_cube, write_cube
from edge.formats.model import PatchShape
from edge.formats.model_layers import Dense
from edge.pipeline.scoring import training_range
from tests.edge.made_models import make_model, orchard, photograph


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "果园 one"
    folder.mkdir()
    for cube in photograph(orchard()):
        write_cube(folder / f"{cube.source}.hdr", cube)
    (folder / "m.onnx").write_bytes(make_model().graph)
    return folder


@pytest.fixture
def scan(grovewatch, folder):
    def run(*options, references=("--dark", "dark.hdr", "--white", "white.cue"), status=0):
        return grovewatch(
            "scan", "raw.hdr", "--model", "m.onnx", "--out", "out", *references, *options, status=status, cwd=folder
        )

    return run


def test_a_scan_writes_scores_a_picture_and_a_summary_and_keeps_them(scan, folder):
    summary = json.loads(scan("--json").stdout)
    assert (summary["scored_pixels"], summary["suspect_pixels"]) == (96, 32)
    assert summary == json.loads((folder / "out/summary.json").read_text())
    scores = read_cube(folder / "out/score.hdr").values[0]
    assert (scores[:4, :8] > 0.5).all()
    assert (scores[4:, :8] < 0.5).all()
    assert np.isnan(scores[:, 8:]).all()
    blue, green, red = cv2.imdecode(np.fromfile(folder / "out/scan.png", np.uint8), cv2.IMREAD_COLOR)[400, 100]
    assert green > max(red, blue)
    assert "--overwrite" in scan(status=2).stderr


def test_more_than_two_classes_get_a_class_map(scan, folder):
    weights = np.array([[0, 0], [60, -5], [60, -45]])
    model = make_model(
        [Dense(weights, np.array([0, -7, 10]))], classes=("healthy", "sick", "土"), alert_classes=("sick",)
    )
    (folder / "m.onnx").write_bytes(model.graph)
    summary = json.loads(scan("--json", "--all-pixels").stdout)
    assert summary["class_pixels"] == {"healthy": 64, "sick": 32, "土": 96}
    classes = read_cube(folder / "out/classes.hdr").values[0]
    assert [classes[-1, 0], classes[0, 0], classes[0, -1]] == [1, 2, 3]


def test_a_patch_model_draws_a_class_map_unless_its_pixels_are_another_size(scan, folder):
    (folder / "m.onnx").write_bytes(make_model(with_kernel=False, patch=PatchShape(3, 3, pixel_m=0.35)).graph)
    assert "0.35 m" in scan("--pixel-m", "0.05", status=2).stderr
    scan("--pixel-m", "0.33")
    classes = read_cube(folder / "out/classes.hdr").values[0]
    assert [classes[-1, 0], classes[0, 0], classes[0, -1]] == [1, 2, 0]
    (folder / "m.onnx").write_bytes(make_model().graph)
    scan("--overwrite")
    assert not (folder / "out/classes.hdr").exists()


def test_a_cube_unlike_the_training_set_is_not_to_be_trusted(scan, folder):
    (folder / "m.onnx").write_bytes(make_model(training_range=training_range(np.full((9, 2), 0.3))).graph)
    assert "Do not trust this: 100%" in scan().stdout


def test_bad_input_gets_one_line_and_writes_nothing(scan, folder):
    assert "raw counts" in scan(references=(), status=2).stderr
    assert "both" in scan(references=("--dark", "dark.hdr"), status=2).stderr
    (folder / "m.onnx").write_bytes(make_model(wavelengths_nm=(698, 1450)).graph)
    assert "1450 nm" in scan(status=2).stderr
    (folder / "raw.cue").write_bytes(b"short")
    assert "truncated" in scan(status=2).stderr
    write_cube(folder / "white.hdr", photograph(orchard(5, 5))[2])
    assert "5×5" in scan(status=2).stderr
    assert not (folder / "out").exists()


@pytest.mark.realdata
def test_the_real_frames_panel_is_not_canopy(grovewatch, folder, shared):
    grovewatch("scan", shared / "data/cubert_frame/Auto017.cue", "--model", folder / "m.onnx", "--out", folder / "out")
    scores = read_cube(folder / "out/score.hdr").values[0]
    assert np.isnan(scores[30:32, 22:26]).all()
    assert np.isfinite(scores).mean() > 0.9
