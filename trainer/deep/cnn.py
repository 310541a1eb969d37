"""The mosaic virus study's LeNet: 32 kernels of 7×7, 4×4 max pooling, 64 kernels of 5×5, then dense layers."""

import torch
from torch import Tensor, nn

from trainer.deep.front import Whitening, masked_mean

HIDDEN, DROPOUT = 64, 0.5


class LeNet(nn.Module):
    """Thinned patches of any size to (n, classes) scores.

    The convolutions see the texture alone and are averaged over the patch. The mean spectrum joins them at the dense
    layers and has a linear path of its own, so that a few hundred patches are enough to match a linear model.
    """

    def __init__(self, examples: Tensor, classes: int) -> None:
        super().__init__()
        self.whitening = Whitening(examples)
        means = self.whitening.means
        self.convolutions = nn.Sequential(
            nn.Conv2d(self.whitening.textures, 32, 7, padding=3),
            nn.MaxPool2d(4, ceil_mode=True),
            nn.ReLU(),
            nn.Conv2d(32, 64, 5, padding=2),
            nn.ReLU(),
        )
        self.pool = nn.MaxPool2d(4, ceil_mode=True)
        self.dropout = nn.Dropout(DROPOUT)
        self.dense = nn.Sequential(
            nn.Linear(64 + means, HIDDEN), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(HIDDEN, classes)
        )
        self.linear = nn.Linear(means, classes, bias=False)
        nn.init.zeros_(self.linear.weight)

    def forward(self, thinned: Tensor) -> Tensor:
        mean, texture, filled = self.whitening(thinned)
        features = masked_mean(self.convolutions(texture), self.pool(filled))
        scores: Tensor = self.linear(mean) + self.dense(torch.cat([mean, self.dropout(features)], 1))
        return scores
