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

SPECTRAL_SHARE = 0.25
"""Of a code's bits. More would drown a class that differs in texture alone."""

THRESHOLD_QUANTILES = (0.05, 0.95)


class HashNetwork(nn.Module):
    """Thinned patches of any size to (n, bits) codes in -1 to 1. As in the CNN, the mean spectrum has its own path."""

    def __init__(self, examples: Tensor, backbone: str, bits: int) -> None:
        super().__init__()
        self.whitening, self.backbone = Whitening(examples), BACKBONES[backbone]()
        means, features = self.whitening.means, self.backbone.features(self.whitening.textures)
        self.dropout = nn.Dropout(DROPOUT)
        self.dense = nn.Sequential(nn.Linear(features + means, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, bits))
        self.linear = nn.Linear(means, bits)

    def forward(self, thinned: Tensor) -> Tensor:
        return torch.tanh(self.activations(*self.whitening(thinned)))

    def activations(self, mean: Tensor, texture: Tensor, filled: Tensor) -> Tensor:
        # A network from video expects three colours, and gets grey.
        volume = self.backbone(torch.stack([texture] * self.backbone.channels, 1))
        # Components are not averaged as frames would be: each means something else.
        planes = torch.cat(volume.unbind(2), 1)
        features = masked_mean(planes, functional.max_pool2d(filled, self.backbone.stride, ceil_mode=True))
        summed: Tensor = self.linear(mean) + self.dense(torch.cat([mean, self.dropout(features)], 1))
        return summed


class Coder(nn.Module):
    """A trained network's codes, made to tell apart classes that it never saw.

    Every loss drives a class to a single code, and a new class lands on one of those. So each bit gets a threshold of
    its own, and together they count how far between the known classes a patch lies. The last bits skip the network:
    they are random cuts through the whitened mean spectrum, which keep what the training's labels gave no reason to.
    """

    cuts: Tensor
    thresholds: Tensor

    def __init__(self, network: HashNetwork) -> None:
        super().__init__()
        self.network, self.bits = network, network.linear.out_features
        spectral = round(SPECTRAL_SHARE * self.bits)
        self.learnt = self.bits - spectral
        cuts = torch.randn(network.whitening.means, spectral, generator=torch.Generator().manual_seed(0))
        self.register_buffer("cuts", functional.normalize(cuts, dim=0))
        self.register_buffer("thresholds", torch.zeros(self.bits))

    def forward(self, thinned: Tensor) -> Tensor:
        return torch.tanh(self.levels(thinned) - self.thresholds)

    def levels(self, thinned: Tensor) -> Tensor:
        """(n, bits), before the thresholds."""
        mean, texture, filled = self.network.whitening(thinned)
        return torch.cat([self.network.activations(mean, texture, filled)[:, : self.learnt], mean @ self.cuts], 1)

    def spread_thresholds(self, levels: Tensor) -> None:
        """Evenly through the range of these (n, bits) levels, for the learnt bits and for the spectral ones."""
        places = torch.cat([torch.linspace(0, 1, count) for count in (self.learnt, self.bits - self.learnt)])
        low, high = levels.quantile(torch.tensor(THRESHOLD_QUANTILES), dim=0)
        self.thresholds = torch.lerp(low, high, places)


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
