"""Other views of the same patches, such as another flight would give."""

import torch
from torch import Tensor

CROP_SHARE = 0.8
"""Of each side. The networks average over the patch, so they train on crops and run on the whole."""

LEAST_CROP_PX = 8
"""A smaller patch is one crown, and cropping would cut off what its label is about."""

LIGHT_SPREAD = 0.15
"""The standard deviation of the light's logarithm: what is left after correcting for cloud."""

BLANKED_SHARE = 0.15
"""Of the patches lose up to a half along one edge, as at the edge of a frame."""


def augment(thinned: Tensor) -> Tensor:
    """(n, lines, samples, bands), cropped, turned, mirrored, relit and partly blanked. Draws on torch's generator."""
    count = len(thinned)
    for axis in (1, 2):
        side = thinned.shape[axis]
        kept = min(side, max(LEAST_CROP_PX, round(CROP_SHARE * side)))
        thinned = thinned.narrow(axis, int(torch.randint(side - kept + 1, ())), kept)
    light = torch.exp(LIGHT_SPREAD * torch.randn(count, 1, 1, 1))
    blank_lines = torch.rand(count, 1) * thinned.shape[1] / 2 * (torch.rand(count, 1) < BLANKED_SHARE)
    kept_lines = torch.arange(thinned.shape[1]) + 1 > blank_lines
    thinned = thinned * (light * kept_lines[..., None, None])
    # Each quarter of a batch turns its own way. Only square patches can be transposed and still stack.
    views = [part.flip(_some_of(1, 2)) for part in thinned.tensor_split(4)]
    square = thinned.shape[1] == thinned.shape[2]
    return torch.cat([view.transpose(1, 2) if square and _some_of(1) else view for view in views])


def _some_of(*axes: int) -> list[int]:
    return [axis for axis in axes if torch.rand(()) < 0.5]
