"""Fitting every candidate without each fold, and without each pair of folds.

Nested validation of five folds takes twenty inner fits. But the model that lacks folds i and j serves twice: to choose
for fold i by fold j, and for j by i. So ten do.
"""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from edge.arrays import Floats, Ints
from trainer.sampling import at_most_per_class
from trainer.search.candidate import Candidate
from trainer.search.problem import Problem

TRIAL_ROWS = 1600
"""Trial fits learn from no more rows than this, over all classes; they are judged on every held-out row."""


def run_trials(
    problem: Problem, candidates: Sequence[Candidate], seed: int, progress: Callable[[int, int], None]
) -> Floats:
    """(candidates, folds, n, classes). [c, i, r] is from a model that saw neither fold i nor row r's own fold."""
    folds, classes = problem.folds, len(problem.roles.classes)
    trials = np.empty((len(candidates), folds.max() + 1, len(folds), classes), np.float32)
    pairs = list(combinations_with_replacement(range(folds.max() + 1), 2))
    for done, (first, second) in enumerate(pairs):
        progress(done, len(pairs))
        held_out = np.isin(folds, (first, second))
        learning, testing = trial_rows(problem, np.flatnonzero(~held_out), seed), np.flatnonzero(held_out)
        other_fold = first + second - folds[testing]
        for preparation in dict.fromkeys(candidate.preparation for candidate in candidates):
            steps, features, truth = preparation.fit(
                problem.spectra[learning], problem.truth[learning], problem.wavelengths_nm, seed
            )
            test_features = steps[:-1].transform(problem.spectra[testing])  # The last step only balances.
            fitted: dict[str, Any] = {}  # One of each kind, so that an LR can start from the last setting's weights.
            for index, candidate in enumerate(candidates):
                if candidate.preparation == preparation:
                    classifier = fitted.setdefault(candidate.kind, candidate.classifier(seed))
                    classifier.set_params(**candidate.settings).fit(features, truth)
                    trials[index, other_fold, testing] = classifier.predict_proba(test_features)
    return trials


def trial_rows(problem: Problem, rows: Ints, seed: int) -> Ints:
    return rows[at_most_per_class(problem.truth[rows], TRIAL_ROWS // len(problem.roles.classes), seed)]
