"""The figures of a nested validation, by spectrum and by tree."""

from dataclasses import dataclass

import numpy as np

from trainer.metrics import Assessment, assess
from trainer.search.choice import Nested
from trainer.search.problem import Problem


@dataclass(frozen=True)
class Scores:
    by_spectrum: Assessment
    """Each spectrum's likeliest class."""
    by_tree: Assessment | None
    """Each tree's likeliest class; None where every tree is one spectrum."""
    alerts: Assessment | None
    """Each tree's pooled score against the threshold, as on the aircraft; None for a model without alerts."""

    def figures(self) -> dict[str, float | None]:
        """For the model's card."""
        views = {"": self.by_spectrum, "tree_": self.by_tree, "alert_": self.alerts}
        figures: dict[str, float | None] = {
            prefix + name: round(estimate.value, 4)
            for prefix, view in views.items()
            if view
            for name, estimate in view.figures.items()
        }
        if self.alerts:
            quiet, false = self.alerts.confusion[0]
            figures["false_alerts_per_100"] = round(float(100 * false / (quiet + false)), 2)
        return figures


def score_spectra(problem: Problem, nested: Nested) -> Assessment:
    return assess(problem.truth, nested.probabilities.argmax(axis=1), nested.probabilities, problem.groups)


def score(problem: Problem, nested: Nested) -> Scores:
    truth, groups = problem.tree_truth, problem.groups[problem.first_rows]
    by_tree = alerts = None
    if len(truth) < len(problem.truth):
        means = problem.tree_means(nested.probabilities)
        by_tree = assess(truth, means.argmax(axis=1), means, groups)
    if problem.roles.alert_classes:
        sick, both = problem.sick_trees, np.column_stack([-nested.tree_scores, nested.tree_scores])
        alerts = assess(sick.astype(int), nested.tree_alerts.astype(int), both, groups, positive=1)
    return Scores(score_spectra(problem, nested), by_tree, alerts)
