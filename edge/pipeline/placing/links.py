"""Which landmark each crown of a frame is."""

import numpy as np
from scipy.spatial import KDTree

from edge.arrays import Array, Floats, Ints
from edge.compiled import compiled
from edge.pipeline.placing.network import Landmarks
from edge.pipeline.placing.projection import in_camera

Merger = tuple[int, int]
"""(kept, lost) landmarks that proved to be one."""


class Links:
    def __init__(self, marks: Landmarks, crowns: Array, reach: float) -> None:
        """`crowns` are spots, and `reach` is how far from one, in widths, a landmark may claim it."""
        self._marks, self._crowns, self._reach = marks, crowns, reach
        self.landmarks: Ints = np.full(len(crowns), -1)
        """-1 for a crown that none has claimed."""
        self.merged: list[Merger] = []

    def claim(self, spots: Array, claimants: Ints) -> None:
        """Each landmark claims the crown at its spot. Two that claim one crown are one."""
        successor = self._marks.successor
        for crown, claimant in _claims(self._crowns, self.landmarks, spots, successor[claimants], self._reach):
            kept, lost = sorted((int(successor[self.landmarks[crown]]), int(successor[claimant])))
            if kept != lost and self._marks.merge(kept, lost):
                self.landmarks[self.landmarks == lost] = kept
                self.merged.append((kept, lost))

    def unlinked(self, ids: Ints) -> Ints:
        """Those of these landmarks that have no crown here."""
        return np.array(sorted(set(self._marks.successor[ids].tolist()) - set(self.landmarks.tolist())), int)


def merge_twins(marks: Landmarks, reach_m: float) -> list[Merger]:
    """Crowns this close were mapped twice, before their frames were tied, unless they were seen side by side."""
    crowns = np.flatnonzero(marks.is_crown[: marks.count])
    pairs = crowns[KDTree(marks.point_m[crowns, :2]).query_pairs(reach_m, output_type="ndarray")]
    pairs = pairs[np.argsort(np.abs(marks.places(pairs[:, 0]) - marks.places(pairs[:, 1])))]
    return [(a, b) for a, b in pairs.tolist() if marks.is_crown[a] and marks.is_crown[b] and marks.merge(a, b)]


@compiled
def in_view(
    points: Floats, is_crown: Array, position: Floats, r: Floats, span: float, aspect: float
) -> tuple[Ints, Array]:
    """The crown landmarks within a frame, and their spots."""
    ids, spots, count = np.empty(len(points), np.int64), np.empty(len(points), np.complex128), 0
    for i in range(len(points)):
        forward, right, along = in_camera(position, r, points[i])
        if abs(forward) < along * span * aspect / 2 and abs(right) < along * span / 2 and is_crown[i]:
            ids[count], spots[count] = i, complex(forward, right) / (along * span)
            count += 1
    return ids[:count], spots[:count]


@compiled
def _claims(crowns: Array, owners: Ints, spots: Array, claimants: Ints, reach: float) -> list[tuple[int, int]]:
    """Give each unowned crown to its nearest claimant, and list the (crown, claimant) disputes."""
    nearest, gaps = np.full(len(spots), -1), np.full(len(spots), reach)
    for j in range(len(spots)):
        for crown in range(len(crowns)):
            if abs(crowns[crown].real - spots[j].real) < gaps[j] and abs(crowns[crown] - spots[j]) < gaps[j]:
                nearest[j], gaps[j] = crown, abs(crowns[crown] - spots[j])
    disputes = []
    for j in np.argsort(gaps):
        if nearest[j] >= 0 and claimants[j] not in owners:
            if owners[nearest[j]] < 0:
                owners[nearest[j]] = claimants[j]
            else:
                disputes.append((nearest[j], claimants[j]))
    return disputes
