"""Which tree or leaf each row of a table came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge.arrays import Array
from edge.formats.cells import plain
from edge.formats.tables import Table
from trainer.folds import FOLDS
from trainer.labels import listed
from trainer.tables.columns import find_column


def _numbered(*nouns: str) -> tuple[str, ...]:
    return tuple(noun + ending for noun in nouns for ending in (" id", "", " no", " no.", " number", " #"))


TREE_NAMES = (*_numbered("tree", "plant"), "树号")
GROUP_NAMES = (*TREE_NAMES, "group", "group id", "sample id", *_numbered("leaf", "sample"), "样本编号")
"""Coarser before finer: two leaves of one tree belong on one side of a split."""

ROW_NAMES = (*_numbered("row"), "行号")
PLACE_NAMES = (_numbered("orchard"), _numbered("block", "plot"), ROW_NAMES)
"""What trees are numbered within."""

SLIPS = 2
"""This many groups may hold two labels by mistake. With more, one number may stand for several trees."""

UNEXPLAINED_SHARE = 0.25
"""It does, if no more than this share of those conflicts is left once the trees' places are told apart."""


@dataclass(frozen=True)
class Groups:
    names: Array
    """(rows,)"""
    headings: tuple[str, ...]
    notes: tuple[str, ...]


def group_column(table: Table, name: str | None = None) -> int | None:
    """Of the usual columns, the first that groups rows by tree.

    A sample_id may only number the rows, and a group may be a treatment.
    """
    if name:
        return table.column(name)

    def doubt(column: int) -> int:
        distinct = len(set(table.texts(column)))
        return 2 if plain(table.header[column]) == "group" and distinct < FOLDS else int(distinct == len(table))

    found = [column for usual in GROUP_NAMES if (column := find_column(table, [usual])) is not None]
    return min(found, key=doubt, default=None)


def place_columns(table: Table) -> list[int]:
    return [column for names in PLACE_NAMES if (column := find_column(table, names)) is not None]


def read_groups(table: Table, column: int, labels: Array) -> Groups:
    def names_of(columns: Sequence[int]) -> list[str]:
        return [plain("/".join(parts)) for parts in zip(*map(table.texts, columns), strict=True)]

    columns, names = [column], names_of([column])
    for row in np.flatnonzero(labels != ""):
        if not names[row]:
            raise table.error(int(row), column, "is blank", "give every row its group")
    mixed = _mixed(names, labels)

    # Growers number trees within a row, so tree 7 is many trees. Conflicting labels give that away. Without that
    # sign, `row` may as well count pixels or lines, and would split one tree over the folds.
    if len(mixed) > min(SLIPS, len(set(names)) - 1) and column == find_column(table, TREE_NAMES):
        wider = [*(each for each in place_columns(table) if len(set(table.texts(each))) < len(table)), column]
        placed = names_of(wider)
        if len(still_mixed := _mixed(placed, labels)) <= UNEXPLAINED_SHARE * len(mixed):
            columns, names, mixed = wider, placed, still_mixed
    note = f"These groups hold several labels, each of which counts as a tree: {listed(mixed)}."
    return Groups(np.array(names, object), tuple(table.header[each] for each in columns), (note,) if mixed else ())


def _mixed(names: Sequence[str], labels: Array) -> list[str]:
    first: dict[str, str] = {}
    pairs = zip(names, labels, strict=True)
    return list(dict.fromkeys(name for name, label in pairs if label and first.setdefault(name, label) != label))
