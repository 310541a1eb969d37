"""Row and tree numbers for a block that more than one flight has mapped, or that is counted from another corner."""

import numpy as np
from scipy.spatial import KDTree

from edge.pipeline.rows import number_trees
from edge.records.survey import Corner
from ground.survey.records import Number, grid_at

Numbers = dict[int, Number]
"""By tree id. A tree in no row is absent."""


def count_from(corner: Corner, places: dict[int, tuple[float, float]], kept: Numbers) -> Numbers:
    """Number the trees at these (lat, lon), as the aircraft would. `kept` numbers stay as they are.

    Any other tree is counted on from the nearest kept one in its row. It gets no number rather than one that is taken,
    or one that would push the rest along.
    """
    if places.keys() <= kept.keys():
        return kept
    ids = list(places)
    lat, lon = np.array(list(places.values())).T
    metres = np.column_stack(grid_at(lat[0], lon[0]).to_metres(lat, lon))
    layout = number_trees(metres, corner)
    fresh = {
        id_: (row, tree) for id_, row, tree in zip(ids, layout.row.tolist(), layout.tree.tolist(), strict=True) if row
    }
    anchors = [index for index, id_ in enumerate(ids) if id_ in kept and id_ in fresh]
    if not anchors:
        return kept or fresh
    nearest = KDTree(metres[anchors]).query(metres)[1]
    numbers, taken = dict(kept), set(kept.values())
    for id_, anchor in zip(ids, (ids[anchors[index]] for index in nearest), strict=True):
        if id_ in fresh and id_ not in kept:
            row, tree = (kept[anchor][axis] + fresh[id_][axis] - fresh[anchor][axis] for axis in (0, 1))
            if row > 0 and tree > 0 and (row, tree) not in taken:
                numbers[id_] = row, tree
                taken.add((row, tree))
    return numbers
