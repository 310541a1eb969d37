"""From labelled spectra to a model, and the evidence for it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from imblearn.pipeline import Pipeline
from scipy.linalg import LinAlgWarning
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from edge.errors import InputError
from edge.formats.model import Model, ModelCard
from edge.pipeline.scoring import training_range
from trainer.export.graph import build_model
from trainer.export.layers import to_layers
from trainer.folds import deal_folds
from trainer.labels import choose_roles
from trainer.notes import cautions, method_notes
from trainer.options import Options
from trainer.samples import Samples
from trainer.search.candidate import Candidate
from trainer.search.choice import Contest, Nested
from trainer.search.plan import plan_search
from trainer.search.problem import Problem
from trainer.search.scores import Scores, score
from trainer.search.trials import run_trials

MAX_ROWS = 200_000
"""Sixty times the citrus study."""

MAX_ANSWERS = 1_000_000
"""Rows times classes. The search keeps each of these for every candidate and fold, which comes to 1.3 GB."""

THIN_OUT = "keep ten to fifty spectra of each tree"


@dataclass(frozen=True)
class Trained:
    model: Model
    pipeline: Pipeline
    """The scikit-learn pipeline that the model was exported from; it takes `problem.spectra`."""
    winner: Candidate
    scores: Scores
    recall: float | None
    """What the threshold was set for; None if false alerts held it back, or the model raises no alerts."""
    cautions: tuple[str, ...]
    samples: Samples
    """As they were learnt from, in the order of the table."""
    problem: Problem
    candidates: tuple[Candidate, ...]
    contest: Contest
    nested: Nested
    seed: int


def train_model(
    samples: Samples, options: Options | None = None, progress: Callable[[int, int], None] = lambda done, total: None
) -> Trained:
    options = options or Options()
    if len(samples.labels) > MAX_ROWS:
        raise InputError(samples.source, f"it has more than {MAX_ROWS} rows", THIN_OUT)
    measured = samples.without_empty_bands()
    source = samples.source if measured is samples else f"{samples.source}, less the bands that are often blank"
    plan = plan_search(options, measured.wavelengths_nm, source)
    samples = measured.ready_at(plan.wavelengths_nm)
    problem = _pose(samples, options)
    with fitting():
        trials = run_trials(problem, plan.candidates, options.seed, progress)
        contest = Contest(problem, plan.candidates, trials, options.recall)
        chosen = contest.winner(contest.families)
        winner = plan.candidates[chosen]
        pipeline = winner.fit(problem.spectra, problem.truth, problem.wavelengths_nm, options.seed)
    nested = contest.nested(contest.families)
    scores = score(problem, nested)
    threshold, recall = contest.threshold(chosen)
    doubts = cautions(problem, scores, samples, recall)
    notes = (*method_notes(problem, winner, pipeline), *doubts)
    model = export(problem, winner, pipeline, threshold=threshold, validation=scores.figures(), notes=notes)
    return Trained(
        model,
        pipeline,
        winner,
        scores,
        recall,
        doubts,
        samples,
        problem,
        plan.candidates,
        contest,
        nested,
        options.seed,
    )


def export(problem: Problem, candidate: Candidate, pipeline: Pipeline, **card_fields: Any) -> Model:
    used, layers = to_layers(pipeline, len(problem.wavelengths_nm))
    card = ModelCard(
        kind=candidate.kind,
        wavelengths_nm=tuple(problem.wavelengths_nm[used].tolist()),
        classes=problem.roles.classes,
        healthy=problem.roles.healthy,
        alert_classes=problem.roles.alert_classes,
        training_range=training_range(problem.spectra[:, used]),
        layers=layers,
        **card_fields,
    )
    return build_model(card)


@contextmanager
def fitting() -> Iterator[None]:
    """One thread, since sums must come out the same on any machine's cores, and fits this small gain nothing from more.

    A poor setting that fails to converge simply loses the contest, so the libraries' warnings say nothing to a user.
    """
    with (
        threadpool_limits(1),
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", LinAlgWarning)
        warnings.filterwarnings("ignore", "Got `batch_size`|y residual is constant")
        yield


def _pose(samples: Samples, options: Options) -> Problem:
    labels_in, groups_in = (f"{samples.source}, {part}" for part in (samples.labelled_by, samples.grouped_by))
    roles = choose_roles(samples.labels, options.healthy, options.ignore, options.no_alerts, labels_in)
    truth = roles.encode(samples.labels)
    if len(truth) * len(roles.classes) > MAX_ANSWERS:
        cause = (
            f"with {len(roles.classes)} classes it may have {MAX_ANSWERS // len(roles.classes)} rows, not {len(truth)}"
        )
        raise InputError(samples.source, cause, THIN_OUT)
    if not np.ptp(samples.spectra, axis=0).any():
        raise InputError(samples.source, "every row holds the same spectrum", "check how the table was made")
    groups = None if samples.groups is None else np.unique(samples.groups.astype(str), return_inverse=True)[1]
    folds = deal_folds(truth, groups, roles.classes, options.seed, groups_in)
    groups = np.arange(len(truth)) if groups is None else groups
    order = np.lexsort((truth, groups))
    return Problem(
        samples.spectra[order], samples.wavelengths_nm, truth[order], groups[order], folds[order], roles, order
    )
