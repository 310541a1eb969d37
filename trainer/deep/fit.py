"""Training one network on one set of examples."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn

from edge.arrays import Mask
from trainer.deep.augment import augment
from trainer.deep.cnn import LeNet
from trainer.deep.examples import Examples
from trainer.deep.hashing import HashNetwork
from trainer.deep.losses import LOSSES, same_patch
from trainer.deep.trained import Trained, in_batches, trained_hash
from trainer.folds import deal_folds

BATCH, LEAST_STEPS = 32, 10
"""An epoch is at least this many batches, so that a few dozen patches are still seen in enough views."""

RATE, WEIGHT_DECAY, LABEL_SMOOTHING = 3e-3, 0.05, 0.05

RESNET18_RATE = 3e-4
"""Faster, its wide layers diverge, and pretrained weights are lost in the first steps."""

PATIENCE = 10
"""Epochs without a better held-back loss before stopping."""

AMPLE_GROUPS, LEAST_GROUPS = 200, 20
"""Of each class, for early stopping. The fifth that it holds back is worth more as lessons, unless groups are ample or
the run is longer than usual, and so has time to overfit. Below the least, a fifth says nothing about when to stop."""

CLOSING_EPOCHS = 5
"""After stopping, the patches that were held back are learnt from too."""


@dataclass(frozen=True)
class Recipe:
    kind: str = "cnn"
    epochs: int = 30
    network: str = "small"
    loss: str = "dch"
    bits: int = 64
    weights: dict[str, Tensor] = field(default_factory=dict)
    """For the hash network's backbone to start from."""
    unlabelled: Tensor | None = None
    """Thinned patches to pretrain the hash network on."""


class Fit:
    """Run `epochs()` as far as there is time for; `best()` can be had at any point."""

    def __init__(self, examples: Examples, recipe: Recipe, seed: int) -> None:
        torch.manual_seed(seed)
        self._examples, self._recipe, self._truth = examples, recipe, torch.from_numpy(examples.truth)
        self._watched = _held_back(examples, recipe, seed)
        self._rate = RESNET18_RATE if recipe.network == "resnet18" else RATE
        self._network, self._loss = _build(examples, recipe)
        self._kept: nn.Module | None = None
        self.held_back_losses: list[float] = []

    def epochs(self) -> Iterator[None]:
        """Yields after each epoch."""
        if self._recipe.unlabelled is not None:
            yield from self._pretrain(self._recipe.unlabelled)
        for _ in self._learn(~self._watched, self._recipe.epochs, self._rate):
            since_best = self._watch() if self._watched.any() else self._keep()
            yield
            if since_best >= PATIENCE:
                break
        if self._watched.any():
            self._network = copy.deepcopy(self._kept or self._network)
            yield from self._learn(np.ones_like(self._watched), CLOSING_EPOCHS, self._rate / 3)
            self._keep()

    def best(self) -> Trained | None:
        """None before the first epoch has ended."""
        if isinstance(self._kept, HashNetwork):
            return trained_hash(self._kept, self._examples)
        return None if self._kept is None else Trained(self._kept, nn.Softmax(1), self._examples)

    def _keep(self) -> int:
        self._kept = copy.deepcopy(self._network).eval()
        self._kept.zero_grad()
        return 0

    def _watch(self) -> int:
        """Keeps the weights if they are the best yet on the held-back patches. Gives the epochs since the best."""
        rows = torch.from_numpy(np.flatnonzero(self._watched))
        outputs = in_batches(self._network.eval(), self._examples.thinned[rows])
        parts = math.ceil(len(rows) / (8 * BATCH))  # A loss over pairs grows as their number squared.
        with torch.no_grad():
            losses = [self._loss(outputs[part::parts], self._truth[rows][part::parts]) for part in range(parts)]
        self.held_back_losses.append(float(torch.stack(losses).mean()))
        return int(np.argmin(self.held_back_losses[::-1])) or self._keep()

    def _learn(self, rows: Mask, epochs: int, rate: float) -> Iterator[None]:
        """Every class is drawn as often as any other."""
        truth = self._examples.truth
        chances = torch.from_numpy(rows / np.bincount(truth[rows], minlength=truth.max() + 1).clip(1)[truth])

        def batch_loss() -> Tensor:
            batch = torch.multinomial(chances, BATCH, replacement=True)
            loss: Tensor = self._loss(self._network(augment(self._examples.thinned[batch])), self._truth[batch])
            return loss

        return self._descend(batch_loss, int(rows.sum()), epochs, rate)

    def _pretrain(self, thinned: Tensor) -> Iterator[None]:
        def batch_loss() -> Tensor:
            batch = thinned[torch.randperm(len(thinned))[:BATCH]]
            return same_patch(self._network(augment(batch)), self._network(augment(batch)))

        return self._descend(batch_loss, len(thinned), self._recipe.epochs, self._rate)

    def _descend(self, batch_loss: Callable[[], Tensor], patches: int, epochs: int, rate: float) -> Iterator[None]:
        steps = max(LEAST_STEPS, math.ceil(patches / BATCH))
        parameters: Iterable[Tensor] = [*self._network.parameters(), *self._loss.parameters()]
        optimiser = torch.optim.AdamW(parameters, rate, weight_decay=WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=epochs * steps, pct_start=0.15)
        for _ in range(epochs):
            self._network.train()
            for _ in range(steps):
                optimiser.zero_grad()
                torch.autograd.backward(batch_loss())
                optimiser.step()
                schedule.step()
            yield


def fit(examples: Examples, recipe: Recipe, seed: int, after_epoch: Callable[[], None] = lambda: None) -> Trained:
    fitting = Fit(examples, recipe, seed)
    for _ in fitting.epochs():
        after_epoch()
    trained = fitting.best()
    assert trained is not None
    return trained


def most_epochs(examples: Examples, recipe: Recipe) -> int:
    return recipe.epochs * (1 if recipe.unlabelled is None else 2) + CLOSING_EPOCHS * _stops_early(examples, recipe)


def _build(examples: Examples, recipe: Recipe) -> tuple[nn.Module, nn.Module]:
    """A network and its loss."""
    classes = len(examples.roles.classes)
    if recipe.kind == "cnn":
        return LeNet(examples.thinned, classes), nn.CrossEntropyLoss(label_smoothing=LABEL_SMOOTHING)
    network = HashNetwork(examples.thinned, recipe.network, recipe.bits)
    network.backbone.load_state_dict(recipe.weights, strict=False)
    return network, LOSSES[recipe.loss](recipe.bits, classes)


def _stops_early(examples: Examples, recipe: Recipe) -> bool:
    groups = np.arange(len(examples)) if examples.groups is None else examples.groups
    fewest = min(len(set(groups[examples.truth == index])) for index in range(len(examples.roles.classes)))
    return fewest >= (LEAST_GROUPS if recipe.epochs > Recipe.epochs else AMPLE_GROUPS)


def _held_back(examples: Examples, recipe: Recipe, seed: int) -> Mask:
    """(n,) a fifth of the groups, to stop by."""
    if not _stops_early(examples, recipe):
        return np.zeros(len(examples), bool)
    return np.asarray(deal_folds(examples.truth, examples.groups, examples.roles.classes, seed, examples.source) == 0)
