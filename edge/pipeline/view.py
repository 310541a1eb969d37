"""A frame boiled down to the few planes from which it is placed and its crowns are found."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Floats, Ints
from edge.compiled import compiled
from edge.errors import InputError
from edge.pipeline.calibration import Calibration
from edge.records.frame import Cube, Frame

BAND_GROUPS_NM = {
    "blue": (470, 506),
    "green": (540, 566),
    "red": (656, 686),
    "red edge": (696, 716),
    "near infrared": (768, 802),  # Clear of the oxygen band at 762 nm.
}
"""Each plane is a mean of several bands, which halves the sensor's noise at least."""
BLUE, GREEN, RED, RED_EDGE, INFRARED = range(5)

DARKEST = 0.004
"""Reflectance below this is noise, and must not reach a logarithm."""

MATCH_WIDTH_PX = 50
"""Larger cubes are reduced to the S185's width for matching."""

BACKGROUND_PX = 11
"""Matching ignores what is smooth over this many pixels: cloud, vignetting and the damp of the soil."""

TEXTURED = 0.08
"""The root mean square texture of a few trees or tufts; bare soil has a third of it."""

MAX_MASKED_SHARE = 0.5


@dataclass(frozen=True, slots=True, eq=False)
class View:
    frame: Frame
    planes: Floats
    """(5, lines, samples) reflectance in the band groups' order; NaN where masked."""
    leafiness: Floats
    """(lines, samples) log(√(green × infrared) / red): how deep the chlorophyll absorption is, whatever the light.

    Soil is near 0, grass with soil showing near 1, and a crown, many leaves deep, well above that. Yellowed leaves
    gain in green what they gain in red, so a sick crown stays a crown.
    """
    texture: Floats
    """(2, rows, MATCH_WIDTH_PX) leafiness and log brightness, less their backgrounds."""

    @property
    def infrared(self) -> Floats:
        return np.asarray(self.planes[INFRARED])

    @property
    def textured(self) -> bool:
        """Whether there is enough in it that a failure to match means something."""
        return float(np.vdot(self.texture, self.texture)) > TEXTURED**2 * self.texture.size

    @property
    def aspect(self) -> float:
        """Height over width."""
        return float(self.planes.shape[1] / self.planes.shape[2])


def band_groups(cube: Cube) -> list[Ints]:
    groups: list[Ints] = [
        np.flatnonzero((cube.wavelengths_nm >= a) & (cube.wavelengths_nm <= b)) for a, b in BAND_GROUPS_NM.values()
    ]
    groups[BLUE] = groups[BLUE] if groups[BLUE].size else groups[GREEN]  # Only pictures need it.
    for group, (name, (low, high)) in zip(groups, BAND_GROUPS_NM.items(), strict=True):
        if not group.size:
            cause = f"it has no {name} band ({low} to {high} nm), so crowns cannot be found"
            raise InputError(cube.source, cause, "export every band")
    return groups


def view_of(frame: Frame, calibration: Calibration, groups: list[Ints]) -> View | None:
    """None if most of the frame is saturated or blank."""
    planes = calibration.mean_planes(frame.cube, groups)
    logs, masked = _logs(planes)
    if masked > MAX_MASKED_SHARE * logs[0].size:
        return None
    lines, samples = logs.shape[1:]
    size = MATCH_WIDTH_PX, max(8, round(lines * MATCH_WIDTH_PX / samples))
    texture = np.empty((2, size[1], size[0]), np.float32)
    for plane, detail in zip(logs, texture, strict=True):
        reduced = plane if samples == MATCH_WIDTH_PX else cv2.resize(plane, size, interpolation=cv2.INTER_AREA)
        np.subtract(reduced, cv2.blur(reduced, (BACKGROUND_PX, BACKGROUND_PX)), out=detail)
    return View(frame, planes, logs[0], texture)


@compiled
def _logs(planes: Floats) -> tuple[Floats, int]:
    """(2, lines, samples) leafiness and log infrared, a masked pixel taking its neighbour's; and their count."""
    _, lines, samples = planes.shape
    logs = np.empty((2, lines, samples), np.float32)
    leafiness, brightness, masked = np.float32(0), np.float32(-1.5), 0
    floor = np.float32(DARKEST)
    for line in range(lines):
        for sample in range(samples):
            green, red = planes[GREEN, line, sample], planes[RED, line, sample]
            infrared = planes[INFRARED, line, sample]
            if infrared > floor and not math.isnan(green + red):
                leafiness = np.log(np.sqrt(max(green, floor) * infrared) / max(red, floor))
                brightness = np.log(infrared)
            else:
                masked += 1
            logs[0, line, sample], logs[1, line, sample] = leafiness, brightness
    return logs, masked
