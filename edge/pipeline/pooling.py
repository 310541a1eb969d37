"""From a tree's many pixel probabilities to the one that is held against a model's threshold."""

import numpy as np

from edge.arrays import Floats, Ints
from edge.compiled import compiled

WORST_SHARE = 0.4
"""Disease often takes one sector of a crown, which a mean over the whole would hide."""


@compiled
def pooled(probabilities: Floats) -> float:
    """The mean over the most affected part of one tree's samples, (n,)."""
    count = max(1, round(WORST_SHARE * probabilities.size))
    return float(np.sort(probabilities)[-count:].mean())


@compiled
def pool_crowns(scores: Floats, cores: Ints, crowns: int, affected_above: float) -> Floats:
    """(3, crowns): each crown's pooled score, the share of its pixels that are affected, and how many had a score."""
    values, owners = scores.ravel(), cores.ravel()
    starts = np.zeros(crowns + 1, np.int64)
    for i in range(len(values)):
        if owners[i] >= 0 and not np.isnan(values[i]):
            starts[owners[i] + 1] += 1
    starts = np.cumsum(starts)
    ordered, results = np.empty(starts[-1]), np.zeros((3, crowns))
    for i in range(len(values)):
        if owners[i] >= 0 and not np.isnan(values[i]):
            crown = owners[i]
            ordered[starts[crown] + int(results[2, crown])] = values[i]
            results[1, crown] += values[i] > affected_above
            results[2, crown] += 1
    for crown in range(crowns):
        if results[2, crown]:
            results[0, crown] = pooled(ordered[starts[crown] : starts[crown + 1]])
            results[1, crown] /= results[2, crown]
    return results
