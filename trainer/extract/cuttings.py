"""Labelled pieces of imagery, and writing them as a table of spectra or as patches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.formats.patches import Patches, write_patches
from edge.formats.tables import Table, write_csv
from trainer.tables.labelled import label_column, read_labels


@dataclass(frozen=True)
class Cutting:
    reflectance: Floats
    """(lines, samples, bands); NaN where masked."""
    label: str
    group: str | None


@dataclass(frozen=True)
class Cuttings:
    pieces: Sequence[Cutting]
    wavelengths_nm: Floats
    pixel_m: float | None = None
    notes: tuple[str, ...] = ()


def required_labels(listing: Table) -> list[str]:
    if not len(listing):
        raise InputError(listing.source, "it has a header and no rows", "add a row for each labelled place")
    column = label_column(listing)
    labels = read_labels(listing, column)
    for row in np.flatnonzero(labels == ""):
        raise listing.error(int(row), column, "is no label", "label the row, or remove it")
    return list(labels)


def whole_numbers(listing: Table, column: int, least: int) -> list[int]:
    values = listing.numbers([column])[:, 0]
    for row in np.flatnonzero(~(values >= least) | (values != np.floor(values))):
        raise listing.error(int(row), column, f"is not a whole number from {least}", "correct it")
    return list(map(int, values))


def write_table(path: Path, cuttings: Cuttings, *, mean: bool) -> str:
    """A row for each pixel that is not wholly masked, or for each piece's `mean`. Returns what was written."""
    grouped, spectra = cuttings.pieces[0].group is not None, [_spectra(piece, mean) for piece in cuttings.pieces]

    def rows() -> Iterator[list[object]]:
        for piece, pixels in zip(cuttings.pieces, spectra, strict=True):
            for spectrum in pixels.astype(float).round(5):
                yield [*[piece.group] * grouped, piece.label, *spectrum.tolist()]

    write_csv(path, [*["tree_id"] * grouped, "label", *(f"{nm:g}" for nm in cuttings.wavelengths_nm)], rows())
    return f"{sum(map(len, spectra))} spectra from {len(spectra)} labelled places."


def write_tiles(path: Path, cuttings: Cuttings, size: int | None) -> str:
    """Each piece as one patch, or as however many patches of `size` fit in it. Returns what was written."""
    tiles = [(tile, piece) for piece in cuttings.pieces for tile in _tiles(piece.reflectance, size)]
    if len({tile.shape for tile, _ in tiles}) > 1:
        raise InputError(path, "the regions differ in size, and patches cannot", "give their side with --size")
    labels, groups = np.array([piece.label for _, piece in tiles]), np.array([piece.group for _, piece in tiles])
    stack, grouped = np.stack([tile for tile, _ in tiles]), cuttings.pieces[0].group is not None
    write_patches(path, Patches(stack, cuttings.wavelengths_nm, labels, groups if grouped else None, cuttings.pixel_m))
    return f"{len(stack)} patches of {stack.shape[1]} × {stack.shape[2]} from {len(cuttings.pieces)} labelled places."


def _spectra(piece: Cutting, mean: bool) -> Floats:
    pixels = piece.reflectance[~np.isnan(piece.reflectance).all(axis=2)]
    return np.asarray(np.ma.masked_invalid(pixels).mean(axis=0, keepdims=True).filled(np.nan) if mean else pixels)


def _tiles(image: Floats, size: int | None) -> list[Floats]:
    """What does not fill a tile is left evenly around the edges."""
    if size is None:
        return [image]
    tops, lefts = (range(extent % size // 2, extent - size + 1, size) for extent in image.shape[:2])
    return [image[top : top + size, left : left + size] for top in tops for left in lefts]
