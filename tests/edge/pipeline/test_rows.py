import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.pipeline.rows import number_trees


def planted(rows=5, trees=12, bearing_deg=90.0, spacing_m=2.0, row_m=4.0, jitter_m=0.0, seed=0):
    """(numbers, east and north). At the default bearing, rows run east and follow each other northwards."""
    numbers = np.indices((rows, trees)).reshape(2, -1).T + 1
    places = (numbers[:, 1] * spacing_m - 1j * numbers[:, 0] * row_m) * cmath.rect(1, math.radians(bearing_deg))
    return numbers, np.c_[places.imag, places.real] + np.random.default_rng(seed).normal(0, jitter_m, numbers.shape)


def numbers_of(layout):
    return np.c_[layout.row, layout.tree]


@given(st.floats(0, 360), st.floats(1.8, 5), st.floats(1.3, 2.5), st.integers(0, 1000))
def test_any_block_is_numbered_from_one_of_its_corners_with_gaps_kept(bearing_deg, spacing_m, ratio, seed):
    numbers, places = planted(6, 15, bearing_deg, spacing_m, spacing_m * ratio, jitter_m=0.12, seed=seed)
    standing = np.random.default_rng(seed).permutation(len(numbers)) >= 6
    layout = number_trees(places[standing], "southwest")
    corners = [np.where(flip, (7, 16) - numbers, numbers) for flip in ((0, 0), (0, 1), (1, 0), (1, 1))]
    (right,) = [corner for corner in corners if (corner[standing] == numbers_of(layout)).all()]
    assert sorted(gap[:2] for gap in layout.gaps) == sorted(map(tuple, right[~standing].tolist()))


@pytest.mark.parametrize("corner", ["southwest", "southeast", "northwest", "northeast"])
@pytest.mark.parametrize("bearing_deg", [0.0, 20.0, 90.0, 160.0])
def test_the_first_tree_is_at_the_chosen_corner(corner, bearing_deg):
    _, places = planted(bearing_deg=bearing_deg)
    ((east_m, north_m),) = places[(numbers_of(number_trees(places, corner)) == 1).all(axis=1)] - places.mean(axis=0)
    assert f"{'north' if north_m > 0 else 'south'}{'east' if east_m > 0 else 'west'}" == corner


def test_a_row_whose_first_trees_are_gone_still_counts_from_the_headland():
    numbers, places = planted()
    standing = (numbers[:, 0] != 3) | (numbers[:, 1] > 2)
    assert (numbers_of(number_trees(places[standing], "southwest")) == numbers[standing]).all()


@pytest.mark.parametrize(("unseen", "first"), [(True, 7), (False, 1)])
def test_a_row_that_begins_far_in_is_a_short_row_unless_its_start_was_not_seen(unseen, first):
    numbers, places = planted()
    standing = (numbers[:, 0] != 3) | (numbers[:, 1] > 6)
    layout = number_trees(places[standing], "southwest", lambda place: unseen)
    assert layout.tree[layout.row == 3].min() == first


def test_two_rows_are_taken_to_begin_together():
    numbers, places = planted(rows=2)
    assert (numbers_of(number_trees(places[1:], "southwest")) == numbers[1:]).all()


@pytest.mark.parametrize(("lanes", "rows"), [(1j, 9), (1, 6)])
def test_the_rows_of_a_square_planting_follow_the_lanes(lanes, rows):
    _, places = planted(9, 6, spacing_m=4.0, jitter_m=0.1)
    assert number_trees(places, "southwest", lanes=lanes).row.max() == rows


def test_rows_along_a_slanting_headland_each_count_from_their_own_start():
    numbers, places = planted()
    places[:, 0] += 2.0 * numbers[:, 0]
    assert (numbers_of(number_trees(places, "southwest")) == numbers).all()


def test_trees_between_and_beside_the_rows_shift_no_numbers():
    numbers, places = planted()
    layout = number_trees(np.r_[places, [(9.0, 10.0), (11.0, -2.0), (-6.0, 8.0)]], "southwest")
    assert (numbers_of(layout) == np.r_[numbers, np.zeros((3, 2))]).all()


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_few_trees_make_no_row(count):
    assert not number_trees(planted()[1][:count], "southwest").row.any()
