"""The camera through Cubert's `cuvis` SDK. Written against the SDK's source; it has not met a camera."""

import contextlib
import io
import logging
import math
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from edge.drivers.clocks import CameraClock
from edge.errors import InputError
from edge.formats.settings import CameraSettings
from edge.records.frame import Cube, Frame

RETRY_S = 2.0
POLL_S = 0.005
"""The SDK's own wait ends in the same exception as a fault, and logs a traceback each time, so the queue is polled."""
FETCH_TIMEOUT_MS = 500  # 0 would wait for ever.
READY_WITHIN_S = 30.0
"""A camera that has not come up by then is opened afresh."""

log = logging.getLogger(__name__)


class CuvisCamera:
    """Raw counts, in continuous mode. It waits for an absent camera, and opens it again after any fault."""

    def __init__(self, settings: CameraSettings, folder: Path, clock: Callable[[], float]) -> None:
        """Paths in `settings` are relative to `folder`."""
        self._sdk = _import_sdk()
        if settings.cuvis_file is None or not (folder / settings.cuvis_file).is_file():
            remedy = "set cuvis_file in [camera] to the *.cu3c that came with it"
            raise InputError(settings.cuvis_file or "cuvis_file", "the camera's factory file is missing", remedy)
        self._factory_file = folder / settings.cuvis_file
        self._settings, self._clock = settings, clock
        self._camera_clock = CameraClock()
        self._acquisition: Any = None
        self._processing: Any = None
        self._is_running = False
        self._opened_s = -math.inf
        self.fault: str | None = "not yet connected"
        sdk_settings = folder / settings.cuvis_settings if settings.cuvis_settings else "."
        try:
            self._sdk.init(str(sdk_settings), logging.WARNING)
        except self._sdk.cuvis_aux.SDKException as error:
            raise InputError("cuvis_settings", f"the SDK did not start: {error}", "correct it in [camera]") from error

    def next_frame(self, timeout_s: float) -> Frame | None:
        deadline_s = self._clock() + timeout_s
        try:
            while not (self._is_shooting() and self._acquisition.has_next_measurement()):
                if self._clock() >= deadline_s:
                    return None
                time.sleep(POLL_S if self._is_running else min(timeout_s, 0.1))
            arrived_s = self._clock()
            measurement = self._acquisition.get_next_measurement(FETCH_TIMEOUT_MS)
        except (self._sdk.cuvis_aux.SDKException, FileNotFoundError) as error:
            self._drop(str(error))
            return None
        try:
            return self._frame(self._processing.apply(measurement), arrived_s)
        except (self._sdk.cuvis_aux.SDKException, ValueError) as error:
            raise InputError("camera", f"a shot gave no cube: {error}", "check the cable and cuvis_file") from error

    def close(self) -> None:
        self._drop("closed")
        self._sdk.shutdown()

    def _is_shooting(self) -> bool:
        """Takes whichever step towards shooting is due."""
        since_opened_s = self._clock() - self._opened_s
        if self._acquisition is None:
            if since_opened_s >= RETRY_S:
                self._opened_s = self._clock()
                session = self._sdk.SessionFile(self._factory_file)
                self._processing = self._sdk.ProcessingContext(session)
                self._processing.processing_mode = self._sdk.ProcessingMode.Raw
                self._acquisition = self._sdk.AcquisitionContext(session)
        elif self._acquisition.state == self._sdk.HardwareState.Offline or not self._acquisition.ready:
            if self._is_running or since_opened_s > READY_WITHIN_S:
                self._drop("offline")
        elif not self._is_running:
            self._acquisition.operation_mode = self._sdk.OperationMode.Internal
            self._acquisition.integration_time = self._settings.exposure_ms
            self._acquisition.fps = self._settings.frames_per_s
            self._acquisition.set_continuous(True)
            self._is_running, self.fault = True, None
        return self._is_running

    def _drop(self, fault: str) -> None:
        if self._is_running:
            try:
                self._acquisition.set_continuous(False)
            except self._sdk.cuvis_aux.SDKException as error:
                log.debug("the camera could not be stopped: %s", error)  # As expected of one that is unplugged.
        self._acquisition = self._processing = None  # The SDK frees each with its last reference.
        self._is_running, self.fault = False, fault

    def _frame(self, measurement: Any, arrived_s: float) -> Frame:
        time_s = self._camera_clock.stamp(measurement.capture_time.timestamp(), arrived_s)
        name = f"{datetime.fromtimestamp(time_s, UTC):%H%M%S-%f}"[:-3]
        image = measurement.cube
        if image is None or image.wavelength is None:
            raise ValueError("it has no wavelengths")
        values = np.array(image.array.transpose(2, 0, 1), order="C")  # A copy: the SDK frees its own.
        exposure_ms = float(measurement.integration_time) or None
        cube = Cube(values, np.array(image.wavelength, float), None, exposure_ms, f"shot {name}")
        pan = measurement.data.get("pan")
        return Frame(name, time_s, "telemetry", cube, None if pan is None else _jpeg(pan.array))


def _jpeg(pan: Any) -> bytes:
    """From (rows, columns, 1) counts of unknown depth. Only its pattern is used, so it is stretched to 8 bits."""
    return cv2.imencode(".jpg", cv2.convertScaleAbs(pan, alpha=255 / max(float(pan.max()), 1)))[1].tobytes()


def _import_sdk() -> Any:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # Without its C library it prints, then exits.
            import cuvis
    except (ImportError, SystemExit, OSError) as error:
        remedy = "install it with its C library and set CUVIS, or use --camera folder:DIR"
        raise InputError("cuvis", "Cubert's SDK cannot be loaded", remedy) from error
    return cuvis
