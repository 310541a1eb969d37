"""A trained network: its answers in torch, and the ONNX file that gives the same from plain reflectance."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
import torch
from msgspec import structs
from torch import Tensor, nn

from edge.arrays import Floats, Ints
from edge.formats.model import CODE, INPUT, PROBABILITIES, Model, ModelCard, card_to_metadata
from edge.pipeline.scoring import training_range
from trainer.deep.examples import Examples
from trainer.deep.front import thinning
from trainer.deep.hashing import Coder, HashNetwork, Vote
from trainer.export.graph import OPSETS

CARRIED_A_CLASS = 200
"""A hash model carries up to this many training examples' codes, to classify with no gallery."""

_BATCH_PIXELS = 2**15


@dataclass(frozen=True)
class Trained:
    network: nn.Module
    """From thinned patches to class scores, or to codes."""
    head: nn.Module
    """From those to probabilities."""
    examples: Examples

    @property
    def bits(self) -> int | None:
        return self.network.bits if isinstance(self.network, Coder) else None

    def outputs(self, thinned: Tensor) -> Floats:
        return in_batches(self.network, thinned).numpy()

    def probabilities(self, thinned: Tensor) -> Floats:
        return in_batches(nn.Sequential(self.network, self.head), thinned).numpy()

    def export(self, **card_fields: Any) -> Model:
        examples, roles = self.examples, self.examples.roles
        card = ModelCard(
            kind="hash" if self.bits else "cnn",
            wavelengths_nm=tuple(examples.wavelengths_nm.tolist()),
            classes=roles.classes,
            healthy=roles.healthy,
            alert_classes=roles.alert_classes,
            training_range=structs.replace(training_range(examples.spectra), typical=tuple(examples.typical.tolist())),
            patch=examples.shape,
            code_bits=self.bits,
            **card_fields,
        )
        outputs = [PROBABILITIES, CODE] if self.bits else [PROBABILITIES]
        sample = torch.ones(2, examples.shape.lines, examples.shape.samples, len(card.wavelengths_nm))
        content = io.BytesIO()
        # The tracing exporter takes a fraction of a second; its successor takes ten, and another package.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            torch.onnx.export(
                _Whole(self).eval(),
                (sample,),
                content,  # type: ignore[arg-type]
                input_names=[INPUT],
                output_names=outputs,
                dynamic_axes={name: {0: "n"} for name in (INPUT, *outputs)},
                opset_version=OPSETS[""],
                dynamo=False,
            )
        graph = onnx.load_from_string(content.getvalue())
        onnx.helper.set_model_props(graph, card_to_metadata(card))
        return Model(card, graph.SerializeToString())


class _Whole(nn.Module):
    def __init__(self, trained: Trained) -> None:
        super().__init__()
        self.thinning = torch.from_numpy(thinning(len(trained.examples.wavelengths_nm)))
        self.network, self.head, self.gives_code = trained.network, trained.head, trained.bits is not None

    def forward(self, reflectance: Tensor) -> tuple[Tensor, ...]:
        output = self.network(reflectance @ self.thinning)
        return (self.head(output), output) if self.gives_code else (self.head(output),)


def trained_hash(network: HashNetwork, examples: Examples) -> Trained:
    """Settles the codes' thresholds, and picks examples to vote."""
    rows, coder = in_turn(examples.truth, CARRIED_A_CLASS, np.random.default_rng(0)), Coder(network).eval()
    levels = in_batches(coder.levels, examples.take(rows).thinned)
    coder.spread_thresholds(levels)
    vote = Vote(levels - coder.thresholds, torch.from_numpy(examples.truth[rows]), len(examples.roles.classes))
    return Trained(coder, vote, examples)


def in_turn(truth: Ints, most: int, random: np.random.Generator) -> Ints:
    """Up to `most` rows of each class, drawn at random. The classes take turns, so that ties favour none."""
    drawn = [random.permutation(np.flatnonzero(truth == index))[:most] for index in np.unique(truth)]
    turns = np.concatenate([np.arange(len(rows)) + random.random(len(rows)) for rows in drawn])
    return np.concatenate(drawn)[np.argsort(turns)]


@torch.no_grad()
def in_batches(function: Callable[[Tensor], Tensor], thinned: Tensor) -> Tensor:
    size = max(1, _BATCH_PIXELS // (thinned.shape[1] * thinned.shape[2]))
    return torch.cat([function(batch) for batch in torch.split(thinned, size)])
