"""Patches of leaf whose classes differ in texture alone: the same yellowed area, laid out differently."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter

from edge.arrays import Floats
from edge.formats.patches import Patches
from sim.spectra import WAVELENGTHS_NM, foliage

PATTERNS_PX = {"healthy": (4.0, 4.0), "speckled": (0.4, 0.4), "streaked": (0.4, 5.0), "mottled": (1.3, 1.3)}
"""How far each pattern's yellowing is correlated, across and along. A healthy leaf ages in broad, even areas."""

BANDS = 125
PATCHES_A_LEAF = 4
NOISE = 0.004
"""Of a pixel's reflectance in one band."""


def texture_patches(
    per_class: int = 60,
    classes: Sequence[str] = ("healthy", "speckled", "streaked"),
    size: tuple[int, int] = (20, 20),
    pixel_m: float | None = 0.002,
    seed: int = 0,
) -> Patches:
    """Colour, light and the yellowed share are drawn alike for every class, so no mean spectrum tells them apart."""
    random = np.random.default_rng(seed)
    patches, labels, leaves = [], [], []
    for name in classes:
        for number in range(per_class):
            if number % PATCHES_A_LEAF == 0:
                green, yellow = foliage(random.uniform(0.7, 1.4))[:BANDS], foliage(random.uniform(0.15, 0.3))[:BANDS]
                light = random.uniform(0.75, 1.25)
            pattern = _field(random, size, random.permutation(PATTERNS_PX[name]))
            yellowed = pattern > np.quantile(pattern, random.uniform(0.6, 0.8))
            shade = light * (1 + 0.08 * _field(random, size, np.array([2.0, 2.0])))
            leaf = np.where(yellowed[..., None], yellow, green) * shade[..., None]
            patches.append((leaf + random.normal(0, NOISE, leaf.shape)).astype(np.float32))
            labels.append(name)
            leaves.append(f"{name} {number // PATCHES_A_LEAF + 1}")
    return Patches(np.stack(patches), WAVELENGTHS_NM[:BANDS], np.array(labels), np.array(leaves), pixel_m, "simulated")


def _field(random: np.random.Generator, size: tuple[int, int], correlation_px: Floats) -> Floats:
    """(lines, samples) smooth noise with a mean of 0 and a spread of 1."""
    field = gaussian_filter(random.normal(size=size), correlation_px, mode="wrap")
    return np.asarray((field - field.mean()) / (field.std() or 1))
