"""What a hash network is trained to minimise. Each takes (n, bits) codes in -1 to 1, and (n,) class numbers."""

from collections.abc import Callable

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn
from torch.nn import functional

_TINY = 1e-4


class Cauchy(nn.Module):
    """DCH: pulls a class into a small Hamming ball, under a heavy-tailed likelihood that forgives outliers."""

    gamma, quantisation = 20.0, 0.1

    def forward(self, codes: Tensor, truth: Tensor) -> Tensor:
        bits, unit = codes.shape[1], functional.normalize(codes)
        distance, alike = _pairs((bits / 2 * (1 - unit @ unit.T)).clamp(min=_TINY), truth)
        # Like and unlike pairs weigh the same in all, however few the like ones are.
        weight = torch.where(alike, 1 / alike.sum().clamp(min=1), 1 / (~alike).sum().clamp(min=1))
        pairs = alike * torch.log(distance / self.gamma) + torch.log1p(self.gamma / distance)
        from_corner = bits / 2 * (1 - unit.abs().sum(1) / bits**0.5)
        return (weight * pairs).sum() + self.quantisation * torch.log1p(from_corner / self.gamma).mean()


class Contrastive(nn.Module):
    """DSH: like pairs together, unlike pairs at least half their bits apart."""

    quantisation = 0.1

    def forward(self, codes: Tensor, truth: Tensor) -> Tensor:
        squared, alike = _pairs((codes[:, None] - codes).square().sum(2), truth)
        pairs = torch.where(alike, squared, (2 * codes.shape[1] - squared).relu()) / 2
        return pairs.mean() + self.quantisation * (codes.abs() - 1).abs().mean()


class CentralSimilarity(nn.Module):
    """CSQ: each class towards its own row of a Hadamard matrix."""

    quantisation = 1e-4
    centres: Tensor

    def __init__(self, bits: int, classes: int) -> None:
        super().__init__()
        rows = torch.from_numpy(hadamard(bits)).float()
        self.register_buffer("centres", torch.cat([rows, -rows])[:classes])

    def forward(self, codes: Tensor, truth: Tensor) -> Tensor:
        to_centre = functional.binary_cross_entropy((codes + 1) / 2, (self.centres[truth] + 1) / 2)
        return to_centre + self.quantisation * (codes.abs() - 1).square().mean()


class CrossEntropy(nn.Module):
    """A linear classifier on the codes, thrown away after training."""

    def __init__(self, bits: int, classes: int) -> None:
        super().__init__()
        self.classifier = nn.Linear(bits, classes)

    def forward(self, codes: Tensor, truth: Tensor) -> Tensor:
        return functional.cross_entropy(self.classifier(codes), truth)


LOSSES: dict[str, Callable[[int, int], nn.Module]] = {
    "dch": lambda bits, classes: Cauchy(),
    "dsh": lambda bits, classes: Contrastive(),
    "csq": CentralSimilarity,
    "ce": CrossEntropy,
}
"""By name, from the numbers of bits and classes."""


def same_patch(first: Tensor, second: Tensor, temperature: float = 0.2) -> Tensor:
    """Needs no labels: the codes of two views of a patch should be nearer than those of other patches (InfoNCE)."""
    similarity = functional.normalize(first) @ functional.normalize(second).T / temperature
    own = torch.arange(len(first))
    return (functional.cross_entropy(similarity, own) + functional.cross_entropy(similarity.T, own)) / 2


def _pairs(matrix: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """An (n, n) matrix's entry for each distinct pair, and whether the pair is of one class."""
    first, second = torch.triu_indices(len(truth), len(truth), 1)
    return matrix[first, second], truth[first] == truth[second]
