"""Bounding the rows that a costly fit sees."""

import numpy as np
from sklearn.utils import check_random_state

from edge.arrays import Ints


def at_most_per_class(truth: Ints, most: int, seed: int) -> Ints:
    """Row numbers, in order: all of a small class, and a random `most` of a large one."""
    shuffled = check_random_state(seed).permutation(len(truth))
    return np.sort(np.concatenate([shuffled[truth[shuffled] == index][:most] for index in np.unique(truth)]))
