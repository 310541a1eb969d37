"""What whoever flies a model should be told about it, in sentences."""

import numpy as np
from imblearn.pipeline import Pipeline

from trainer.camera import CAMERA_NM
from trainer.labels import listed
from trainer.samples import Samples
from trainer.search.candidate import Candidate
from trainer.search.problem import Problem
from trainer.search.scores import Scores
from trainer.search.threshold import MOST_FALSE_ALERTS, USUAL_RECALL
from trainer.steps.indices import BLUE_NM, wavelengths_of

FEW_TREES = 10
"""With fewer in a class, one tree moves its recall by more than ten points."""


def method_notes(problem: Problem, winner: Candidate, pipeline: Pipeline) -> list[str]:
    notes = [f"{winner}, from {len(problem.truth)} spectra, validated in {problem.folds.max() + 1} nested folds."]
    if indices := pipeline.named_steps.get("indices"):
        notes.append(f"Its indices are {', '.join(indices.names_)}.")
        if any(BLUE_NM in wavelengths_of(name) for name in indices.names_):
            notes.append(f"In them, {BLUE_NM:g} nm stands in for 445 and 450 nm.")
        if skipped := [name for name in indices.names if name not in indices.names_]:
            notes.append(f"The table lacks the bands for {', '.join(skipped)}.")
    return notes


def cautions(problem: Problem, scores: Scores, samples: Samples, recall: float | None) -> tuple[str, ...]:
    """Reasons to trust the model or its figures less. `recall` is what the threshold could be set for."""
    found, classes = [], problem.roles.classes
    if samples.groups is None:
        found.append(
            "Ungrouped: nothing says which tree or leaf a spectrum came from, so one tree may be on both sides of a"
            " split, and the figures may be too high. Add a tree column, or name one with --group."
        )
    elif scores.by_tree is None:
        found.append("Every group is a single row. If several rows share a tree, the figures may be too high.")
    if scores.by_spectrum.figures["balanced_accuracy"].low <= 1 / len(classes):
        found.append("It is not shown to beat guessing. Do not act on it; check the labels, or add trees.")
    trees = np.bincount(problem.tree_truth)
    if scarce := [f"{name} ({count})" for name, count in zip(classes, trees, strict=True) if count < FEW_TREES]:
        found.append(f"There are few trees of {listed(scarce)}, so the figures and the threshold are rough.")
    if scores.alerts and recall is None:
        found.append(
            f"A recall of {USUAL_RECALL} would flag more than {MOST_FALSE_ALERTS:.0%} of healthy trees, so the"
            f" threshold stops short of it. Pass --recall {USUAL_RECALL} to accept that many."
        )
    if not np.isin(problem.wavelengths_nm, CAMERA_NM).all():
        found.append("It was trained on bands that the camera lacks, so it may not fly.")
    return tuple(found)
