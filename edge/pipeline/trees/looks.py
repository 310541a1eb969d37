"""Each tree's best look: its spectra, its patch and its thumbnail."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.arrays import Floats, Ints
from edge.compiled import compiled
from edge.pipeline.calibration import Calibration
from edge.pipeline.pictures.colour import Colourist
from edge.pipeline.placing.mapper import Placed
from edge.pipeline.pooling import WORST_SHARE
from edge.records.survey import Evidence

PATCH_PX = (9, 9)
"""3 m from 50 m up: a crown and its rim. A patch model asks for its own size."""

Shelve = Callable[[Floats], Floats]
"""Gives back an equal array, which the caller may keep outside memory."""


@dataclass(frozen=True, slots=True)
class Shot:
    """A placed frame with its light and its scores."""

    placed: Placed
    levels: Floats
    scores: Floats
    """Both (lines, samples)."""


@dataclass(frozen=True, slots=True)
class Darkroom:
    """What turns a crown of a shot into evidence."""

    calibration: Calibration
    colourist: Colourist
    patch_px: tuple[int, int]
    shelve: Shelve


class Look:
    """One crown in one shot. A verdict needs only its spectra, so the pictures wait until it is developed.

    Reflectances are corrected to the light in which a typical crown's infrared is `level`.
    """

    def __init__(self, shot: Shot, crown: int, level: float, darkroom: Darkroom) -> None:
        self._shot, self._crown, self._darkroom = shot, crown, darkroom
        self.level, self.pixel_m = level, shot.placed.pixel_m
        spot, (lines, samples) = complex(shot.placed.crowns.spots[crown]), shot.levels.shape
        self._centre = (lines - 1) / 2 - spot.real * samples, (samples - 1) / 2 + spot.imag * samples
        self._gain = level / float(shot.levels[round(self._centre[0]), round(self._centre[1])])
        core = _worst_first(shot.placed.crowns.cores, crown, shot.scores)
        spectra = darkroom.calibration.spectra(shot.placed.view.frame.cube, core)
        self.spectrum, self.worst_spectrum = _means(spectra, self._gain)
        """Both (bands,): the mean of the crown's core, and of its most affected part."""

    @cached_property
    def patch(self) -> Floats:
        """(lines, samples, bands) float16, NaN where blank."""
        cube, (lines, samples) = self._shot.placed.view.frame.cube, self._darkroom.patch_px
        top, left = round(self._centre[0] - (lines - 1) / 2), round(self._centre[1] - (samples - 1) / 2)
        window = slice(max(top, 0), top + lines), slice(max(left, 0), left + samples)
        inside = self._darkroom.calibration.window(cube, *window)
        patch = np.full((lines, samples, len(cube.values)), np.nan, np.float16)
        patch[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside * np.float32(self._gain)
        return patch

    def develop(self) -> None:
        """Cut the patch and the thumbnail, and let the frame go."""
        self.patch = self._darkroom.shelve(self.patch)
        self._thumbnail_jpeg = self._darkroom.colourist.thumbnail(self._shot.placed, self._shot.levels, self._crown)
        del self._shot

    def evidence(self, tree_id: int, wavelengths_nm: Floats, *, suspect: bool) -> Evidence:
        spectrum = self.worst_spectrum if suspect else self.spectrum
        return Evidence(tree_id, wavelengths_nm, spectrum, self.patch, self.pixel_m, self._thumbnail_jpeg)


@compiled
def _worst_first(cores: Ints, crown: int, scores: Floats) -> Ints:
    """The flat indices of a crown's core."""
    core = np.flatnonzero(cores == crown)
    return core[np.argsort(-scores.ravel()[core])]


@compiled
def _means(spectra: Floats, gain: float) -> tuple[Floats, Floats]:
    """Of all the (pixels, bands) and of the first few, leaving out what is masked; NaN for a band in which all is."""
    pixels, bands = spectra.shape
    means, worst = np.full((2, bands), np.nan, np.float32), max(1, round(WORST_SHARE * pixels))
    for band in range(bands):
        total, count = 0.0, 0
        for pixel in range(pixels):
            if not math.isnan(spectra[pixel, band]):
                total, count = total + spectra[pixel, band], count + 1
                means[0, band] = gain * total / count
            if pixel < worst:
                means[1, band] = means[0, band]
    return means[0], means[1]
