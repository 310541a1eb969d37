"""Patches: an .npz with `patches` (n, lines, samples, bands), `labels` and `wavelengths_nm`.

It may also hold `groups`, `pixel_m` and `reflectance_scale`. On disk a blank pixel has 0 or one negative number in
every band, or is saturated in any: at 65535, or the largest of its integer type. In memory it is NaN.
"""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from edge.arrays import Array, Floats, Ints
from edge.errors import InputError
from edge.formats.cells import plain
from edge.formats.files import write_atomically
from edge.formats.npz import Archive, open_archive
from edge.formats.tables import NO_LABEL

MAX_VALUES = 2**29
"""2 GB as float32: 10,000 patches of 20×20×125, or 1,000 of 50×50×200."""

MAX_PATCHES, MAX_SIDE, MAX_BANDS = 200_000, 256, 2048

SCALES = {1.0: (0, 2), 100.0: (2, 200), 10_000.0: (300, 20_000)}
"""The value that stands for a reflectance of 1, by where the bright values lie. 8-bit counts fall in the gap."""

_SAMPLED_VALUES = 1_000_000
_LARGEST = np.float64(2**32)


@dataclass(frozen=True, slots=True)
class Patches:
    reflectance: Floats
    """(n, lines, samples, bands) float32 fractions; NaN in every band of a blank pixel."""
    wavelengths_nm: Floats
    """(bands,) ascending."""
    labels: Array | None = None
    """(n,) text."""
    groups: Array | None = None
    """(n,) text: the tree, leaf or plot that each was cut from."""
    pixel_m: float | None = None
    """The ground size of a pixel, where known."""
    source: str = "patches"

    def __len__(self) -> int:
        return len(self.reflectance)

    def take(self, rows: Ints | Sequence[int]) -> Self:
        labels, groups = (None if names is None else names[rows] for names in (self.labels, self.groups))
        return replace(self, reflectance=self.reflectance[rows], labels=labels, groups=groups)


def read_patches(path: Path, *, labelled: bool = True) -> Patches:
    """Without `labelled`, labels and groups are neither needed nor read."""
    with open_archive(path, MAX_VALUES) as archive:
        _check_shape(archive.shape("patches"), path)
        count, *_, bands = archive.shape("patches")
        wavelengths_nm = _wavelengths_nm(archive, bands)
        labels = _names(archive, "labels", count) if labelled else None
        groups = _group_names(archive, count) if labelled and "groups" in archive else None
        pixel_m, scale = _positive(archive, "pixel_m"), _positive(archive, "reflectance_scale")
        reflectance = _reflectance(archive.numbers("patches"), scale, path)
    if np.any(np.diff(wavelengths_nm) < 0):
        order = np.argsort(wavelengths_nm)
        reflectance, wavelengths_nm = reflectance.take(order, axis=3), wavelengths_nm[order]
    return Patches(reflectance, wavelengths_nm, labels, groups, pixel_m, str(path))


def write_patches(path: Path, patches: Patches) -> None:
    write_atomically(path, patches_bytes(patches))


def patches_bytes(patches: Patches) -> bytes:
    """A band that is NaN throughout is written as 0. Any other NaN blanks its whole pixel."""
    masked = np.isnan(patches.reflectance)
    blank = masked[..., ~masked.all(axis=(0, 1, 2))].any(axis=3, keepdims=True)
    arrays: dict[str, object] = {
        "patches": np.where(masked | blank, 0, patches.reflectance).astype(np.float32, copy=False),
        "wavelengths_nm": patches.wavelengths_nm,
        "reflectance_scale": 1.0,
        "labels": None if patches.labels is None else np.asarray(patches.labels, str),
        "groups": None if patches.groups is None else np.asarray(patches.groups, str),
        "pixel_m": patches.pixel_m,
    }
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **{name: np.asarray(a) for name, a in arrays.items() if a is not None})
    return content.getvalue()


def describe_patches(path: Path) -> dict[str, object]:
    """For `grovewatch info`."""
    with open_archive(path, MAX_VALUES) as archive:
        patches = read_patches(path, labelled="labels" in archive)
    names, counts = np.unique([] if patches.labels is None else patches.labels, return_counts=True)
    return dict(zip(("patches", "lines", "samples", "bands"), patches.reflectance.shape, strict=True)) | {
        "first_nm": float(patches.wavelengths_nm[0]),
        "last_nm": float(patches.wavelengths_nm[-1]),
        "pixel_m": patches.pixel_m,
        "labels": dict(zip(names.tolist(), counts.tolist(), strict=True)),
    }


