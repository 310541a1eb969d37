"""Naming a patch after the labelled examples that look most like it. Adding examples needs no retraining."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from msgspec import structs

from edge.arrays import Floats, Image, Ints, Mask
from edge.errors import InputError
from edge.formats.cells import plain
from edge.formats.gallery import Gallery, GalleryCard
from edge.formats.model import Model
from edge.formats.npz import MAX_TEXT
from edge.formats.patches import Patches
from edge.pipeline.patches.hamming import NEIGHBOURS, nearest
from edge.pipeline.patches.scorer import LEAST_FILLED, PatchScorer
from edge.pipeline.scoring.guard import out_of_range, training_range
from edge.pipeline.scoring.picture import BLUE_GREEN_RED_NM

UNKNOWN = "unknown"

RADIUS_SHARE = 0.25
"""Of the bits. Unrelated codes differ in half; at 64 bits, one pair in 25,000 comes within a quarter by chance."""

VOTES = tuple(1 + 1e-3 / 2**rank for rank in range(NEIGHBOURS))
"""Nearest first. The surplus only breaks a tie, for the class that has the nearest example."""

WHITE_REFLECTANCE = 0.3
"""One exposure for every picture, so that they can be compared. Leaves stay below 0.2 in visible light."""

Label = TypeVar("Label", bound=Hashable)


@dataclass(frozen=True, slots=True)
class Answer:
    label: str
    """The majority's class, or "unknown"."""
    rows: Ints
    """The nearest examples' places in the gallery, nearest first; of equals, the one added first."""
    distances: Ints
    """In bits."""
    reason: str | None = None
    """Why it is unknown."""


def majority(nearest_first: Sequence[Label]) -> Label:
    tally = dict.fromkeys(nearest_first, 0.0)
    for label, vote in zip(nearest_first, VOTES, strict=False):
        tally[label] += vote
    return max(tally, key=tally.__getitem__)


def add_examples(gallery: Gallery | None, model: Model, patches: Patches, origins: Sequence[str]) -> Gallery:
    """A gallery with these labelled patches too. One that it holds already gets the new label, not a second vote."""
    assert patches.labels is not None
    scorer = _scorer(model, patches, gallery)
    codes, spectra = scorer.codes(patches.reflectance), scorer.spectra(patches.reflectance)
    labels = np.array([plain(label) for label in patches.labels.tolist()])
    if (blank := np.flatnonzero(np.isnan(spectra[:, 0]))).size:
        raise InputError(patches.source, f"patches[{blank[0]}] is over {1 - LEAST_FILLED:.0%} blank", "remove it")
    if UNKNOWN in labels:
        raise InputError(patches.source, f'"{UNKNOWN}" is the answer for a patch like none', "choose another label")
    if not all(label.isprintable() and len(label) <= MAX_TEXT for label in np.unique(labels).tolist()):
        cause = f"a label is unprintable, or longer than {MAX_TEXT} characters"
        raise InputError(patches.source, cause, "choose another label")
    assert model.card.code_bits is not None
    ranges = tuple(training_range(spectra[labels == label]) for label in np.unique(labels))
    card = GalleryCard(model_name=model.source, model_digest=model.digest, bits=model.card.code_bits, ranges=ranges)
    added = Gallery(card, codes, labels, np.array(origins), pictures(scorer, patches.reflectance))
    return _joined(gallery, added) if gallery else added


def look_up(gallery: Gallery, model: Model, patches: Patches) -> list[Answer]:
    scorer = _scorer(model, patches, gallery)
    spectra, answers = scorer.spectra(patches.reflectance), []
    strange = _outside_every_range(gallery, model, spectra)
    for index, code in enumerate(scorer.codes(patches.reflectance)):
        rows, distances = nearest(gallery.codes, code)
        # Far examples do not vote, or a class of two could never outvote three strangers.
        voters = gallery.labels[rows[distances <= RADIUS_SHARE * gallery.card.bits]].tolist()
        reason = None if voters else "its code is far from every example's"
        if np.isnan(spectra[index, 0]):
            reason = "it is mostly blank"
        elif strange[index]:
            reason = "its spectrum is unlike every example's"
        answers.append(Answer(UNKNOWN if reason else majority(voters), rows, distances, reason))
    return answers


def pictures(scorer: PatchScorer, patches: Floats) -> Image:
    """(n, lines, samples, 3) BGR of what the model sees; black where blank."""
    distances_nm = np.abs(np.array(scorer.model.card.wavelengths_nm) - np.array(BLUE_GREEN_RED_NM)[:, None])
    colours = np.concatenate([batch[..., distances_nm.argmin(axis=1)] for batch in scorer.batches(patches)])
    return np.asarray(255 * np.sqrt(np.nan_to_num(colours / WHITE_REFLECTANCE).clip(0, 1)), np.uint8)


def _scorer(model: Model, patches: Patches, gallery: Gallery | None) -> PatchScorer:
    if gallery and gallery.card.model_digest != model.digest:
        made_by = f"{gallery.card.model_name!r} ({gallery.card.model_digest[:12]})"
        cause = f"its codes were made by {made_by}, and {model.source} ({model.digest[:12]}) is another model"
        raise InputError(gallery.source, cause, "use that model, or add the examples to a new gallery")
    scorer = PatchScorer(model, patches.wavelengths_nm, patches.source)
    scorer.check(patches)
    return scorer


def _outside_every_range(gallery: Gallery, model: Model, spectra: Floats) -> Mask:
    """A network gives even asphalt the code of some class that it knows, so the spectrum is checked as well."""
    strange = np.ones(len(spectra), bool)
    for seen in gallery.card.ranges:
        strange[strange] = out_of_range(structs.replace(model.card, training_range=seen), spectra[strange])
    return strange


def _joined(gallery: Gallery, added: Gallery) -> Gallery:
    again = {picture.tobytes() + code.tobytes() for picture, code in zip(added.pictures, added.codes, strict=True)}
    kept = np.ones(len(gallery.codes), bool)
    for row in np.flatnonzero(np.isin(gallery.codes[:, 0], added.codes[:, 0])):
        kept[row] = gallery.pictures[row].tobytes() + gallery.codes[row].tobytes() not in again
    ranges = tuple(dict.fromkeys(gallery.card.ranges + added.card.ranges))
    return Gallery(
        structs.replace(gallery.card, ranges=ranges),
        np.concatenate([gallery.codes[kept], added.codes]),
        np.concatenate([gallery.labels[kept], added.labels]),
        np.concatenate([gallery.origins[kept], added.origins]),
        np.concatenate([gallery.pictures[kept], added.pictures]),
        gallery.source,
    )
