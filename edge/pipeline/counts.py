"""Counts to reflectance, compiled. Every kernel that reads a cube does it through here.

`counts` is (bands, pixels). `dark` and `gain` are (bands or 1, period) and repeat along the pixels, so one form
serves references of a whole frame, references of one line, and a plain scale. A gain of NaN masks its pixel.
"""

import numpy as np

from edge.arrays import Array, Floats, Ints
from edge.compiled import compiled

MASKED = np.float32(np.nan)


@compiled
def _reflectance(count: float, dark: float, gain: float, saturation: float) -> np.float32:
    value = np.float32(count)
    return np.float32((value - dark) * gain) if abs(value) < saturation else MASKED


@compiled
def add_band(
    counts: Array, dark: Floats, gain: Floats, saturation: float, band: int, start: int, weight: float, total: Floats
) -> None:
    """Add `weight` times one band's reflectance, from pixel `start` on, to `total` (n,)."""
    row, period = min(band, len(dark) - 1), dark.shape[1]
    factor, limit = np.float32(weight), np.float32(saturation)
    done = 0
    while done < total.size:
        phase = (start + done) % period
        length = min(total.size - done, period - phase)
        # Slices indexed from 0 are what lets the compiler vectorise the loop.
        run, darks, gains, sums = counts[band, start + done :], dark[row, phase:], gain[row, phase:], total[done:]
        for i in range(length):
            sums[i] += factor * _reflectance(run[i], darks[i], gains[i], limit)
        done += length


@compiled
def mean_planes(counts: Array, dark: Floats, gain: Floats, saturation: float, bands: Ints, sizes: Ints) -> Floats:
    """(groups, pixels) mean reflectance over consecutive groups of `bands`, of the given sizes."""
    planes = np.zeros((sizes.size, counts.shape[1]), np.float32)
    first = 0
    for group, size in enumerate(sizes):
        for band in bands[first : first + size]:
            add_band(counts, dark, gain, saturation, band, 0, 1 / size, planes[group])
        first += size
    return planes


@compiled
def spectra(counts: Array, dark: Floats, gain: Floats, saturation: float, bands: Ints, pixels: Ints) -> Floats:
    """(pixels, bands) reflectance."""
    found = np.empty((pixels.size, bands.size), np.float32)
    places, phases = pixels.astype(np.uint64), (pixels % dark.shape[1]).astype(np.uint64)
    for column, band in enumerate(bands):
        row = min(band, len(dark) - 1)
        run, darks, gains = counts[band], dark[row], gain[row]
        for i in range(pixels.size):
            found[i, column] = _reflectance(run[places[i]], darks[phases[i]], gains[phases[i]], np.float32(saturation))
    return found
