"""A second look at a list of trees."""

from collections.abc import Sequence

import numpy as np

from edge.errors import InputError
from edge.formats.mission import Place, Sortie
from edge.pipeline.ground_grid import Grid
from edge.planning.limits import BRISK_M_S, Limits
from edge.planning.sorties import Leg, split_into_sorties

MAX_POINTS = 10_000


def revisit_plans(
    points: Sequence[Place], limits: Limits, home: Place | None = None, hover_s: float = 5.0, source: object = "revisit"
) -> list[Sortie]:
    """Hover over each point, going always to the nearest one left. Without `home`, take-off is by the first."""
    if not 0 < len(points) <= MAX_POINTS:
        raise InputError(source, f"there are {len(points)} trees to revisit", f"choose from 1 to {MAX_POINTS}")
    grid = Grid(*(home or points[0]))
    east_m, north_m = grid.to_metres(*np.array(points, dtype=float).T)
    left, here, legs = east_m + 1j * north_m, 0j, []
    while len(left):
        nearest = int(np.abs(left - here).argmin())
        here, left = complex(left[nearest]), np.delete(left, nearest)
        legs.append(Leg(here, here, hold_s=hover_s))
    return split_into_sorties(legs, 0j, BRISK_M_S, grid, limits, source)
