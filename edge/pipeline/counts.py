"""Counts to reflectance, compiled. Every kernel that reads a cube does it through here.

`counts` is (bands, pixels). `dark` and `gain` are (bands or 1, period) and repeat along the pixels, so one form
serves references of a whole frame, references of one line, and a plain scale. A gain of NaN masks its pixel.
"""

import numpy as np

from edge.arrays import Array, Floats, Ints
from edge.compiled import compiled

MASKED = np.float32(np.nan)


Run = tuple[Array, Array, Floats]
"""One band's counts, dark and gain from some pixel on, good until the references repeat."""


@compiled
def band_run(counts: Array, dark: Array, gain: Floats, band: int, start: int) -> Run:
    """Slices that are indexed from 0 are what lets the compiler vectorise a loop over them."""
    row, phase = min(band, len(dark) - 1), start % dark.shape[1]
    return counts[band, start:], dark[row, phase:], gain[row, phase:]


@compiled
def _reflectance(count: float, dark: float, gain: float, saturation: np.float32) -> np.float32:
    """The count is masked, not the result: a masked product cannot fetch its gain until the count has come."""
    value = np.float32(count)
    return np.float32(((value if abs(value) < saturation else MASKED) - np.float32(dark)) * gain)


@compiled
def reflectance_at(run: Run, i: int, saturation: np.float32) -> np.float32:
    return _reflectance(run[0][i], run[1][i], run[2][i], saturation)


@compiled
def add_band(
    counts: Array, dark: Array, gain: Floats, saturation: float, band: int, start: int, weight: float, total: Floats
) -> None:
    """Add `weight` times one band's reflectance, from pixel `start` on, to `total` (n,)."""
    factor, limit = np.float32(weight), np.float32(saturation)
    done = 0
    while done < total.size:
        run, sums = band_run(counts, dark, gain, band, start + done), total[done:]
        length = min(sums.size, run[1].size)
        for i in range(length):
            sums[i] += factor * reflectance_at(run, i, limit)
        done += length


@compiled
def mean_planes(counts: Array, dark: Array, gain: Floats, saturation: float, bands: Ints, sizes: Ints) -> Floats:
    """(groups, pixels) mean reflectance over consecutive groups of `bands`, of the given sizes."""
    planes = np.zeros((sizes.size, counts.shape[1]), np.float32)
    first = 0
    for group, size in enumerate(sizes):
        for band in bands[first : first + size]:
            add_band(counts, dark, gain, saturation, band, 0, 1 / size, planes[group])
        first += size
    return planes


@compiled
def spectra(counts: Array, dark: Array, gain: Floats, saturation: float, bands: Ints, pixels: Ints) -> Floats:
    """(pixels, bands) reflectance."""
    found = np.empty((pixels.size, bands.size), np.float32)
    places, phases = pixels.astype(np.uint64), (pixels % dark.shape[1]).astype(np.uint64)
    for column, band in enumerate(bands):
        values, darks, gains = band_run(counts, dark, gain, band, 0)
        for i in range(pixels.size):
            phase = phases[i]
            found[i, column] = _reflectance(values[places[i]], darks[phase], gains[phase], np.float32(saturation))
    return found
