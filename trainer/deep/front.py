"""What both networks do first: smooth and thin the bands, then whiten their logarithms.

Reflectance is channels-last, (n, lines, samples, bands), and a blank pixel is NaN or 0.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from edge.arrays import Floats
from trainer.steps.smoothing import SavitzkyGolay

THINNED_BANDS = 25
"""Every fifth of the camera's bands, as in the mosaic virus study: 20 nm apart, about its widest band's width."""

MEAN_COMPONENTS, TEXTURE_COMPONENTS = 16, 6
"""Later components are noise, which whitening would raise to the level of the signal. A mean has less than a pixel."""

MEAN_NOISE = 0.3
"""Added to the whitened mean in training, so that a patch cannot be memorised by it."""

DARK_OFFSET = 0.005
"""Added before the logarithm. Reflectance below it is sensor noise, which the logarithm would blow up."""

LEAST_SPREAD = 0.015
"""In log reflectance. Along a component, this is 0.3% a band: no calibration repeats more closely, so a component that
varies less is not raised in full."""

WIDEST_CROWN_PX = 15
"""A patch up to this size is a crown among its neighbours. Its label is about its middle, and so is its mean."""

LEAST_FOCUS_PX = 1.5
"""The standard deviation of the weights in that mean: it spans a crown from 50 m, and a sixth of a wider patch."""

_FITTED_PIXELS = 200_000


def thinning(bands: int) -> Floats:
    """(bands, thinned) Savitzky-Golay smoothing, then the mean of each run of bands. Skipping would keep noise."""
    if bands <= THINNED_BANDS:
        return np.eye(bands, dtype=np.float32)  # Bands so few are too far apart to smooth one another.
    smoothing = SavitzkyGolay().fit(np.eye(bands)).matrix_
    return np.stack([run.mean(axis=0) for run in np.array_split(smoothing, THINNED_BANDS)], axis=1, dtype=np.float32)


class Whitening(nn.Module):
    """Splits a thinned patch into its mean spectrum and its texture, each as principal components of log reflectance.

    Light is a factor, so after the logarithm it moves the mean alone, and the texture not at all.
    """

    centre: Tensor
    mean_axes: Tensor
    texture_axes: Tensor

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        side = max(examples.shape[1:3])
        self.focus_px = max(LEAST_FOCUS_PX, side / 6) if side <= WIDEST_CROWN_PX else math.inf
        mean, texture, filled = _split(examples[:: 1 + examples[..., 0].numel() // _FITTED_PIXELS], self.focus_px)
        pixels, centre = texture[filled[..., 0] > 0].double(), mean.mean(0)
        between, within = (rows.T @ rows / len(rows) for rows in ((mean - centre).double(), pixels))
        self.register_buffer("centre", centre)
        # A few patches cannot fix sixteen axes, but their thousands of pixels can.
        self.register_buffer("mean_axes", _axes(between + within, between, MEAN_COMPONENTS))
        self.register_buffer("texture_axes", _axes(within, within, TEXTURE_COMPONENTS))
        self.means, self.textures = self.mean_axes.shape[1], self.texture_axes.shape[1]

    def forward(self, thinned: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The mean (n, means), the texture (n, textures, lines, samples), and what is filled (n, 1, lines, samples)."""
        mean, texture, filled = _split(thinned, self.focus_px)
        mean = (mean - self.centre) @ self.mean_axes
        if self.training:
            mean = mean + MEAN_NOISE * torch.randn_like(mean)
        return mean, (texture @ self.texture_axes).permute(0, 3, 1, 2), filled.permute(0, 3, 1, 2)


def masked_mean(features: Tensor, filled: Tensor) -> Tensor:
    """(n, channels) from (n, channels, lines, samples), weighted by (n, 1, lines, samples)."""
    return (features * filled).sum((2, 3)) / filled.sum((2, 3)).clamp(min=1)


def _split(thinned: Tensor, focus_px: float) -> tuple[Tensor, Tensor, Tensor]:
    """Log reflectance as each patch's mean and each pixel's difference from it, which is 0 where it is blank."""
    seen = thinned.sum(3, keepdim=True) > 0  # NaN compares false.
    logs, filled = (torch.where(seen, thinned, 0).clamp(min=0) + DARK_OFFSET).log(), seen.float()
    down, across = ((torch.arange(side) - (side - 1) / 2) / focus_px for side in thinned.shape[1:3])
    weights = filled * torch.exp(-(down[:, None] ** 2 + across**2) / 2)[..., None]
    mean = (logs * weights).sum((1, 2)) / weights.sum((1, 2)).clamp(min=1e-9)
    return mean, (logs - mean[:, None, None]) * filled, filled


def _axes(ranked_by: Tensor, scaled_by: Tensor, count: int) -> Tensor:
    """(bands, count) the main axes of one covariance, scaled to give unit spread under another."""
    axes = torch.linalg.eigh(ranked_by)[1].flip(1)[:, :count]
    spread = ((axes.T @ scaled_by @ axes).diagonal() + LEAST_SPREAD**2).sqrt()
    return torch.div(axes, spread).float()
