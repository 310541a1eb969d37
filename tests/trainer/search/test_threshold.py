import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trainer.search.threshold import choose_threshold

SCORES = st.lists(st.floats(0, 0.99), min_size=2, max_size=60)


def threshold(quiet, sick, recall=None):
    return choose_threshold(np.array([*quiet, *sick]), np.arange(len(quiet) + len(sick)) >= len(quiet), recall)


def test_classes_that_separate_are_cut_in_the_middle_of_the_gap():
    assert threshold([0.05, 0.1, 0.2], [0.9, 0.95, 1.0]) == pytest.approx(0.55)


def test_one_mislabelled_tree_among_few_does_not_flag_the_block():
    assert threshold(np.linspace(0.05, 0.3, 8), [0.06, 0.9, 0.95, 1.0]) == pytest.approx(0.6)


@given(SCORES, SCORES, st.floats(0.05, 1))
def test_a_stated_recall_is_met(quiet, sick, recall):
    assert np.mean(np.array(sick) >= threshold(quiet, sick, recall)) >= recall - 1e-9


@given(SCORES, SCORES)
def test_unasked_it_flags_at_most_one_healthy_tree_in_ten(quiet, sick):
    quiet, sick = np.round(quiet, 3), np.round(sick, 3)
    assert np.mean(quiet >= threshold(quiet, sick)) <= 0.1
