"""A patch model, set up for one camera's bands."""

from collections.abc import Callable, Iterator

import numpy as np

from edge.arrays import Array, Floats, Ints, Mask
from edge.compiled import compiled
from edge.errors import InputError
from edge.formats.model import CODE, PROBABILITIES, Model
from edge.formats.patches import Patches
from edge.pipeline.bands import match_bands
from edge.pipeline.patches.hamming import pack
from edge.pipeline.scoring.guard import out_of_range

PIXEL_SIZE_FACTOR = 1.3
"""Slope and barometer change the pixel's size by less; beyond it, the textures are not those that were learnt."""

LEAST_FILLED = 0.25
"""The share of a patch that must hold data: what is left of one centred on a frame's corner."""

WINDOWS_ACROSS = 4
"""A class map steps this many times across a patch. Closer windows share nearly all their pixels."""

_BATCH_VALUES = 2**18
"""Patches go through the graph a megabyte at a time, which stays in the cache and bounds memory."""


class PatchScorer:
    """Takes (n, lines, samples, bands) reflectance at `wavelengths_nm`, with NaN or 0 for blank.

    Patches of another size than the model's are cropped about their centre, or padded with blank.
    """

    def __init__(self, model: Model, wavelengths_nm: Floats, source: object = "cube") -> None:
        if model.card.patch is None:
            raise InputError(model.source, "it is a model of spectra, not of patches", "train one on a patches .npz")
        self.model = model
        self.size = (model.card.patch.lines, model.card.patch.samples)
        self.bands = match_bands(model.card.wavelengths_nm, np.asarray(wavelengths_nm), source)
        self._pixel_m = model.card.patch.pixel_m
        self._batch = max(1, _BATCH_VALUES // (self.size[0] * self.size[1] * len(self.bands)))

    def check_pixel_size(self, pixel_m: float | None) -> None:
        """Refuse pixels of another ground size than the model's, where both are known."""
        if pixel_m and self._pixel_m and max(pixel_m / self._pixel_m, self._pixel_m / pixel_m) > PIXEL_SIZE_FACTOR:
            cause = f"it learnt from pixels of {self._pixel_m:.3g} m, and these are {pixel_m:.3g} m"
            raise InputError(self.model.source, cause, "use a model trained on patches taken from this height")

    def check(self, patches: Patches) -> None:
        """Refuse a file whose patches could only ever be unsure, or are at another scale."""
        self.check_pixel_size(patches.pixel_m)
        lines, samples = patches.reflectance.shape[1:3]
        if min(lines, self.size[0]) * min(samples, self.size[1]) <= LEAST_FILLED * self.size[0] * self.size[1]:
            cause = f"its patches are {lines}×{samples} pixels, and the model's {self.size[0]}×{self.size[1]}"
            raise InputError(patches.source, cause, "cut them at the model's size")

    def probabilities(self, patches: Floats) -> Floats:
        """(n, classes). For a hash model, the votes of the five nearest among the examples that it carries."""
        return self._run(patches, PROBABILITIES, len(self.model.card.classes))

    def judge(self, patches: Floats) -> tuple[Floats, Mask]:
        """(n, classes) probabilities, and (n,) True for a patch that is mostly blank or far outside the training."""
        return self.probabilities(patches), out_of_range(self.model.card, self.spectra(patches))

    def codes(self, patches: Floats) -> Array:
        """(n, words) uint64, for `nearest`."""
        if self.model.card.code_bits is None:
            raise InputError(self.model.source, "it makes no codes", "train one with --model hash")
        return pack(self._run(patches, CODE, self.model.card.code_bits))

    def spectra(self, patches: Floats) -> Floats:
        """(n, the model's bands) the mean of each patch's pixels; NaN for one that is mostly blank."""
        means = [mean_spectra(batch, LEAST_FILLED) for batch in self.batches(patches)]
        return np.concatenate([np.empty((0, len(self.bands)), np.float32), *means])

    def class_map(self, reflectance: Floats, progress: Callable[[int, int], None] | None = None) -> Floats:
        """(lines, samples, classes) from (lines, samples, bands): each pixel takes the nearest window's probabilities.

        NaN where the pixel is blank or its window is unsure.
        """
        height, width = self.size
        tops, line_window = _windows(reflectance.shape[0], height)
        lefts, sample_window = _windows(reflectance.shape[1], width)
        windows = np.empty((len(tops), len(lefts), len(self.model.card.classes)), np.float32)
        for row, top in enumerate(tops):
            strip = np.stack([reflectance[top : top + height, left : left + width] for left in lefts])
            windows[row], unsure = self.judge(strip)
            windows[row, unsure] = np.nan
            if progress:
                progress(row + 1, len(tops))
        filled = np.array([line[:, self.bands].sum(axis=1) > 0 for line in reflectance])
        return np.where(filled[..., None], windows[np.ix_(line_window, sample_window)], np.nan)

    def _run(self, patches: Floats, output: str, width: int) -> Floats:
        answers = [self.model.run(batch, output) for batch in self.batches(patches)]
        return np.concatenate([np.empty((0, width), np.float32), *answers])

    def batches(self, patches: Floats) -> Iterator[Floats]:
        """The patches, a few at a time, at the model's size and bands."""
        source, target = zip(*map(_centred, patches.shape[1:3], self.size), strict=True)
        for start in range(0, len(patches), self._batch):
            part = patches[start : start + self._batch, *source]
            batch = np.zeros((len(part), *self.size, len(self.bands)), np.float32)
            batch[:, *target] = part.take(self.bands, axis=3)
            yield batch


@compiled
def mean_spectra(patches: Floats, least_filled: float) -> Floats:
    """(n, bands) means over the pixels that are not blank; NaN where those are no more than the share given."""
    count, lines, samples, bands = patches.shape
    means = np.zeros((count, bands), np.float32)
    for patch in range(count):
        filled = 0
        for line in range(lines):
            for sample in range(samples):
                total = np.float32(0)
                for band in range(bands):
                    total += patches[patch, line, sample, band]
                if total > 0:  # NaN compares false.
                    filled += 1
                    for band in range(bands):
                        means[patch, band] += patches[patch, line, sample, band]
        means[patch] /= filled if filled > least_filled * lines * samples else np.nan
    return means


def _centred(have: int, want: int) -> tuple[slice, slice]:
    """Along one axis: the part to take, and where it goes."""
    shared = min(have, want)
    take, put = (have - shared) // 2, (want - shared) // 2
    return slice(take, take + shared), slice(put, put + shared)


def _windows(length: int, size: int) -> tuple[Ints, Ints]:
    """Along one axis: where windows start, from edge to edge, and (length,) the window nearest to each pixel."""
    last = max(0, length - size)
    starts = np.unique([*range(0, last, max(1, size // WINDOWS_ACROSS)), last])
    centres = starts + (size - 1) / 2
    return starts, np.searchsorted((centres[1:] + centres[:-1]) / 2, np.arange(length))
