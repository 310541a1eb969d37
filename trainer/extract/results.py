"""Inspected trees of a flight, by row and tree number."""

from pathlib import Path

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.formats.cells import plain
from edge.formats.results import read_results
from edge.formats.tables import Table
from edge.records.survey import Evidence, Tree
from trainer.extract.cuttings import Cutting, Cuttings, required_labels, whole_numbers
from trainer.labels import listed
from trainer.tables.columns import required_column
from trainer.tables.groups import ROW_NAMES, TREE_NAMES, place_columns

INNER_SHARE = 0.6
"""Of a crown's radius. Further out, pixels mix with the ground and the neighbours."""


def cut_results(folder: Path, listing: Table, size: int | None, *, crowns_only: bool) -> Cuttings:
    """Each listed tree's best patch: its middle `size` pixels, or with `crowns_only` blank outside the crown."""
    results, labels = read_results(folder), required_labels(listing)
    row_column, column = (
        required_column(listing, ROW_NAMES, "row"),
        required_column(listing, ("tree", *TREE_NAMES), "tree"),
    )
    for place in set(place_columns(listing)) - {row_column}:
        if len(blocks := sorted(set(map(plain, listing.texts(place))) - {""})) > 1:
            cause = f"its column {listing.header[place]!r} holds {listed(blocks)}, and {folder} maps one block"
            raise InputError(listing.source, cause, "keep that block's trees only, or remove the column")
    evidence = {one.tree_id: one for one in results.evidence}
    numbered = {(tree.row, tree.tree): tree for tree in results.trees if tree.id in evidence}
    numbers = zip(whole_numbers(listing, row_column, 1), whole_numbers(listing, column, 1), strict=True)
    pieces: dict[int, Cutting] = {}
    for index, (row, number) in enumerate(numbers):
        if (tree := numbered.get((row, number))) is None:
            raise listing.error(
                index, column, f"of row {row} was not seen in {folder}", "check it on the map, or remove it"
            )
        if tree.id in pieces and pieces[tree.id].label != labels[index]:
            raise listing.error(index, column, f"of row {row} is listed above with another label", "keep one of them")
        patch = _crown(tree, evidence[tree.id]) if crowns_only else _middle(evidence[tree.id].patch, size, folder)
        pieces[tree.id] = Cutting(patch, labels[index], f"r{row}t{number}")
    seen = [evidence[tree_id] for tree_id in pieces]
    unsettled = any(tree.numbering != "final" for tree in numbered.values() if tree.id in pieces)
    notes = ("This map's numbers are provisional: check that they are the ones that the crew used.",) * unsettled
    return Cuttings(
        list(pieces.values()), seen[0].wavelengths_nm, float(np.median([one.pixel_m for one in seen])), notes
    )


def _crown(tree: Tree, evidence: Evidence) -> Floats:
    down, across = (np.arange(extent) - (extent - 1) / 2 for extent in evidence.patch.shape[:2])
    radius_px = max(INNER_SHARE * np.sqrt(tree.crown_m2 / np.pi) / evidence.pixel_m, 1)
    return np.where((np.hypot(down[:, None], across) <= radius_px)[..., None], evidence.patch, np.nan)


def _middle(patch: Floats, size: int | None, folder: Path) -> Floats:
    if size is None:
        return patch
    if size > min(patch.shape[:2]):
        raise InputError(folder, f"its patches are {min(patch.shape[:2])} pixels across", "give a smaller --size")
    top, left = ((extent - size) // 2 for extent in patch.shape[:2])
    return patch[top : top + size, left : left + size]
