import os
import sys
import time
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from edge.drivers.cameras import cuvis_sdk
from edge.drivers.cameras.live import open_camera
from edge.errors import InputError
from edge.formats.pan import decode_pan
from edge.formats.settings import CameraSettings
from tests.edge.drivers.cameras.c_library import WAVELENGTHS_NM, CLibrary, constant

pytestmark = pytest.mark.skipif(not find_spec("cuvis"), reason="Cubert's wheel does not install on this platform")

LIBRARY = CLibrary()  # One for the process, as the package keeps the first that it imports.
SETTINGS = CameraSettings(cuvis_file="camera.cu3c", exposure_ms=1.5, frames_per_s=2)


def scene():
    return np.arange(1, 61, dtype=np.uint16).reshape(4, 5, 3)


@pytest.fixture
def camera(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "cuvis_il", SimpleNamespace(cuvis_il=LIBRARY))
    monkeypatch.setenv("CUVIS", str(tmp_path))
    monkeypatch.setenv("PATH", os.environ["PATH"])  # Importing the package changes it.
    monkeypatch.setattr(cuvis_sdk, "RETRY_S", 0.0)
    LIBRARY.reset()
    (tmp_path / "camera.cu3c").touch()
    return open_camera(SETTINGS, tmp_path, time.monotonic)


def test_it_sets_the_camera_up_and_gives_raw_cubes_bands_first(camera):
    LIBRARY.shoot(scene(), 1_000, pan=np.full((40, 48, 1), 3000, np.uint16))
    frame = camera.next_frame(30)
    assert np.array_equal(frame.cube.values, scene().transpose(2, 0, 1))
    assert frame.cube.wavelengths_nm.tolist() == WAVELENGTHS_NM
    assert (frame.cube.exposure_ms, frame.cube.reflectance_scale, frame.clock) == (1.5, None, "telemetry")
    assert decode_pan(frame.pan).shape == (10, 12)
    assert [call for call in LIBRARY.calls if call[0].startswith("cuvis_acq")] == [
        ("cuvis_acq_cont_operation_mode_set", constant("OperationMode_Internal")),
        ("cuvis_acq_cont_integration_time_set", 1.5),
        ("cuvis_acq_cont_fps_set", 2.0),
        ("cuvis_acq_cont_continuous_set", 1),
    ]
    camera.close()
    assert ("cuvis_acq_cont_continuous_set", 0) in LIBRARY.calls
    assert LIBRARY.calls[-1] == ("cuvis_shutdown",)


def test_no_shot_in_time_is_no_fault(camera):
    assert [camera.next_frame(0) for _ in range(3)] == [None] * 3
    assert camera.fault is None


def test_a_shot_that_waited_in_the_queue_keeps_its_own_time(camera):
    LIBRARY.shoot(scene(), 1_000)
    LIBRARY.shoot(scene(), 1_020)
    first = camera.next_frame(30)
    time.sleep(0.2)
    second = camera.next_frame(30)
    assert second.time_s - first.time_s == pytest.approx(0.02, abs=1e-3)
    assert first.name != second.name


def test_one_bad_shot_is_refused_and_the_next_comes(camera):
    LIBRARY.shoot(None, 1_000)
    LIBRARY.shoot(scene(), 1_500)
    with pytest.raises(InputError, match="no cube"):
        camera.next_frame(30)
    assert camera.next_frame(30).pan is None


def test_an_unplugged_camera_is_reported_and_started_again(camera):
    LIBRARY.shoot(scene(), 1_000)
    assert camera.next_frame(30)
    LIBRARY.online = False
    assert (camera.next_frame(0), camera.fault) == (None, "offline")
    assert (camera.next_frame(0), camera.fault) == (None, "device not found")
    LIBRARY.online = True
    LIBRARY.shoot(scene(), 9_000)
    assert camera.next_frame(30)
    assert camera.fault is None
    assert LIBRARY.calls.count(("cuvis_acq_cont_continuous_set", 1)) == 2


def test_without_the_c_library_it_names_the_remedy(grovewatch, tmp_path):
    (tmp_path / "aircraft.toml").touch()
    env = {key: value for key, value in os.environ.items() if key != "CUVIS"}
    done = grovewatch("calibrate", "--settings", tmp_path / "aircraft.toml", status=2, env=env)
    assert "folder:DIR" in done.stderr
    assert not done.stdout
