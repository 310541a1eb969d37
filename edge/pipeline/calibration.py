"""From a cube's values to reflectance: panel × (raw − dark) / (white − dark), or a plain scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from edge.arrays import Array, Floats, Ints
from edge.errors import InputError
from edge.pipeline import counts
from edge.pipeline.bands import TOLERANCE_NM
from edge.records.frame import Cube

FULL_SCALES = (255, 1023, 4095, 16380, 65520)
"""Where sensors of 8 to 16 bits clip. The last two allow for 12 bits shifted up into 14 or 16."""

EXPOSURE_TOLERANCE = 0.02
"""Reflectance is out by the same share as the exposure."""

MIN_USABLE_SHARE = 0.5
"""With less of the white reference usable than this, the references are swapped, capped or overexposed."""

RETAKE = "take the dark and white references with the same camera and settings as the cubes"

Operands = tuple[Array, Array, Floats, float]
"""(counts, dark, gain, saturation), as `edge.pipeline.counts` takes them."""


@dataclass(frozen=True, slots=True, eq=False)
class _References:
    white: Cube
    dark: Array
    gain: Floats
    """Both (bands, pixels), or (bands, samples) where the references are one line."""


@dataclass(frozen=True, slots=True, eq=False)
class Calibration:
    """Every result is float32, and NaN where a pixel is saturated or its white is no brighter than its dark."""

    references: _References | None
    scale: float | None
    saturation: float | None

    @classmethod
    def from_references(
        cls, dark: Cube, white: Cube, panel_reflectance: float, saturation: float | None = None
    ) -> Self:
        """Without `saturation`, the sensor is taken to clip at the first full scale that holds the white reference."""
        _check_fit(dark, white, one_line=True)
        if saturation is None:
            brightest = np.fmax.reduce(white.values, axis=None)
            saturation = next((full for full in FULL_SCALES if brightest <= full), None)
            saturation = saturation or (FULL_SCALES[-1] if brightest < 2**16 else np.inf)
        span = np.subtract(white.values, dark.values, dtype=np.float32)
        usable = (span > 0) & (white.values < saturation)
        if usable.mean() < MIN_USABLE_SHARE:
            cause = f"{1 - usable.mean():.0%} of this white reference is saturated or no brighter than the dark one"
            raise InputError(white.source, cause, "check that the two are not swapped, or take them again")
        gain = np.divide(np.float32(panel_reflectance), span, out=np.full_like(span, np.nan), where=usable)
        # Large frames are bound by the memory's speed, so whole counts stay at two bytes.
        compact = np.uint16 if dark.values.dtype == np.uint16 else np.float32
        offset = np.broadcast_to(dark.values, span.shape).astype(compact, order="C")
        shaped = Cube(np.broadcast_to(0, span.shape), white.wavelengths_nm, *_settings(white, dark), white.source)
        references = _References(shaped, offset.reshape(len(span), -1), gain.reshape(len(span), -1))
        return cls(references, None, float(saturation))

    @classmethod
    def of_reflectance(cls, scale: float | None = None) -> Self:
        """For cubes that are reflectance already. `scale` stands for 1; without it, each cube must give its own."""
        return cls(None, scale, None)

    def check(self, cube: Cube) -> None:
        """Raise InputError unless this calibration can turn the cube into reflectance."""
        if self.references is None:
            if not (self.scale or cube.reflectance_scale):
                remedy = "give dark and white references, or the reflectance scale if it is reflectance after all"
                raise InputError(cube.source, "it holds raw counts, and there are no references", remedy)
            return
        white = self.references.white
        _check_fit(cube, white, one_line=False)
        if cube.reflectance_scale and not white.reflectance_scale:
            raise InputError(cube.source, "it is reflectance already", "leave out the dark and white references")

    def operands(self, cube: Cube) -> Operands:
        """What a kernel needs to read this cube, checked, since kernels check no bounds."""
        self.check(cube)
        values = cube.values.reshape(len(cube.values), -1)
        if self.references is None:
            return values, *_plain_scale(self.scale or cube.reflectance_scale, values.dtype)
        return values, self.references.dark, self.references.gain, self.saturation or np.inf

    def reflectance(self, cube: Cube, bands: Sequence[int] | Ints | None = None) -> Floats:
        """(bands, lines, samples), touching only the bands asked for."""
        chosen = _indices(bands, len(cube.values))
        planes = counts.mean_planes(*self.operands(cube), chosen, np.ones_like(chosen))
        return planes.reshape(len(chosen), *cube.values.shape[1:])

    def mean_planes(self, cube: Cube, groups: Sequence[Ints]) -> Floats:
        """(groups, lines, samples) mean reflectance over each group of bands."""
        chosen, sizes = _indices(np.concatenate(groups), len(cube.values)), np.array([len(each) for each in groups])
        return counts.mean_planes(*self.operands(cube), chosen, sizes).reshape(len(groups), *cube.values.shape[1:])

    def spectra(self, cube: Cube, pixels: Ints, bands: Sequence[int] | Ints | None = None) -> Floats:
        """(pixels, bands) at flat pixel indices, such as `np.flatnonzero` gives."""
        operands = self.operands(cube)
        return counts.spectra(*operands, _indices(bands, len(cube.values)), _indices(pixels, operands[0].shape[1]))

    def window(self, cube: Cube, lines: slice, samples: slice) -> Floats:
        """(lines, samples, bands) of a part of the cube."""
        bands, height, width = cube.values.shape
        pixels = np.arange(height)[lines, None] * width + np.arange(width)[samples]
        return self.spectra(cube, pixels.ravel()).reshape(*pixels.shape, bands)


def _settings(white: Cube, dark: Cube) -> tuple[float | None, float | None]:
    return white.reflectance_scale, white.exposure_ms or dark.exposure_ms


def _check_fit(cube: Cube, white: Cube, *, one_line: bool) -> None:
    """The white reference may be one line, which then serves every line; with `one_line`, so may the cube."""
    (bands, lines, samples), shape = cube.values.shape, white.values.shape
    if (bands, samples) != (shape[0], shape[2]) or not (shape[1] in (1, lines) or (one_line and lines == 1)):
        cause = (
            f"it is {lines}×{samples} with {bands} bands, but {white.source} is {shape[1]}×{shape[2]} with {shape[0]}"
        )
        raise InputError(cube.source, cause, RETAKE)
    ours, theirs = cube.wavelengths_nm, white.wavelengths_nm
    if ours is not theirs and np.abs(ours - theirs).max() > TOLERANCE_NM and ours.any() and theirs.any():
        raise InputError(cube.source, f"its wavelengths are not those of {white.source}", RETAKE)
    if cube.exposure_ms and white.exposure_ms and abs(cube.exposure_ms / white.exposure_ms - 1) > EXPOSURE_TOLERANCE:
        cause = f"it was exposed for {cube.exposure_ms:g} ms, but {white.source} for {white.exposure_ms:g} ms"
        raise InputError(cube.source, cause, RETAKE)


@lru_cache(maxsize=4)
def _plain_scale(scale: float, dtype: np.dtype[np.integer]) -> tuple[Array, Floats, float]:
    """A dark of 0 and one gain, long enough to vectorise. An export that clips does so at its type's largest value."""
    period = (1, 1024)
    saturation = float(np.iinfo(dtype).max) if dtype.kind in "iu" else np.inf
    return np.zeros(period, np.uint16), np.full(period, 1 / scale, np.float32), saturation


def _indices(chosen: Sequence[int] | Ints | None, count: int) -> Ints:
    if chosen is None:
        return np.arange(count)
    indices = np.array(chosen, np.int64)
    if indices.view(np.uint64).max(initial=0) >= count:  # Seen as unsigned, a negative index is huge.
        raise IndexError(f"an index lies outside 0 to {count - 1}")
    return indices
