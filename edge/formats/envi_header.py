"""ENVI headers, as Cubert's software and others really write them."""

import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import numpy as np
from spectral.io import envi

from edge.arrays import Floats
from edge.errors import InputError

MAX_HEADER_BYTES = 256 * 2**10
"""A header of a thousand bands is 10 kB."""

MAX_BANDS = 4096
MAX_CUBE_BYTES = 4 * 2**30
"""The camera's pan-sharpened cube is 278 MB."""

CUBERT_SCALE = 10_000.0
EXPOSURE_KEY = "integration time"

_MICROMETRES_BELOW = 30.0
"""Cubert's headers say µm over lists of nanometres, so only the magnitude is believed."""

_AXES = {"bsq": (0, 1, 2), "bil": (1, 0, 2), "bip": (1, 2, 0)}
_KEY_WITHOUT_LETTERS = re.compile(r"(?!;)[^a-z=]*=")
_SHOT_TIME = re.compile(r"date:\s*(\d+)/(\d+)/(\d{4})\W+time:\s*(\d+):(\d+):(\d+)(?:[.,](\d+))?(?: *([ap])m?\b)?")

Fields = Mapping[str, str | list[str]]


@dataclass(frozen=True, slots=True)
class Header:
    shape: tuple[int, int, int]
    """(bands, lines, samples)"""
    dtype: np.dtype[np.generic]
    interleave: str
    offset: int
    wavelengths_nm: Floats
    """(bands,), read-only. 0 marks a band that is no wavelength, such as Cubert's pan band."""
    bad_bands: tuple[int, ...]
    reflectance_scale: float | None
    exposure_ms: float | None
    local_time: datetime | None
    """When Cubert's software says the shot was taken. It gives no zone."""

    @property
    def data_bytes(self) -> int:
        return self.shape[0] * self.shape[1] * self.shape[2] * self.dtype.itemsize

    @property
    def stored_axes(self) -> tuple[int, int, int]:
        """Which of (bands, lines, samples) each axis of the file is."""
        return _AXES[self.interleave]


def read_header(path: Path) -> Header:
    with path.open("rb", buffering=0) as file:
        content = file.read(MAX_HEADER_BYTES + 1)
    try:
        return _parse(content)
    except ValueError as error:
        raise InputError(path, str(error), "export the cube again as ENVI, or mend its header") from error


@lru_cache(maxsize=16)  # Every frame of a flight has the same header.
def _parse(content: bytes) -> Header:
    fields = _fields(content)
    bands, lines, samples = (_whole(fields, key, least=1) for key in ("bands", "lines", "samples"))
    interleave = _word(fields.get("interleave", ""))
    if interleave not in _AXES:
        raise ValueError(f"its interleave is {interleave[:20]!r}, not bsq, bil or bip")
    if any(_numbers(fields, key).any() for key in ("major frame offsets", "minor frame offsets", "file compression")):
        raise ValueError("its data is compressed or has frame offsets")
    header = Header(
        shape=(bands, lines, samples),
        dtype=_dtype(fields),
        interleave=interleave,
        offset=_whole(fields, "header offset", default=0),
        wavelengths_nm=_wavelengths_nm(fields, bands),
        bad_bands=tuple(np.flatnonzero(_numbers(fields, "bbl")[:bands] == 0).tolist()),
        reflectance_scale=_positive(fields, "reflectance scale factor")
        or (CUBERT_SCALE if "[%*100]" in str(fields.get("z plot titles")) else None),
        exposure_ms=_positive(fields, EXPOSURE_KEY),
        local_time=_local_time(str(fields.get("description"))),
    )
    if bands > MAX_BANDS or header.data_bytes > MAX_CUBE_BYTES:
        raise ValueError(
            f"it describes more than the {MAX_BANDS} bands or {MAX_CUBE_BYTES >> 30} GB that a cube may be"
        )
    return header


