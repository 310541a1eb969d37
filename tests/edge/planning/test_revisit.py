import numpy as np
import pytest

from edge.errors import InputError
from edge.formats.mission import plan_bytes
from edge.planning.limits import Limits
from edge.planning.revisit import MAX_POINTS, revisit_plans
from tests.edge.planning.flown import Flown, places

ORIGIN = (-33.9, -70.7)


@pytest.mark.parametrize("count", [1, 300])
def test_every_tree_is_hovered_over_once(count):
    trees = np.random.default_rng(0).permutation(np.add.outer(np.arange(60) * 2, np.arange(20) * 5j).ravel())[:count]
    sorties = revisit_plans(list(map(tuple, places(trees, ORIGIN))), Limits())
    flights = [Flown(plan_bytes(sortie), ORIGIN) for sortie in sorties]
    hovered = np.concatenate([flown.path[flown.holds_s == 5] for flown in flights])
    assert np.sort(hovered.round(1)) == pytest.approx(np.sort(trees))
    assert max(flown.level_s for flown in flights) < 0.7 * 16 * 60


@pytest.mark.parametrize("count", [0, MAX_POINTS + 1])
def test_no_trees_or_too_many_are_refused(count):
    with pytest.raises(InputError, match=f"there are {count} trees"):
        revisit_plans([ORIGIN] * count, Limits())
