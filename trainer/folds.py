"""Dealing samples into folds so that no tree or leaf is on both sides of a split."""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Ints
from edge.errors import InputError

FOLDS = 5
FEWEST_FOLDS = 3
"""One to fit on, one to choose by, and one to measure on."""


def deal_folds(truth: Ints, groups: Ints | None, classes: Sequence[str], seed: int, source: object) -> Ints:
    """(n,) each sample's fold. Every class is in three folds or more. Without groups, each sample is its own.

    scikit-learn's StratifiedGroupKFold promises no such thing, and takes seconds over thousands of groups.
    """
    noun = "rows" if groups is None else "groups"
    group = np.arange(len(truth)) if groups is None else np.unique(groups, return_inverse=True)[1]
    holds = np.zeros((group.max() + 1, len(classes)), bool)
    holds[group, truth] = True
    counts = holds.sum(axis=0)
    if counts.min() < FEWEST_FOLDS:
        cause = f"too few {noun}: the class {classes[counts.argmin()]!r} has {counts.min()}"
        raise InputError(source, cause, f"validation needs {FEWEST_FOLDS} of each class, so add more or remove it")

    fold_count = min(FOLDS, counts.min())
    fold = np.full(len(holds), -1)
    shuffled = np.random.default_rng(seed).permutation(len(holds))
    for scarce in np.argsort(counts, kind="stable"):
        waiting = shuffled[holds[shuffled, scarce] & (fold[shuffled] < 0)]
        of_class = np.bincount(fold[holds[:, scarce] & (fold >= 0)], minlength=fold_count)
        emptiest_first = np.lexsort((np.bincount(fold[fold >= 0], minlength=fold_count), of_class))
        fold[waiting] = emptiest_first[np.arange(len(waiting)) % fold_count]
    for name, holders in zip(classes, holds.T, strict=True):
        if len(set(fold[holders])) < FEWEST_FOLDS:
            cause = f"too few groups: those that hold {name!r} cannot be spread over {FEWEST_FOLDS} folds"
            raise InputError(source, cause, "add more, or name a finer column with --group")
    return np.asarray(fold[group])
