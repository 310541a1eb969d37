"""Which trees have been announced, under which ids, and what is worth announcing again."""

import math
from collections.abc import Hashable, Iterable

import numpy as np
from msgspec.structs import replace
from scipy.spatial import KDTree

from edge.arrays import Array
from edge.pipeline.ground_grid import Grid
from edge.records.survey import Tree

MOVED_DEG = 0.3 / 111_000
"""About 0.3 m. A tree that has moved less is not announced again until the end."""

SAME_TREE_M = 0.8
"""Under half the closest planting."""


class Ledger:
    """Trees are keyed by their landmark, and gaps by their numbers."""

    def __init__(self, earlier: Iterable[Tree]) -> None:
        self.trees: dict[Hashable, Tree] = {}
        earlier = list(earlier)
        self._unclaimed = {tree.id: tree for tree in earlier if tree.status != "retracted"}
        """Announced before a restart, and not yet found again."""
        self._last_id = max((tree.id for tree in earlier), default=0)

    def all(self) -> list[Tree]:
        return sorted((*self.trees.values(), *self._unclaimed.values()), key=lambda tree: tree.id)

    def id_of(self, key: Hashable) -> int:
        if key in self.trees:
            return self.trees[key].id
        self._last_id += 1
        return self._last_id

    def enter(self, key: Hashable, tree: Tree) -> list[Tree]:
        """The tree, unless it is no news."""
        told, self.trees[key] = self.trees.get(key), tree
        return [] if told == tree else [tree]

    def retract(self, key: Hashable) -> list[Tree]:
        return [replace(self.trees.pop(key), status="retracted")] if key in self.trees else []

    def merge(self, kept: int, lost: int) -> list[Tree]:
        """Two landmarks are one tree. It keeps the id that it was first announced under."""
        if lost in self.trees and (kept not in self.trees or self.trees[lost].id < self.trees[kept].id):
            retracted = self.retract(kept)
            self.trees[kept] = self.trees.pop(lost)
            return retracted
        return self.retract(lost)

    def adopt(self, keys: list[Hashable], places: Array, grid: Grid, *, gaps: bool = False) -> None:
        """Give trees that have no id yet those of the unclaimed ones that stand in their places."""
        earlier = [tree for tree in self._unclaimed.values() if (tree.status == "missing") == gaps]
        if not (earlier and keys):
            return
        east_m, north_m = grid.to_metres(*np.array([(tree.lat, tree.lon) for tree in earlier]).T)
        index, points = KDTree(np.c_[north_m, east_m]), np.c_[places.real, places.imag]
        distances_m, nearest = index.query(points)
        if len(keys) >= 10:  # The rebuilt map may lie a little off the announced one, as a whole.
            distances_m, nearest = index.query(points + np.median(index.data[nearest] - points, axis=0))
        for i in np.argsort(distances_m):
            if distances_m[i] < SAME_TREE_M and keys[i] not in self.trees and earlier[nearest[i]].id in self._unclaimed:
                self.trees[keys[i]] = self._unclaimed.pop(earlier[nearest[i]].id)

    def retract_unclaimed(self, seen: Iterable[int]) -> list[Tree]:
        """Withdraw the earlier trees whose ground has been seen again without them."""
        return [replace(self._unclaimed.pop(tree_id), status="retracted") for tree_id in seen]

    @property
    def unclaimed(self) -> list[Tree]:
        return list(self._unclaimed.values())


def has_moved(told: Tree, lat: float, lon: float) -> bool:
    return math.hypot(told.lat - lat, (told.lon - lon) * math.cos(math.radians(lat))) > MOVED_DEG
