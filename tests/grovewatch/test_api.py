import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import grovewatch as package
from edge.formats.envi import write_cube
from edge.records.frame import Cube

MANUAL = Path(__file__).parents[2] / "docs/python.md"


def test_the_manuals_examples_run_and_find_the_sick_trees(small_flight, small_model, tmp_path, monkeypatch, capsys):
    (tmp_path / "flight").symlink_to(small_flight)
    (tmp_path / "model.onnx").symlink_to(small_model)
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL):
        exec(example, names)

    scan, model = names["scan"], names["model"]
    assert names["spectrum"].shape == names["cube"].wavelengths_nm.shape
    assert np.median(names["ndvi"][np.isfinite(scan.scores)]) > 0.5
    assert names["suspect"].sum() == scan.summary.suspect_pixels > 0
    assert names["probabilities"] @ model.card.alerts == pytest.approx(scan.scores[names["suspect"]], abs=1e-4)
    assert names["suspects"] and all(tree.id in names["best_spectra"] for tree in names["suspects"])
    assert "earlier results" in capsys.readouterr().out
    shown = cv2.imdecode(np.frombuffer(scan._repr_png_(), np.uint8), cv2.IMREAD_COLOR)
    assert (shown == scan.picture).all()
    assert len(repr(model) + repr(names["cube"])) < 300


def test_the_manual_lists_every_name():
    assert all(f"`{name}" in MANUAL.read_text("utf-8") and getattr(package, name) for name in dir(package))
    assert not hasattr(package, "open_cub")


def test_importing_the_package_loads_no_library():
    check = "import sys, grovewatch; sys.exit('numpy' in sys.modules or 'typer' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_cube_is_read_by_wavelength_and_raw_counts_are_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    counts = np.arange(24, dtype=np.uint16).reshape(2, 3, 4)
    write_cube(tmp_path / "果园 1.hdr", Cube(counts, np.array([698.0, 762.0])))
    with pytest.raises(package.InputError, match="raw counts"):
        package.open_cube("~/果园 1.hdr")
    cube = package.open_cube("~/果园 1.hdr", scale=100)
    assert cube.reflectance([760])[..., 0] == pytest.approx(counts[1] / 100)
    with pytest.raises(package.InputError, match="no band within 3 nm of 550"):
        cube.reflectance([550])
