"""`calibrate` and `check`, with shots exported to a folder and an autopilot on loopback."""

import itertools
import json
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from edge.errors import InputError
from edge.formats.envi import read_cube, write_cube
from edge.formats.flight import read_references
from edge.formats.model import PatchShape
from edge.formats.settings import AircraftSettings, Settings, read_settings
from edge.records.frame import Frame
from edge.service.outfit import read_aircraft_settings
from edge.service.preflight import _model, preflight
from edge.service.references import judge_references
from tests.edge.made_models import make_model
from tests.edge.service.aircraft import Aircraft, free_port


@pytest.fixture(scope="module")
def pair(small_flight):
    return read_cube(small_flight / "dark.hdr"), read_cube(small_flight / "white.hdr")


def scaled(cube, factor):
    return replace(cube, values=np.minimum(cube.values * factor, 4095).astype(np.uint16))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda dark, white: (white, dark), "swapped"),
        (lambda dark, white: (dark, scaled(white, 2.0)), "saturated"),
        (lambda dark, white: (dark, scaled(white, 0.2)), "dim"),
        (lambda dark, white: (dark, dark), "dim"),
        (lambda dark, white: (scaled(white, 0.5), white), "cap the lens"),
        (lambda dark, white: (dark, scaled(white, np.where(np.arange(50) < 10, 0.3, 1))), "shadow"),
        (lambda dark, white: (replace(dark, exposure_ms=1.0), replace(white, exposure_ms=2.0)), "exposed for"),
    ],
)
def test_references_that_would_spoil_a_flight_are_refused(pair, spoil, cause):
    assert 0.25 < judge_references(*pair, None) < 1
    with pytest.raises(InputError, match=cause):
        judge_references(*spoil(*pair), None)


@contextmanager
def exporting(folder, view):
    """A camera that keeps shooting whatever `view[0]` is."""
    folder.mkdir()
    done = threading.Event()

    def shoot():
        for count in itertools.takewhile(lambda _: not done.wait(0.1), itertools.count()):
            write_cube(folder / f"shot{count:05}.hdr", view[0])

    (camera := threading.Thread(target=shoot)).start()
    try:
        yield
    finally:
        done.set()
        camera.join()


def test_calibrate_walks_through_both_references_and_enters_them_in_the_settings(tmp_path, pair, grovewatch):
    (settings := tmp_path / "aircraft.toml").write_text('[camera]  # ours\nsource = "folder:exports"')
    command, view = [sys.executable, "-m", "grovewatch", "calibrate", "--settings", settings], [pair[1]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with exporting(tmp_path / "exports", view), subprocess.Popen(command, **pipes) as process:
        for cube, prompt in zip(pair, ("Cap the lens", "white panel"), strict=True):
            assert prompt in process.stdout.readline()
            view[0] = cube
            shots = len(list((tmp_path / "exports").glob("*.hdr")))
            while len(list((tmp_path / "exports").glob("*.hdr"))) < shots + 2:
                threading.Event().wait(0.05)  # The shot under way still shows the last view.
            print(file=process.stdin, flush=True)
        assert "grovewatch check" in process.stdout.read()
    assert process.returncode == 0
    assert "# ours" in settings.read_text()
    for taken, shown in zip(read_references(read_settings(settings), tmp_path), pair, strict=True):
        assert np.array_equal(taken.values, shown.values)
    assert "--overwrite" in grovewatch("calibrate", "--settings", settings, status=2).stderr


def test_check_says_go_when_all_is_well(tmp_path, small_flight, small_model, grovewatch):
    craft = Aircraft(tmp_path, small_flight)
    (settings := tmp_path / "aircraft.toml").write_text(
        (small_flight / "flight.toml").read_text() + "\n[aircraft]\nmin_free_gb = 0\n"
    )
    for path in (*small_flight.glob("dark.*"), *small_flight.glob("white.*")):
        shutil.copy(path, tmp_path)
    devices = "--camera", f"folder:{craft.exports}", "--telemetry", craft.telemetry, "--model", small_model
    with craft.playing(start_s=20):
        done = grovewatch("check", "--settings", settings, *devices, "--out", tmp_path, "--wait", 60, "--json")
    report = json.loads(done.stdout)
    assert report["go"]
    items = ["camera", "references", "exposure", "model", "fix", "rates", "clock", "disk"]
    assert [finding["item"] for finding in report["findings"]] == items


def test_check_gives_a_remedy_for_each_thing_that_is_wrong(tmp_path):
    (path := tmp_path / "aircraft.toml").write_text('[aircraft]\nmin_free_gb = 1e6\nmodel = "absent.onnx"')
    settings = read_aircraft_settings(path, camera=f"folder:{tmp_path}/x", telemetry=f"udpin:127.0.0.1:{free_port()}")
    failed = {each.item: each for each in preflight(settings, tmp_path, tmp_path, 0.5) if each.verdict == "no-go"}
    assert failed.keys() == {"camera", "references", "model", "fix", "rates", "disk"}
    assert all(each.remedy for each in failed.values())


@pytest.mark.parametrize(("pixel_m", "verdict", "remedy"), [(0.35, "note", "38 to 65 m"), (0.001, "no-go", "train")])
def test_check_says_from_what_height_a_patch_model_works(tmp_path, pair, pixel_m, verdict, remedy):
    (tmp_path / "cnn.onnx").write_bytes(make_model(patch=PatchShape(4, 4, pixel_m), with_kernel=False).graph)
    settings = Settings(aircraft=AircraftSettings(model="cnn.onnx"))
    _, height = _model(settings, tmp_path, Frame("shot", 0.0, "telemetry", pair[1]))
    assert height.verdict == verdict
    assert remedy in height.remedy
