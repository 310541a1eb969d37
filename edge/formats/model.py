"""A model: one ONNX file, whose metadata holds a card that says what it takes and what its answers mean.

The graph takes "reflectance", float32 (n, bands) or, for a patch model, (n, lines, samples, bands), at the card's
wavelengths. It gives "probabilities" (n, classes), "code" (n, bits), or both.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Struct

from edge.arrays import Array, Floats
from edge.errors import InputError
from edge.formats.envi_header import MAX_BANDS
from edge.formats.model_layers import Layer, require

FORMAT_VERSION = 1
CARD_KEY = "grovewatch"
INPUT, PROBABILITIES, CODE = "reflectance", "probabilities", "code"

MAX_MODEL_BYTES = 512 * 2**20
"""A 3D ResNet-18, the largest that the trainer makes, is 130 MB."""

MAX_PATCH_VALUES = 2**24
"""Fifty times a patch of 50×50 with every band."""

RETRAIN = "give a model that `grovewatch train` wrote"


class TrainingRange(Struct, frozen=True):
    """What a model has seen; `edge.pipeline.scoring.guard` makes and applies it."""

    shape_low: tuple[float, ...]
    shape_high: tuple[float, ...]
    """Band by band, the bounds of a spectrum divided by its brightness."""
    brightness: tuple[float, float]
    """The bounds of the mean reflectance over the model's bands."""
    typical: tuple[float, ...]
    """The median reflectance, band by band, to which a flight's light can be levelled."""


class PatchShape(Struct, frozen=True):
    lines: Annotated[int, Meta(ge=1)]
    samples: Annotated[int, Meta(ge=1)]
    pixel_m: Annotated[float, Meta(gt=0)] | None = None
    """The ground size of the training pixels, where known."""


class ModelCard(Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    kind: str
    """As given to `train --model`."""
    wavelengths_nm: tuple[Annotated[float, Meta(gt=0)], ...]
    classes: tuple[str, ...]
    """In the order of the graph's probabilities."""
    healthy: str | None = None
    alert_classes: tuple[str, ...] = ()
    """The alert probability is the sum of theirs. Empty for a model that raises no alerts."""
    threshold: Annotated[float, Meta(ge=0, le=1)] = 0.5
    """A tree is suspect when its pooled alert probability reaches this."""
    validation: dict[str, float | None] = {}
    """Figures by name, such as balanced_accuracy; None where one could not be computed."""
    notes: tuple[str, ...] = ()
    """Sentences for whoever flies it: how it was validated, which bands stood in for others."""
    training_range: TrainingRange | None = None
    layers: tuple[Layer, ...] = ()
    """What the graph computes, for the fused kernel. Without them, onnxruntime runs the graph."""
    patch: PatchShape | None = None
    code_bits: Annotated[int, Meta(ge=1)] | None = None
    """The length of the graph's "code", if it gives one."""

    def __post_init__(self) -> None:
        width = len(self.wavelengths_nm)
        require(0 < width <= MAX_BANDS, f"it lists no wavelengths, or more than {MAX_BANDS}")
        if self.patch:
            values = self.patch.lines * self.patch.samples * width
            require(values <= MAX_PATCH_VALUES, f"its patch is larger than {MAX_PATCH_VALUES:,} values")
        require(len(set(self.classes)) == len(self.classes), "it lists a class twice")
        require({*self.alert_classes, self.healthy} <= {*self.classes, None}, "it names a class that it does not list")
        if seen := self.training_range:
            lengths = {len(seen.shape_low), len(seen.shape_high), len(seen.typical)}
            require(lengths == {width}, "its training range has other bands")
        for layer in self.layers:
            width = layer.width(width)
        require(not self.layers or width == len(self.classes), "its last layer does not give a score for each class")

    @property
    def alerts(self) -> Array:
        """(classes,) True for each class that raises an alert."""
        return np.array([name in self.alert_classes for name in self.classes], bool)


@dataclass(frozen=True)
class Model:
    card: ModelCard
    graph: bytes
    """The whole ONNX file."""
    source: str = "model"

    def __repr__(self) -> str:
        card = self.card
        return f"<Model {self.source}: {card.kind} on {len(card.wavelengths_nm)} bands, for {', '.join(card.classes)}>"

    @cached_property
    def digest(self) -> str:
        """Tells this model from every other."""
        return hashlib.sha256(self.graph).hexdigest()

    @cached_property
    def session(self) -> Any:
        return open_session(self.graph, self.source)

    def run(self, reflectance: Floats, output: str = PROBABILITIES) -> Floats:
        """One of the graph's outputs, through onnxruntime on one core."""
        return np.asarray(self.session.run([output], {INPUT: np.ascontiguousarray(reflectance, np.float32)})[0])


def card_to_metadata(card: ModelCard) -> dict[str, str]:
    """For `onnx.helper.set_model_props`."""
    return {CARD_KEY: msgspec.json.encode(card, enc_hook=lambda array: array.tolist()).decode()}


def card_from_metadata(metadata: dict[str, str], source: str) -> ModelCard:
    if CARD_KEY not in metadata:
        raise InputError(source, "this ONNX file has no model card", f"{RETRAIN}, or see docs/model-format.md")
    try:
        version = msgspec.json.decode(metadata[CARD_KEY], type=_Versioned).version
        if version > FORMAT_VERSION:
            cause = f"it is a model of format version {version}, and this release reads up to {FORMAT_VERSION}"
            raise InputError(source, cause, "upgrade Grovewatch")
        return msgspec.json.decode(metadata[CARD_KEY], type=ModelCard, dec_hook=_decode_array)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(source, f"its model card is faulty ({error})", RETRAIN) from error


def read_model(path: Path) -> Model:
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise InputError(path, f"it is larger than the {MAX_MODEL_BYTES >> 20} MB that a model may be", RETRAIN)
    graph = path.read_bytes()
    session = open_session(graph, str(path))
    model = Model(card_from_metadata(session.get_modelmeta().custom_metadata_map, str(path)), graph, str(path))
    vars(model)["session"] = session  # Opening a large graph twice would take seconds.
    _check_graph(model)
    return model


class _Versioned(Struct):
    version: int


def _decode_array(_: type, nested: object) -> Array:
    array = np.array(nested)
    require(array.dtype.kind in "if" and np.all(np.abs(array) < 1e30), "an array holds something other than numbers")
    return array


def open_session(graph: bytes, source: str) -> Any:
    """An onnxruntime session on one core."""
    import onnxruntime  # 35 ms that a flight without a model need not pay

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # The other cores record and send.
    options.log_severity_level = 4  # Faults are raised; it need not print them too.
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise InputError(source, "it is not an ONNX model that onnxruntime can load", RETRAIN) from error


def _check_graph(model: Model) -> None:
    """Refuse on the ground a graph that would fail on the first frame."""
    card = model.card
    shape = (2, *((card.patch.lines, card.patch.samples) if card.patch else ()), len(card.wavelengths_nm))
    output, width = (CODE, card.code_bits) if card.code_bits else (PROBABILITIES, len(card.classes))
    cause = f'its graph does not turn "{INPUT}" of {shape[-1]} bands into "{output}" of {width}, as its card says'
    try:
        answer = model.run(np.full(shape, 0.3, np.float32), output)
    except Exception as error:  # as above
        raise InputError(model.source, cause, RETRAIN) from error
    if answer.shape != (2, width):
        raise InputError(model.source, cause, RETRAIN)
