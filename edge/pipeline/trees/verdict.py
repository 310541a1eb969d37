"""From a tree's probability to its status, without crying wolf and without taking an alert back lightly."""

import math

from edge.pipeline.trees.judges import TOO_FEW_TREES
from edge.records.survey import Status, Tree

SEEN_ONCE = "seen in one frame only"

EARLY_LOG_ODDS = 1.6
"""In flight, an alert must clear the threshold by this over the number of views, since more views may follow."""

HOLD_LOG_ODDS = 0.4
"""An alert that the crew already has stands until it falls this far below the threshold."""


def verdict(
    probability: float | None, threshold: float, views: int, doubt: str | None, told: Tree | None, *, final: bool
) -> tuple[Status | None, str | None]:
    """The status and, if it is unsure, the reason. No status means that it is too soon to say."""
    if probability is None:
        return ("unsure", TOO_FEW_TREES) if final else (None, None)
    if doubt or views < 2:
        return "unsure", doubt or SEEN_ONCE
    margin = _log_odds(probability) - _log_odds(threshold)
    if told and told.status == "suspect":
        return "suspect" if margin > -HOLD_LOG_ODDS else "healthy", None
    if margin < 0:
        return "healthy", None
    return "suspect" if final or margin >= EARLY_LOG_ODDS / views else None, None


def _log_odds(probability: float) -> float:
    return math.log((probability + 1e-6) / (1 - probability + 1e-6))
