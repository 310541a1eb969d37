"""A table of spectra with labels, and perhaps the tree or leaf that each came from."""

from pathlib import Path

import numpy as np

from edge.arrays import Array
from edge.errors import InputError
from edge.formats.cells import plain
from edge.formats.tables import Table
from trainer.labels import listed
from trainer.samples import Samples
from trainer.tables.bands import band_columns, read_bands
from trainer.tables.columns import find_column, read_columns

LABEL_NAMES = ("label", "labels", "class", "class name", "verdict", "diagnosis", "category", "status", "标签", "类别")
GROUP_NAMES = ("tree id", "tree", "plant id", "plant", "group", "group id", "sample id", "leaf id", "leaf", "sample")
"""Coarser before finer: two leaves of one tree belong on one side of a split."""

NO_LABEL = ("", "-", "?", "n/a", "#n/a", "na", "nan", "null")


def read_spectra_table(path: Path) -> Table:
    return read_columns(path, wanted=lambda sheet: len(band_columns(sheet)) > 1)


def read_samples(path: Path, label: str | None = None, group: str | None = None, scale: float | None = None) -> Samples:
    table = read_spectra_table(path)
    bands = read_bands(table, scale)
    column = label_column(table, label)
    labels = read_labels(table, column)
    grouping = group_column(table, group)
    groups, grouped_by = (None, "") if grouping is None else read_groups(table, grouping, labels)
    choice = f"Labels are from the column {table.header[column]!r}" + (
        f", groups from {grouped_by}." if grouped_by else "."
    )
    places = np.array(table.lines)
    return Samples(bands.reflectance, bands.wavelengths_nm, labels, groups, table.source, places, (bands.note, choice))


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


def group_column(table: Table, name: str | None = None) -> int | None:
    """Of the usual columns, the first that groups anything: a sample_id may only number the rows."""
    if name:
        return table.column(name)
    found = [column for usual in GROUP_NAMES if (column := find_column(table, [usual])) is not None]
    return min(found, key=lambda column: len(set(table.texts(column))) == len(table), default=None)


def read_groups(table: Table, column: int, labels: Array) -> tuple[Array, str]:
    """(rows,) each row's group, and the headings that they came from."""
    groups, heading = list(map(plain, table.texts(column))), table.header[column]
    for row in np.flatnonzero(labels != ""):
        if not groups[row]:
            raise table.error(int(row), column, "is blank", "give every row its group")

    def one_label_each(keys: list[str]) -> bool:
        return len(set(zip(keys, labels, strict=True))) == len(set(keys))

    # Growers number trees within a row, so tree 7 is many trees. Conflicting labels give that away.
    if plain(heading) == "tree" and not one_label_each(groups) and (row_column := table.find("row")) is not None:
        in_rows = [f"{row}/{tree}" for row, tree in zip(table.texts(row_column), groups, strict=True)]
        if one_label_each(in_rows):
            return np.array(in_rows, object), f"{table.header[row_column]!r} and {heading!r}"
    return np.array(groups, object), repr(heading)