def _check_shape(shape: tuple[int, ...], source: Path) -> None:
    if len(shape) != 4 or 0 in shape:
        raise InputError(source, f"its patches have the shape {shape}", "save them as (n, lines, samples, bands)")
    if shape[0] > MAX_PATCHES:
        raise InputError(source, f"its {shape[0]:,} patches pass the limit of {MAX_PATCHES:,}", "split the file")
    if max(shape[1:3]) > MAX_SIDE or shape[3] > MAX_BANDS:
        cause = f"its patches, {shape}, pass the limit of {MAX_SIDE} pixels a side and {MAX_BANDS} bands"
        raise InputError(source, cause, "cut them smaller, with bands on the last axis")


def _wavelengths_nm(archive: Archive, bands: int) -> Floats:
    if (count := math.prod(archive.shape("wavelengths_nm"))) != bands:
        cause = f"it lists {count} wavelengths for {bands} bands"
        raise InputError(archive.path, cause, "give one for each, with bands on the patches' last axis")
    listed = archive.numbers("wavelengths_nm").astype(np.float64).ravel()
    nm = np.round(listed * 1000, 6) if listed.max() < 20 else listed  # Micrometres are told by magnitude.
    if not np.all((nm >= 200) & (nm < 20_000)) or np.unique(nm).size < bands:
        cause = "its wavelengths_nm are not distinct wavelengths in nanometres"
        raise InputError(archive.path, cause, "give each band's centre, not its number")
    return nm


def _names(archive: Archive, name: str, count: int) -> Array:
    if archive.shape(name) not in {(count,), (count, 1)}:
        cause = f"it has {count} patches, and {name} of the shape {archive.shape(name)}"
        raise InputError(archive.path, cause, "give one for each patch")
    values = archive.read(name).ravel()
    if values.dtype.kind == "S":
        values = np.strings.decode(values, "utf-8", "replace")
    elif values.dtype.kind == "f":  # MATLAB and spreadsheets make class 1 into 1.0.
        values = np.where(np.isfinite(values), np.char.mod("%.15g", values), "")
    texts = np.strings.strip(values.astype(str))
    if (empty := np.flatnonzero([plain(text) in NO_LABEL for text in texts.tolist()])).size:
        raise InputError(archive.path, f"{name}[{empty[0]}] is empty", "fill it in, or remove that patch")
    return np.asarray(texts)


def _group_names(archive: Archive, count: int) -> Array:
    """Each as it is first spelt: T1 and t1 are one tree, and must not land on two sides of a split."""
    spellings: dict[str, str] = {}
    return np.array([spellings.setdefault(plain(name), name) for name in _names(archive, "groups", count).tolist()])


def _positive(archive: Archive, name: str) -> float | None:
    if name not in archive:
        return None
    if math.prod(archive.shape(name)) != 1 or not 1 / _LARGEST < (value := archive.numbers(name).item()) < _LARGEST:
        raise InputError(archive.path, f"its {name} is not one positive number", "correct it, or leave it out")
    return float(value)


def _reflectance(values: Array, scale: float | None, source: Path) -> Floats:
    low, high = values.min(axis=3), values.max(axis=3)
    if (faulty := np.argwhere(~((low > -_LARGEST) & (high < _LARGEST)))).size:
        cause = "patches[{}] holds NaN, infinity or a vast value at line {}, sample {}".format(*faulty[0])
        raise InputError(source, cause, "set a blank pixel to 0 in every band")
    # 65535 stays when a camera's integers are made floating-point.
    full = (np.iinfo(values.dtype).max, 65535) if values.dtype.kind in "iu" else (65535,)
    blank = ((low == high) & (high <= 0)) | np.isin(high, full)
    if blank.all():
        raise InputError(source, "every pixel in it is blank", "check how the patches were cut")
    scale = scale or _scale(high[~blank], source)
    reflectance = np.ascontiguousarray(values, np.float32)
    reflectance /= scale
    reflectance[blank] = np.nan
    return reflectance


def _scale(brightest: Array, source: Path) -> float:
    """From (pixels,) each pixel's brightest band."""
    bright = float(np.quantile(brightest[:: 1 + brightest.size // _SAMPLED_VALUES].astype(np.float64), 0.9))
    for scale, (above, up_to) in SCALES.items():
        if above < bright <= up_to:
            return scale
    cause = f"its bright values are near {bright:.4g}: neither a fraction, a percentage nor reflectance × 10000"
    raise InputError(source, cause, "add reflectance_scale, the value that stands for a reflectance of 1")
