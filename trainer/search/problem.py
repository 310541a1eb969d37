"""What the search is asked to learn, and how a tree's spectra come to one answer."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge.arrays import Floats, Ints, Mask
from edge.pipeline.pooling import pooled
from trainer.labels import Roles


@dataclass(frozen=True)
class Problem:
    """Rows are in order of their trees. A tree is a group's rows of one class; without groups, it is one row."""

    spectra: Floats
    """(n, bands)"""
    wavelengths_nm: Floats
    truth: Ints
    """(n,) places in `roles.classes`."""
    groups: Ints
    """(n,) from 0."""
    folds: Ints
    roles: Roles
    sample_rows: Ints
    """(n,) where each row is among the samples."""

    @cached_property
    def first_rows(self) -> Ints:
        """(trees,) where each tree's rows begin."""
        return np.flatnonzero(np.diff(self.groups * len(self.roles.classes) + self.truth, prepend=-1))

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.first_rows, append=len(self.truth))

    @cached_property
    def tree_truth(self) -> Ints:
        return self.truth[self.first_rows]

    @cached_property
    def sick_trees(self) -> Mask:
        """(trees,) those that should raise an alert."""
        return self.roles.alerts[self.tree_truth]

    def tree_means(self, values: Floats) -> Floats:
        """(trees, k) from (n, k)."""
        return np.asarray(np.add.reduceat(values, self.first_rows) / self.sizes[:, None])

    def tree_alert_scores(self, probabilities: Floats) -> Floats:
        """(trees,) from (n, classes): what the aircraft holds against the threshold."""
        alert = probabilities[:, self.roles.alerts].sum(axis=1)
        scores = alert[self.first_rows]
        for tree in np.flatnonzero(self.sizes > 1):
            scores[tree] = pooled(alert[self.first_rows[tree] :][: self.sizes[tree]])
        return np.asarray(scores)
