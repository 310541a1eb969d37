"""From a cube's counts to each canopy pixel's alert probability."""

from edge.pipeline.scoring.guard import out_of_range, training_range
from edge.pipeline.scoring.scorer import Scorer, canopy_mask, make_scorer

__all__ = ["Scorer", "canopy_mask", "make_scorer", "out_of_range", "training_range"]
