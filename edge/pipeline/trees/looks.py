"""Each tree's best look: its patch, its spectra and its thumbnail."""

from dataclasses import dataclass

import numpy as np

from edge.arrays import Floats
from edge.pipeline.calibration import Calibration
from edge.pipeline.pictures.colour import Colourist
from edge.pipeline.placing.mapper import Placed
from edge.pipeline.pooling import WORST_SHARE
from edge.records.survey import Evidence

PATCH_PX = (9, 9)
"""3 m from 50 m up: a crown and its rim. A patch model asks for its own size."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """One crown in one frame. It keeps the frame alive, so it is held only while the tree is in view."""

    placed: Placed
    crown: int
    levels: Floats
    scores: Floats
    """Both (lines, samples): the light, and the judge's score of each pixel."""


@dataclass(frozen=True, slots=True)
class Look:
    """Reflectances are over the light's level there, so a typical crown's infrared is 1 under any sky."""

    patch: Floats
    """(lines, samples, bands) float16, NaN where blank."""
    spectrum: Floats
    worst_spectrum: Floats
    """Both (bands,): the mean of the crown's core, and of its most affected part."""
    pixel_m: float
    thumbnail_jpeg: bytes

    def evidence(self, tree_id: int, wavelengths_nm: Floats, level: float, *, suspect: bool) -> Evidence:
        spectrum = (self.worst_spectrum if suspect else self.spectrum) * np.float32(level)
        patch = np.multiply(self.patch, level, dtype=np.float32).astype(np.float16)
        return Evidence(tree_id, wavelengths_nm, spectrum, patch, self.pixel_m, self.thumbnail_jpeg)


def take_look(sighting: Sighting, calibration: Calibration, colourist: Colourist, size_px: tuple[int, int]) -> Look:
    placed, crown = sighting.placed, sighting.crown
    cube, spot, (lines, samples) = placed.view.frame.cube, complex(placed.crowns.spots[crown]), sighting.levels.shape
    line, sample = (lines - 1) / 2 - spot.real * samples, (samples - 1) / 2 + spot.imag * samples
    gain = 1 / sighting.levels[round(line), round(sample)]
    top, left = round(line - (size_px[0] - 1) / 2), round(sample - (size_px[1] - 1) / 2)
    inside = calibration.window(cube, slice(max(top, 0), top + size_px[0]), slice(max(left, 0), left + size_px[1]))
    patch = np.full((*size_px, len(cube.values)), np.nan, np.float16)
    patch[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside * gain
    core = np.flatnonzero(placed.crowns.cores == crown)
    spectra = calibration.spectra(cube, core[np.argsort(-sighting.scores.ravel()[core])]) * gain
    worst = spectra[: max(1, round(WORST_SHARE * len(core)))]
    thumbnail = colourist.thumbnail(placed, sighting.levels, spot, float(placed.crowns.radius_px[crown]))
    return Look(patch, _mean(spectra), _mean(worst), placed.pixel_m, thumbnail)


def _mean(spectra: Floats) -> Floats:
    """Band by band over the pixels that are not masked; NaN for a band in which all are."""
    known = np.isfinite(spectra)
    with np.errstate(invalid="ignore"):
        return spectra.sum(axis=0, where=known) / known.sum(axis=0, dtype=np.float32)  # type: ignore[no-any-return]
