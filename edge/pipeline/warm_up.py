"""Loading the pipeline's compiled code before the first frame, by flying a small painted orchard."""

import cv2
import numpy as np

from edge.formats.settings import CameraSettings, Settings
from edge.pipeline.calibration import Calibration
from edge.pipeline.placing.adjustment import FEW_KEYFRAMES
from edge.pipeline.survey import Survey
from edge.records.frame import Cube, Frame
from edge.records.telemetry import Attitude, Position

WAVELENGTHS_NM = np.array([490.0, 550.0, 670.0, 706.0, 786.0])
SOIL, LEAF = (800, 1000, 1300, 1400, 1700), (300, 700, 300, 1300, 4500)
WIDTH_PX, STEP_PX, STEP_DEG = 50, 10, 3.2e-5
"""Ten pixels from 50 m up, as latitude."""


def warm_up() -> None:
    """Takes under a second with numba's cache filled, and fills it otherwise."""
    frames, random = FEW_KEYFRAMES + 4, np.random.default_rng(0)
    canopy = np.zeros((frames * STEP_PX + WIDTH_PX, WIDTH_PX), np.uint8)
    for line in range(3, len(canopy), 8):
        for sample in (13, 36):
            cv2.circle(canopy, (sample + int(random.integers(-1, 2)), line), int(random.integers(2, 4)), 1, cv2.FILLED)
    scene = np.array([np.where(canopy, leaf, soil) for soil, leaf in zip(SOIL, LEAF, strict=True)])
    scene = (scene * random.uniform(0.8, 1.2, canopy.shape)).astype(np.uint16)
    pan = cv2.imencode(".png", random.integers(0, 255, (8 * WIDTH_PX, 8 * WIDTH_PX), np.uint8))[1].tobytes()
    survey = Survey(Settings(camera=CameraSettings(clock_offset_s=0.0)), Calibration.of_reflectance(10_000), None)
    survey.observe(Position(k, k * STEP_DEG, 0.0, 50.0) for k in range(-5, frames + 5))
    survey.observe(Attitude(k, 0.0, 0.0, 0.0) for k in range(-5, frames + 5))
    for k in range(frames):
        cube = Cube(scene[:, (frames - k) * STEP_PX :][:, :WIDTH_PX].copy(), WAVELENGTHS_NM)
        survey.add(Frame(str(k), k, "telemetry", cube, None if k else pan))
        survey.develop()
    survey.finish()
    survey.picture()
