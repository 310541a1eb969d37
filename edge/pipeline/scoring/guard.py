"""Telling when a spectrum is unlike anything that a model was trained on.

Shape and brightness are judged apart: another day's light changes brightness severalfold and shape hardly at all.
"""

import numpy as np

from edge.arrays import Floats, Mask
from edge.formats.model import ModelCard, TrainingRange

OUTLIER_SHARE = 0.005
"""Left out at each end of the range, so that a few stray training rows do not widen it."""

BRIGHTNESS_FACTOR = 3.0
"""Cloud and shade stay within this; a wrong scale or exposure (10 times, 100 times) does not."""

SHAPE_MARGIN = 0.08
"""How far outside the range a shape may lie, as the root mean square over bands, in units of its own brightness."""

_DARKEST = 1e-6


def training_range(spectra: Floats) -> TrainingRange:
    """The range of (n, bands) reflectance at the model's wavelengths."""
    shapes, brightness = _shapes(spectra)
    ends = (OUTLIER_SHARE, 1 - OUTLIER_SHARE)
    low, high = np.quantile(shapes, ends, axis=0).tolist()
    darkest, brightest = np.quantile(brightness, ends).tolist()
    return TrainingRange(tuple(low), tuple(high), (darkest, brightest), tuple(np.median(spectra, axis=0).tolist()))


def out_of_range(card: ModelCard, spectra: Floats) -> Mask:
    """(n,) True where (n, bands) reflectance at the card's wavelengths lies far outside its range, or holds NaN."""
    seen = card.training_range
    if seen is None:
        return np.asarray(~np.isfinite(spectra).all(axis=1))
    shapes, brightness = _shapes(spectra)
    excess = shapes - np.clip(shapes, seen.shape_low, seen.shape_high)
    familiar = np.sqrt(np.mean(excess**2, axis=1)) <= SHAPE_MARGIN
    familiar &= brightness >= seen.brightness[0] / BRIGHTNESS_FACTOR
    familiar &= brightness <= seen.brightness[1] * BRIGHTNESS_FACTOR
    return np.asarray(~familiar)


def _shapes(spectra: Floats) -> tuple[Floats, Floats]:
    brightness = np.maximum(spectra.mean(axis=1, dtype=np.float64), _DARKEST)
    return spectra / brightness[:, None], brightness
