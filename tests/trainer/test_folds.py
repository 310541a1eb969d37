import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from trainer.folds import deal_folds


@given(st.lists(st.integers(3, 12), min_size=2, max_size=4), st.integers(0, 100))
def test_a_group_stays_whole_and_every_fold_has_every_class(trees_per_class, seed):
    groups = np.arange(sum(trees_per_class)).repeat(3)
    truth = np.repeat(np.arange(len(trees_per_class)), trees_per_class)[groups]
    folds = deal_folds(truth, groups, "abcd"[: len(trees_per_class)], seed, "table")
    assert len(set(zip(groups, folds, strict=True))) == sum(trees_per_class)
    assert len(set(zip(truth, folds, strict=True))) == len(trees_per_class) * min(5, *trees_per_class)


def test_groups_may_hold_several_classes():
    groups = np.arange(3).repeat(4)
    assert len(set(deal_folds(np.arange(12) % 2, groups, "ab", 0, "table"))) == 3


def test_too_few_groups_name_the_class():
    with pytest.raises(InputError, match="too few groups: the class 'b' has 2"):
        deal_folds(np.array([0, 0, 0, 1, 1, 1]), np.array([0, 1, 2, 3, 4, 4]), "ab", 0, "table")
