"""Running patch models, and finding look-alikes by their codes. Needs onnxruntime and numba, never torch."""

from edge.pipeline.patches.hamming import nearest
from edge.pipeline.patches.scorer import PatchScorer

__all__ = ["PatchScorer", "nearest"]
