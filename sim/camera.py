"""A Cubert S185: a small noisy cube of 12-bit counts, and a large, dark pan image that lies a little off it."""

from dataclasses import replace

import cv2
import numpy as np

from edge.arrays import Array, Floats, Ints
from edge.compiled import compiled
from edge.records.frame import Cube
from sim.scenario import Scenario
from sim.scene import Scene, View
from sim.spectra import MATERIALS, WAVELENGTHS_NM, palette, sensitivity

CUBE_PX, PAN_PX = 50, 1000
CUBE_RAYS, PAN_RAYS = 200, 400
"""Across each image. The lens resolves no more than this of the pan image."""
LENS_BLUR_PX = 0.45
PANEL_REFLECTANCE = 0.99
EXPORT_SCALE = 10000.0
DARK_COUNTS, WHITE_COUNTS, FULL_COUNTS = 100.0, 3300.0, 4095.0
READ_NOISE_COUNTS = 4.0
ELECTRONS_PER_COUNT = 20.0
PAN_WHITE, PAN_NOISE = 130.0, 1.0
"""In grey levels: exposure is set for the cube, which leaves the pan image dark and flat."""


class Camera:
    def __init__(self, scenario: Scenario, scene: Scene) -> None:
        self._scenario, self._scene = scenario, scene
        random = np.random.default_rng([scenario.flight_seed, 2])
        self._spectra = palette().reshape(2 * MATERIALS, -1)
        self._pan_gain = PAN_WHITE * palette() @ (sensitivity() / sensitivity().sum())
        # Drawing fresh noise would cost more than rendering, so each shot takes a different stretch of one supply.
        self._noise = random.standard_normal(2 * PAN_PX**2, np.float32)
        off_centre2 = (np.linspace(-1, 1, CUBE_PX)[:, None] ** 2 + np.linspace(-1, 1, CUBE_PX) ** 2).ravel()
        flat_field = (1 - 0.12 * off_centre2) * random.normal(1, 0.025, off_centre2.size)
        self._response = (WHITE_COUNTS * sensitivity()[:, None] * flat_field).astype(np.float32)
        panel = np.full_like(self._response, PANEL_REFLECTANCE)
        self.dark = _cube(self._expose(0 * panel, random), None, "dark")
        self.white = _cube(self._expose(panel, random), None, "white")

    def cube(self, view: View, time_s: float, light: float, smear: Floats | None, random: np.random.Generator) -> Cube:
        """Raw counts, or the export made from them. `smear` is the view's motion during the shot, in widths."""
        weights = np.zeros((CUBE_PX, CUBE_PX, 2 * MATERIALS), np.float32)
        channel = np.arange(2 * MATERIALS).reshape(2, -1)
        gain = np.full(channel.shape, light * (CUBE_PX / CUBE_RAYS) ** 2)
        self._scene.paint(view, time_s, CUBE_RAYS, channel, gain, weights)
        blurred = _smeared(cv2.GaussianBlur(weights, (3, 3), LENS_BLUR_PX), smear)
        counts = self._expose(self._spectra.T @ blurred.reshape(CUBE_PX**2, -1).T, random)
        if not self._scenario.export:
            return _cube(counts, None, "simulated cube")
        scaled = (EXPORT_SCALE * self.reflectance(counts)).clip(0, np.iinfo(np.uint16).max)
        return _cube(scaled.round().astype(np.uint16), EXPORT_SCALE, "simulated cube")

    def reflectance(self, counts: Array) -> Floats:
        """(bands, lines, samples), as the camera's own software works it out from the references."""
        dark = self.dark.values.astype(np.float32)
        return np.asarray(PANEL_REFLECTANCE * (counts.reshape(dark.shape) - dark) / (self.white.values - dark))

    def pan(self, view: View, time_s: float, light: float, smear: Floats | None, random: np.random.Generator) -> bytes:
        """A JPEG of three equal channels."""
        right_px, down_px = self._scenario.pan_offset_px
        view = replace(view, centre=(0.5 + right_px / PAN_PX, 0.5 + down_px / PAN_PX))
        grey = np.zeros((PAN_RAYS, PAN_RAYS, 1), np.float32)
        self._scene.paint(view, time_s, PAN_RAYS, np.zeros((2, MATERIALS), np.int64), light * self._pan_gain, grey)
        large = cv2.resize(_smeared(grey, smear), (PAN_PX, PAN_PX))
        noise = self._some_noise(large.size, random).reshape(large.shape)
        levels = cv2.addWeighted(large, 1, noise, PAN_NOISE, 0, dtype=cv2.CV_8U)
        colour = cv2.cvtColor(levels, cv2.COLOR_GRAY2BGR)
        return cv2.imencode(".jpg", colour, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()

    def _expose(self, reflectance: Floats, random: np.random.Generator) -> Ints:
        return _digitise(reflectance.ravel(), self._response.ravel(), self._some_noise(reflectance.size, random))

    def _some_noise(self, count: int, random: np.random.Generator) -> Floats:
        start = random.integers(self._noise.size - count)
        return self._noise[start : start + count]


def _cube(values: Array, scale: float | None, source: str) -> Cube:
    return Cube(values.reshape(-1, CUBE_PX, CUBE_PX), WAVELENGTHS_NM, scale, source=source)


def _smeared(image: Array, smear: Floats | None) -> Array:
    if smear is None:
        return image
    reach_px = smear * len(image) / 2
    half = int(np.abs(reach_px).max()) + 1
    path = np.rint(half + np.linspace(-1, 1, 8 * half)[:, None] * reach_px).astype(int)
    kernel = np.zeros((2 * half + 1, 2 * half + 1), np.float32)
    np.add.at(kernel, (path[:, 1], path[:, 0]), 1 / len(path))
    return cv2.filter2D(image, -1, kernel)


@compiled
def _digitise(reflectance: Floats, response: Floats, noise: Floats) -> Ints:
    counts = np.empty(reflectance.size, np.uint16)
    for i in range(counts.size):
        signal = reflectance[i] * response[i]
        spread = np.sqrt(np.float32(READ_NOISE_COUNTS**2 + signal / ELECTRONS_PER_COUNT))
        counts[i] = min(FULL_COUNTS, max(0.0, DARK_COUNTS + signal + spread * noise[i] + 0.5))
    return counts
