"""ENVI cubes: finding a header's data and the reverse, reading and writing."""

import os
from functools import lru_cache
from pathlib import Path

import numpy as np
from spectral.io import envi

from edge.arrays import Array
from edge.errors import InputError
from edge.formats.envi_header import EXPOSURE_KEY, Header, read_header
from edge.formats.files import write_atomically
from edge.records.frame import Cube

DATA_SUFFIXES = (".cue", "", ".raw", ".dat", ".img", ".bsq", ".bil", ".bip", ".cub", ".bin")
HIGHRES = "_highres"
"""Cubert's pan-sharpened X.cub is described by X_highres.hdr, while X.hdr describes X.cue."""

_BRIGHTEST_FRACTION = 2.0
"""A floating-point cube with a tenth of its values above this holds counts or percentages, not reflectance."""


def header_path(path: Path) -> Path | None:
    """The header of a cube that is named by either of its files, if it has one."""
    suffix = path.suffix.lower()
    if suffix == ".hdr":
        return path
    stems = [path.name, *([path.stem + HIGHRES] if suffix == ".cub" else []), path.stem]
    return _first_file(path, stems, (".hdr",))


def data_path(path: Path) -> Path | None:
    """The data file of a cube that is named by either of its files, if it has one."""
    if path.suffix.lower() != ".hdr":
        return path
    found = _first_file(path, [path.stem], DATA_SUFFIXES)
    if found is None and path.stem.lower().endswith(HIGHRES):
        return _first_file(path, [path.stem[: -len(HIGHRES)]], (".cub",))
    return found


def locate(path: Path) -> tuple[Header, Path | None]:
    """A cube's header, and its data file if it has one, checked to be of the size that the header says."""
    if path.suffix.lower() == ".cu3s":
        raise InputError(path, "only Cubert's own software reads .cu3s recordings", "export it as ENVI")
    if path.suffix.lower() in (".jpg", ".jpeg", ".png", ".tif", ".tiff"):  # A pan image shares its cube's name.
        raise InputError(path, "it is a picture, not an ENVI cube", "give the cube's .hdr or its data file")
    named = header_path(path)
    if named is None:
        path.stat()  # A mistyped name is reported as that.
        raise InputError(path, "there is no ENVI header beside it", f"put {path.stem}.hdr in the same folder")
    header, data = read_header(named), data_path(path)
    if data is not None:
        _check_size(data, data.stat().st_size, header)
    return header, data


def read_cube(path: Path, *, mapped: bool = False) -> Cube:
    """Read a cube from its header's name or its data's.

    `mapped` leaves the data on the disk until a band is touched. It is for one large cube, not for a flight: a map
    holds a file descriptor, and kills the process if its file is then cut short.
    """
    header, data = locate(path)
    if data is None:
        raise InputError(path, "there is no data file beside this header", "put the cube's data in the same folder")
    stored_shape = tuple(header.shape[axis] for axis in header.stored_axes)
    if mapped:
        stored: Array = np.memmap(data, header.dtype, "c", header.offset, stored_shape)
    else:
        stored = np.empty(stored_shape, header.dtype)
        with data.open("rb") as file:
            file.seek(header.offset)
            _check_size(data, header.offset + file.readinto(stored.data), header)
    bands_first = stored.transpose([header.stored_axes.index(axis) for axis in range(3)])
    values = np.ascontiguousarray(bands_first, header.dtype.newbyteorder("="))
    scale = header.reflectance_scale or (1.0 if _holds_fractions(values) else None)
    return Cube(values, header.wavelengths_nm, scale, header.exposure_ms, str(path))


def write_cube(path: Path, cube: Cube, *, durable: bool = False, band_names: tuple[str, ...] = ()) -> None:
    """Write X.hdr and its band-sequential data: X.cue, unless `path` names the data file.

    The header comes last, so a cube that has one is whole. `band_names` stand in for wavelengths, in a map of scores.
    """
    values = np.ascontiguousarray(cube.values, cube.values.dtype.newbyteorder("<"))
    bands, lines, samples = values.shape
    fields = {
        "samples": samples,
        "lines": lines,
        "bands": bands,
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": envi.dtype_to_envi[values.dtype.char],
        "interleave": "bsq",
        "byte order": 0,
        "reflectance scale factor": cube.reflectance_scale,
        EXPOSURE_KEY: cube.exposure_ms,
    }
    if band_names:
        fields["band names"] = "{" + ", ".join(band_names) + "}"
    else:
        fields |= {"wavelength units": "nm", "wavelength": _listed(tuple(cube.wavelengths_nm.tolist()))}
    text = "".join(f"{key} = {value}\n" for key, value in fields.items() if value is not None)
    data = path.with_suffix(".cue") if path.suffix.lower() == ".hdr" else path
    write_atomically(data, values.tobytes(), durable=durable)
    write_atomically(path.with_suffix(".hdr"), f"ENVI\n{text}".encode(), durable=durable)


@lru_cache(maxsize=1)
def _listed(wavelengths_nm: tuple[float, ...]) -> str:
    return "{" + ", ".join(f"{nm:.10g}" for nm in wavelengths_nm) + "}"


def _first_file(beside: Path, stems: list[str], suffixes: tuple[str, ...]) -> Path | None:
    names = (stem + case(suffix) for case in (str.lower, str.upper) for stem in stems for suffix in suffixes)
    return next(filter(os.path.isfile, map(beside.parent.joinpath, names)), None)


def _check_size(data: Path, size: int, header: Header) -> None:
    """Data a whole line or band too long is as wrong as data too short: it would be read askew, without a sign."""
    expected = header.offset + header.data_bytes
    if size < expected:
        cause = f"it is truncated: {size:,} bytes, where its header describes {expected:,}"
        raise InputError(data, cause, "copy or export it again")
    if size - expected >= header.data_bytes // max(header.shape):
        cause = f"it holds {size:,} bytes, where its header describes only {expected:,}"
        raise InputError(data, cause, "check that the header is this cube's own")


def _holds_fractions(values: Array) -> bool:
    if values.dtype.kind != "f":
        return False
    sample = values.reshape(-1)[:: values.size // 2000 | 1]
    return bool(np.count_nonzero(sample > _BRIGHTEST_FRACTION) <= 0.1 * np.count_nonzero(sample > 0))
