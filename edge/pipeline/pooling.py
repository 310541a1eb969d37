"""From a tree's many pixel probabilities to the one that is held against a model's threshold."""

import numpy as np

from edge.arrays import Floats

WORST_SHARE = 0.4
"""Disease often takes one sector of a crown, which a mean over the whole would hide."""


def pooled(probabilities: Floats) -> float:
    """The mean over the most affected part of one tree's samples, (n,)."""
    count = max(1, round(WORST_SHARE * probabilities.size))
    return float(np.sort(probabilities)[-count:].mean())
