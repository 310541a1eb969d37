"""The pod borer study's network: a 3D residual network that ends in a hash layer, and the vote among its codes."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge.pipeline.patches.gallery import VOTES
from trainer.deep.front import Whitening, masked_mean
from trainer.deep.resnet import ResNet

BACKBONES: dict[str, Callable[[], ResNet]] = {
    "small": lambda: ResNet(1, (3, 5, 5), (8, 16), blocks=1),
    "resnet18": lambda: ResNet(3, (3, 7, 7), (64, 128, 256, 512), blocks=2),
}
HIDDEN, DROPOUT = 128, 0.3


class HashNetwork(nn.Module):
    """Thinned patches of any size to (n, bits) codes in -1 to 1. As in the CNN, the mean spectrum has its own path."""

    thresholds: Tensor

    def __init__(self, examples: Tensor, backbone: str, bits: int) -> None:
        super().__init__()
        self.whitening, self.backbone = Whitening(examples), BACKBONES[backbone]()
        means, features = self.whitening.means, self.backbone.features(self.whitening.textures)
        self.dropout = nn.Dropout(DROPOUT)
        self.dense = nn.Sequential(nn.Linear(features + means, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, bits))
        self.linear = nn.Linear(means, bits)
        self.register_buffer("thresholds", torch.zeros(bits))

    def forward(self, thinned: Tensor) -> Tensor:
        return torch.tanh(self.activations(thinned) - self.thresholds)

    def activations(self, thinned: Tensor) -> Tensor:
        mean, texture, filled = self.whitening(thinned)
        # A network from video expects three colours, and gets grey.
        volume = self.backbone(torch.stack([texture] * self.backbone.channels, 1))
        # Components are not averaged as frames would be: each means something else.
        planes = torch.cat(volume.unbind(2), 1)
        features = masked_mean(planes, functional.max_pool2d(filled, self.backbone.stride, ceil_mode=True))
        summed: Tensor = self.linear(mean) + self.dense(torch.cat([mean, self.dropout(features)], 1))
        return summed

    def spread_thresholds(self, activations: Tensor) -> None:
        """Move every other bit's threshold from 0 to its own place in the range of these (n, bits) activations.

        Every loss drives a class to a single code, and a class that was never trained on lands on one of those. Spread
        out, the bits count how far between the known classes a patch lies, so a new class gets codes of its own.
        """
        low, high = activations[:, 1::2].quantile(torch.tensor([0.05, 0.95]), dim=0)
        self.thresholds[1::2] = torch.lerp(low, high, torch.linspace(0, 1, len(low)))


class Vote(nn.Module):
    """(n, bits) codes to (n, classes) shares of the vote of the nearest examples, as in a gallery."""

    signs: Tensor
    ballots: Tensor
    lateness: Tensor
    weights: Tensor

    def __init__(self, codes: Tensor, truth: Tensor, classes: int) -> None:
        super().__init__()
        weights = torch.tensor(VOTES[: len(truth)], dtype=torch.float32)
        self.voters = len(weights)
        self.register_buffer("signs", _signs(codes).T.contiguous())
        self.register_buffer("ballots", functional.one_hot(truth, classes).float())
        self.register_buffer("lateness", torch.arange(len(truth)) / len(truth))  # Of equals, the earlier is nearer.
        self.register_buffer("weights", (weights / weights.sum())[:, None])

    def forward(self, codes: Tensor) -> Tensor:
        nearest = (_signs(codes) @ self.signs - self.lateness).topk(self.voters).indices
        return (self.ballots[nearest] * self.weights).sum(1)


def _signs(codes: Tensor) -> Tensor:
    return 2 * (codes > 0).float() - 1