def _fields(content: bytes) -> Fields:
    if len(content) > MAX_HEADER_BYTES:
        raise ValueError(f"it is longer than the {MAX_HEADER_BYTES >> 10} kB that a header may be")
    # All that matters is ASCII. Spectral Python reads only files, in the machine's encoding, and warns of capitals.
    text = content.decode("ascii", "ignore").lower().strip()
    if not text.startswith("envi"):
        raise ValueError('it is not an ENVI header, whose first line is "ENVI"')
    lines = filter(None, map(str.strip, text.splitlines()[1:]))
    named = (f"x{line}" if _KEY_WITHOUT_LETTERS.match(line) else line for line in lines)  # It warns of those too.
    reader, writer = os.pipe()  # Not a temporary file: alerts must go on when the disk is full.
    with ThreadPoolExecutor(1) as thread:
        parsed = thread.submit(envi.read_envi_header, reader)
        with os.fdopen(writer, "w") as pipe:
            pipe.write("\n".join(["ENVI", *named]))
    try:
        return dict(parsed.result())
    except envi.EnviException as error:
        raise ValueError("a { in it is never closed") from error


def _word(value: object) -> str:
    """A value without the comment that may follow it."""
    return str(value).partition(";")[0].strip()


def _whole(fields: Fields, key: str, *, least: int = 0, default: int | None = None) -> int:
    if key not in fields and default is None:
        raise ValueError(f'it has no "{key}"')
    text = _word(fields.get(key, default))
    if not text.isdigit() or len(text) > 18 or int(text) < least:
        raise ValueError(f'its "{key}" is {text[:20]!r}, not a whole number from {least} up')
    return int(text)


def _numbers(fields: Fields, key: str) -> Floats:
    listed = fields.get(key, [])
    try:
        return np.array([float(text) for text in ([listed] if isinstance(listed, str) else listed) if text])
    except ValueError as error:
        raise ValueError(f'its "{key}" holds something other than numbers') from error


def _positive(fields: Fields, key: str) -> float | None:
    """The number that a value starts with: some writers add a unit."""
    found = re.match(r"\d{1,12}([.,]\d+)?(e[-+]?\d\d?)?", str(fields.get(key)))
    number = float(found[0].replace(",", ".")) if found else 0
    if number and not 1e-9 < number < 1e12:
        raise ValueError(f'its "{key}", {number:g}, is out of range')
    return number or None


def _dtype(fields: Fields) -> np.dtype[np.generic]:
    code = str(_whole(fields, "data type"))
    if code not in envi.envi_to_dtype or np.dtype(envi.envi_to_dtype[code]).kind == "c":
        raise ValueError(f"its data type, {code}, is not one of ENVI's real numbers")
    order = _whole(fields, "byte order", default=0)
    if order > 1:
        raise ValueError(f"its byte order is {order}, not 0 or 1")
    dtype: np.dtype[np.generic] = np.dtype(envi.envi_to_dtype[code])
    return dtype.newbyteorder(">" if order else "<")


def _wavelengths_nm(fields: Fields, bands: int) -> Floats:
    listed = _numbers(fields, "wavelength")
    if "wavelength" not in fields:
        listed = np.zeros(min(bands, MAX_BANDS))
    elif len(listed) != bands:
        hint = " (decimal commas would do that)" if bands < len(listed) <= 2 * bands else ""
        raise ValueError(f"it lists {len(listed)} wavelengths for {bands} bands{hint}")
    if not np.all((listed >= 0) & (listed < 1e6)):
        raise ValueError("one of its wavelengths is negative or beyond all light")
    wavelengths_nm = np.round(listed * 1000, 6) if listed.max() < _MICROMETRES_BELOW else listed
    wavelengths_nm.flags.writeable = False
    return wavelengths_nm


def _local_time(description: str) -> datetime | None:
    """From "Date: 08/15/2017, Time: 5:57:02.65 P": month first, with or without the half of the day."""
    found = _SHOT_TIME.search(description)
    if not found:
        return None
    try:
        month, day, year, hour, minute, second = map(int, found.groups()[:6])
        if found[8]:
            hour = hour % 12 + 12 * (found[8] == "p")
        microsecond = int((found[7] or "").ljust(6, "0")[:6])
        return datetime(year, month, day, hour, minute, second, microsecond)  # noqa: DTZ001
    except (ValueError, OverflowError):
        return None  # The cube is still good; whoever needs its time says that it has none.
