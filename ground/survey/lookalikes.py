"""The inspected trees that look most like a given one, in any block."""

import numpy as np

from edge.arrays import Array, Floats
from edge.errors import InputError
from edge.formats.model import Model
from edge.pipeline.patches import PatchScorer, nearest
from edge.records.flight import Preview
from ground.survey.block import Block
from ground.survey.orchard import Orchard
from ground.survey.records import BlockTree, Verdict
from ground.survey.store import Store

SHOWN = 5
COMPARED_NM = np.arange(498, 891, 8)  # The camera is noisy below these, and droops above.
DARKEST = 0.005  # Reflectance under this is noise, which a logarithm would magnify.

Inspected = tuple[Block, BlockTree, Verdict]


class LookAlikes:
    def __init__(self, model: Model | None) -> None:
        if model and not model.card.code_bits:
            raise InputError(model.source, "it makes no hash codes", "train one with --model hash, or give no model")
        self._model = model
        self._scorers: dict[bytes, PatchScorer] = {}
        self._codes: dict[tuple[str, int], Array] = {}

    def of(self, orchard: Orchard, tree: BlockTree) -> tuple[str, list[Inspected]]:
        """How they were compared, and the nearest first. Patches come after landing; until then, spectra serve."""
        store = orchard.store
        inspected = [
            (block, other, verdict)
            for block in orchard.blocks.values()
            for other, verdict in block.findings()
            if other.id != tree.id
        ]
        try:
            by_code = self._by_code(store, tree, inspected)
        except InputError as error:
            return f"spectrum, because the hash model does not fit ({error.cause})", _by_spectrum(
                store, tree, inspected
            )
        return ("hash code", by_code) if by_code else ("spectrum", _by_spectrum(store, tree, inspected))

    def _by_code(self, store: Store, tree: BlockTree, inspected: list[Inspected]) -> list[Inspected]:
        query = self._code(store, tree.flight, tree.sighting)
        if query is None:
            return []
        coded = [
            (one, code) for one in inspected if (code := self._code(store, one[2].flight, one[2].sighting)) is not None
        ]
        if not coded:
            return []
        found, _ = nearest(np.array([code for _, code in coded]), query, min(SHOWN, len(coded)))
        return [coded[index][0] for index in found]

    def _code(self, store: Store, flight: str, sighting: int) -> Array | None:
        if self._model and (flight, sighting) not in self._codes and (evidence := store.evidence(flight, sighting)):
            bands = evidence.wavelengths_nm.tobytes()
            if bands not in self._scorers:
                self._scorers[bands] = PatchScorer(self._model, evidence.wavelengths_nm, "the flight")
            self._scorers[bands].check_pixel_size(evidence.pixel_m)
            self._codes[flight, sighting] = self._scorers[bands].codes(evidence.patch[None])[0]
        return self._codes.get((flight, sighting))


def _by_spectrum(store: Store, tree: BlockTree, inspected: list[Inspected]) -> list[Inspected]:
    query = _shape(store.preview(tree.flight, tree.sighting))
    if query is None:
        return []
    shapes = (_shape(store.preview(verdict.flight, verdict.sighting)) for _, _, verdict in inspected)
    distances = {index: float(np.linalg.norm(shape - query)) for index, shape in enumerate(shapes) if shape is not None}
    return [inspected[index] for index in sorted(distances, key=distances.__getitem__)[:SHOWN]]


def _shape(preview: Preview | None) -> Floats | None:
    """The spectrum's logarithm less its mean: blind to brightness, and as keen on the dark red as on the infrared."""
    if preview is None or not (known := np.isfinite(preview.spectrum)).any():
        return None
    spectrum = np.interp(COMPARED_NM, preview.wavelengths_nm[known], preview.spectrum[known])
    logarithm = np.log(np.maximum(spectrum, DARKEST))
    return np.asarray(logarithm - logarithm.mean())
