"""From a cube's counts to each canopy pixel's alert probability."""

from edge.pipeline.scoring.guard import out_of_range, training_range

__all__ = ["out_of_range", "training_range"]
