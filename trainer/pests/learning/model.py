"""A trap model: one ONNX file, which scores an insect's features, with a card in its metadata."""

from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from edge.arrays import Floats
from edge.errors import InputError
from edge.formats.model import open_session
from trainer.pests.counting.bodies import Body
from trainer.pests.counting.insects import Catch
from trainer.pests.counting.photo import Photo
from trainer.pests.learning.features import NAMES, describe

FORMAT_VERSION = 1
CARD_KEY = "grovewatch.trap"
INPUT, OUTPUT = "features", "score"
MAX_BYTES = 16 << 20
REMEDY = "give a model that `grovewatch pests train` wrote"


class TrapCard(Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    target: str
    features: tuple[str, ...]
    """The graph takes these, float32 (insects, features). Its score is above 0 for the target."""
    validation: dict[str, float] = {}


@dataclass(frozen=True)
class TrapModel:
    card: TrapCard
    session: Any

    def scores(self, features: Floats) -> Floats:
        """(insects,) from every feature that `describe` gives."""
        kept = np.ascontiguousarray(features[:, [NAMES.index(name) for name in self.card.features]], np.float32)
        return np.asarray(self.session.run([OUTPUT], {INPUT: kept})[0]).reshape(len(features))

    def pick(self, photo: Photo, catch: Catch) -> list[Body]:
        return list(compress(catch.insects, self.scores(describe(photo.rgb, catch)) > 0)) if catch.insects else []


def read_trap_model(path: Path) -> TrapModel:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, f"it is larger than the {MAX_BYTES >> 20} MB that a trap model may be", REMEDY)
    try:
        session = open_session(path.read_bytes(), str(path))
    except InputError as error:
        raise InputError(path, error.cause, REMEDY) from error
    try:
        fields = msgspec.json.decode(session.get_modelmeta().custom_metadata_map.get(CARD_KEY, "{}"), type=dict)
        if isinstance(version := fields.get("version"), int) and version > FORMAT_VERSION:
            raise InputError(path, f"it is a trap model of format version {version}", "upgrade Grovewatch")
        model = TrapModel(msgspec.convert(fields, TrapCard), session)
        model.scores(np.zeros((2, len(NAMES))))
    except InputError:
        raise
    except Exception as error:  # A faulty card, or a graph that fails: onnxruntime's errors share no narrower base.
        raise InputError(path, "it is not a trap model", REMEDY) from error
    return model
