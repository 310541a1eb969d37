"""A table of spectra with labels, and perhaps the tree or leaf that each came from."""

from pathlib import Path

import numpy as np

from edge.arrays import Array
from edge.errors import InputError
from edge.formats.cells import plain
from edge.formats.envi import DATA_SUFFIXES
from edge.formats.tables import NO_LABEL, Table
from trainer.labels import listed
from trainer.samples import Samples
from trainer.tables.bands import band_columns, read_bands
from trainer.tables.columns import find_column, read_columns
from trainer.tables.groups import group_column, read_groups

LABEL_NAMES = ("label", "labels", "class", "class name", "verdict", "diagnosis", "category", "status", "标签", "类别")


def read_spectra_table(path: Path) -> Table:
    if path.is_dir() or path.suffix.lower() in {".hdr", *DATA_SUFFIXES} - {"", ".dat"}:
        raise InputError(path, "it is not a table or patches", "cut those from cubes with `grovewatch extract`")
    return read_columns(path, wanted=lambda sheet: len(band_columns(sheet)) > 1)


def read_samples(path: Path, label: str | None = None, group: str | None = None, scale: float | None = None) -> Samples:
    table = read_spectra_table(path)
    bands = read_bands(table, scale)
    column = label_column(table, label)
    labels = read_labels(table, column)
    grouping = group_column(table, group)
    groups = None if grouping is None else read_groups(table, grouping, labels)
    labelled_by, grouped_by = repr(table.header[column]), " and ".join(map(repr, groups.headings if groups else ()))
    choice = f"Labels are from the column {labelled_by}" + (f", groups from {grouped_by}." if groups else ".")
    return Samples(
        bands.reflectance,
        bands.wavelengths_nm,
        labels,
        groups.names if groups else None,
        table.source,
        np.array(table.lines),
        (bands.note, *skipped_note(table), choice, *(groups.notes if groups else ())),
        labelled_by=f"column {labelled_by}",
        grouped_by=f"column {grouped_by or labelled_by}",
    )


def skipped_note(table: Table) -> tuple[str, ...]:
    note = f"Skipped as empty, a repeated header or a total: line {listed(table.skipped)}."
    return (note,) if table.skipped else ()


def label_column(table: Table, name: str | None = None) -> int:
    found = table.column(name) if name else find_column(table, LABEL_NAMES)
    if found is None:
        bands = band_columns(table)
        others = listed([heading for column, heading in enumerate(table.header) if column not in bands]) or "none"
        cause = f"no column is headed label or class (the columns that are not bands: {others})"
        raise InputError(table.source, cause, "rename the column of classes, or name it with --label")
    return found


def read_labels(table: Table, column: int) -> Array:
    """(rows,) in lower case; empty where a row has none."""
    return np.array(["" if text in NO_LABEL else text for text in map(plain, table.texts(column))], object)
