"""Where a tree's pooled alert probability becomes an alert."""

import numpy as np

from edge.arrays import Floats, Mask

USUAL_RECALL = 0.95
"""A miss costs more than a false alert."""

MOST_FALSE_ALERTS = 0.1
"""Unless the user states a recall, it gives way here: a few sick trees that look healthy must not flag the block."""

HEALTHY_EDGE = 0.98
"""The quantile of quiet trees' scores where the gap begins.

It lies further out than the sick trees' edge, because a block holds many healthy trees for each sick one. It stops
short of the very highest, which are often mislabelled.
"""


def choose_threshold(scores: Floats, sick: Mask, recall: float | None) -> float:
    """From (trees,) held-out scores: low enough for the recall, and as far from both sides as that allows."""
    sick_scores, quiet_scores = np.sort(scores[sick]), np.sort(scores[~sick])
    upper = sick_scores[_count(1 - (recall or USUAL_RECALL), sick_scores)]
    if recall is None:
        must_stay_quiet = quiet_scores[-1 - _count(MOST_FALSE_ALERTS, quiet_scores)]
        if upper <= must_stay_quiet:
            upper = scores[scores > must_stay_quiet].min(initial=1.0)
    edge = np.quantile(quiet_scores, HEALTHY_EDGE, method="higher")
    lower = edge if edge < upper else quiet_scores[quiet_scores < upper].max(initial=upper)
    return float(np.clip((lower + upper) / 2, 0, 1))


def _count(share: float, scores: Floats) -> int:
    """Whole trees within a share, which rounding must not cost one of."""
    return min(int(share * len(scores) + 1e-9), len(scores) - 1)
