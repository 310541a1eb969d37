"""Labelled points and regions of cubes."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from edge.errors import InputError
from edge.formats.cubert import find_shots, shot_name
from edge.formats.envi import read_cube
from edge.formats.patches import MAX_VALUES
from edge.formats.tables import Table
from edge.pipeline.calibration import Calibration
from edge.records.frame import Cube
from trainer.extract.cuttings import Cutting, Cuttings, required_labels, whole_numbers
from trainer.tables.columns import find_column, required_column
from trainer.tables.groups import GROUP_NAMES, read_groups

Box = tuple[int, int, int, int]
"""The first line and sample, and how many of each."""

CUBE_NAMES = ("cube", "frame", "file", "image")


def cut_cubes(source: Path, listing: Table, calibration: Calibration, size: int | None) -> Cuttings:
    """`source` is a cube or a folder of them. With `size`, a point becomes the square around it."""
    labels, boxes, paths = required_labels(listing), _boxes(listing, size), _cube_paths(source, listing)
    group = find_column(listing, [name for name in GROUP_NAMES if name != "sample"])  # Here, that is a coordinate.
    groups = None if group is None else read_groups(listing, group, np.array(labels, object)).names
    if groups is None and any(lines * samples > 1 for *_, lines, samples in boxes):
        groups = np.array([f"{path.stem}:{box[0]}:{box[1]}" for path, box in zip(paths, boxes, strict=True)], object)

    open_cube = lru_cache(maxsize=8)(lambda path: read_cube(path, mapped=True))
    wavelengths_nm = open_cube(paths[0]).wavelengths_nm
    real = wavelengths_nm > 0  # Cubert's pan band has a wavelength of 0.
    if not real.any():
        raise InputError(paths[0], "it lists no wavelengths", "add a wavelength list to its header")
    if sum(lines * samples for *_, lines, samples in boxes) * real.sum() > MAX_VALUES:
        raise InputError(listing.source, f"its regions hold more than {MAX_VALUES:,} values", "make them smaller")
    pieces = []
    for row, (path, box) in enumerate(zip(paths, boxes, strict=True)):
        cube, (top, left, lines, samples) = open_cube(path), box
        if not np.array_equal(cube.wavelengths_nm, wavelengths_nm):
            raise InputError(path, f"its bands differ from those of {paths[0].name}", "extract one camera at a time")
        where = f"line {listing.lines[row]}"
        if not _inside(box, cube):
            cause = "{} reaches outside {}, which has {} lines and {} samples".format(
                where, path.name, *cube.values.shape[1:]
            )
            raise InputError(listing.source, cause, "count from 0, and leave room for the whole region or patch")
        window = calibration.window(cube, slice(top, top + lines), slice(left, left + samples))[..., real]
        if np.isnan(window).all():
            raise InputError(listing.source, f"{where} marks only saturated or dead pixels", "move or remove it")
        pieces.append(Cutting(window, labels[row], None if groups is None else groups[row]))
    advice = ("With no tree column, one tree's spectra may be split in validation.",) if group is None else ()
    return Cuttings(pieces, wavelengths_nm[real], notes=advice)


def _inside(box: Box, cube: Cube) -> bool:
    top, left, lines, samples = box
    return min(top, left) >= 0 and top + lines <= cube.values.shape[1] and left + samples <= cube.values.shape[2]


def _boxes(listing: Table, size: int | None) -> list[Box]:
    def column(name: str, other: str) -> int:
        return required_column(listing, (name, other), name)

    tops, lefts = (whole_numbers(listing, column(*names), 0) for names in (("line", "y"), ("sample", "x")))
    if find_column(listing, ("lines", "height", "samples", "width")) is None:
        side = size or 1
        return [(top - side // 2, left - side // 2, side, side) for top, left in zip(tops, lefts, strict=True)]
    extents = (
        whole_numbers(listing, column(*names), size or 1) for names in (("lines", "height"), ("samples", "width"))
    )
    return list(zip(tops, lefts, *extents, strict=True))


def _cube_paths(source: Path, listing: Table) -> list[Path]:
    column = find_column(listing, CUBE_NAMES)
    if column is None and not source.is_dir():
        return [source] * len(listing)
    if source.is_dir():
        folder = source / "frames" if (source / "frames").is_dir() else source
        known = {shot.name.lower(): shot.header for shot in find_shots(folder)}
    else:
        known = {shot_name(source.name).lower(): source}
    column = listing.column(CUBE_NAMES[0]) if column is None else column
    names = [shot_name(text).lower() for text in listing.texts(column)]
    for row, name in enumerate(names):
        if name not in known:
            raise listing.error(row, column, f"is no cube of {source}", "correct the name, or give the cubes' folder")
    return [known[name] for name in names]
