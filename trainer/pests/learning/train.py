"""Learning a trap from photos with boxes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from edge.arrays import Floats
from edge.errors import InputError
from edge.formats.cells import plain
from trainer.pests.counting.bodies import Body
from trainer.pests.counting.insects import catch_on
from trainer.pests.counting.photo import read_photo
from trainer.pests.learning.boxes import read_boxes
from trainer.pests.learning.features import NAMES, describe
from trainer.pests.learning.machine import FOLDS, Examples, learn
from trainer.pests.learning.model import TrapCard

FEWEST_PHOTOS = 3
"""With the target, and with something else: one to fit on, one to prune by, and one to measure on."""


@dataclass(frozen=True)
class Labelled:
    """A photo's insects, as the count finds them."""

    features: Floats
    names: list[str]
    """Each one's box's name, or "" for one without."""
    boxed: list[str]
    """Every box's name, found or not."""


@dataclass(frozen=True)
class Learned:
    card: TrapCard
    graph: bytes

    def __str__(self) -> str:
        figures = self.card.validation
        return (
            f"Kept {len(self.card.features)} of {len(NAMES)} features: {', '.join(self.card.features)}.\n"
            f"On photos that it had not seen ({figures['photos']:g} in all), it found {figures['recall']:.0%} of "
            f"{figures['targets']:g} boxed {self.card.target}, and {figures['precision']:.0%} of its picks were right. "
            f"A photo's count was off by {figures['count_error']:.1f} on average."
        )


def read_labelled(path: Path) -> Labelled:
    annotation, photo = read_boxes(path.with_suffix(".xml")), read_photo(path)
    scale = photo.scale
    if annotation.size:
        scale, down = np.array(photo.rgb.shape[1::-1]) / annotation.size
        if abs(down / scale - 1) > 0.02:
            raise InputError(path, "its boxes were drawn on a picture of another shape", "draw them on it, upright")
    catch = catch_on(photo, path)
    corners = np.array([(box.left, box.top, box.right, box.bottom) for box in annotation.boxes]).reshape(-1, 4)
    boxed, names = [box.name for box in annotation.boxes], [""] * len(catch.insects)
    for insect, box in _matches(catch.insects, corners * scale):
        names[insect] = boxed[box]
    return Labelled(describe(photo.rgb, catch), names, boxed)


def learn_trap(photos: Sequence[Labelled], target: str | None, advance: Callable[[int, int], None]) -> Learned:
    """Each photo is judged by a machine that was pruned, scaled and fitted without it."""
    target = _target_among(photos, target)
    examples = Examples(
        np.concatenate([photo.features for photo in photos]),
        np.array([name == target for photo in photos for name in photo.names], bool),
        np.repeat(np.arange(len(photos)), [len(photo.names) for photo in photos]),
    )
    for side, what in ((examples.is_target, target), (~examples.is_target, f"something other than {target}")):
        if (found := len(set(examples.photo[side]))) < FEWEST_PHOTOS:
            raise InputError("the photos", f"{what} is on {found} of them", f"give {FEWEST_PHOTOS} or more with it")

    picked, folds = np.zeros(len(examples.photo), bool), examples.folds(FOLDS)
    for done, fold in enumerate(folds, 1):
        if 0 < examples.is_target[~fold].mean() < 1:
            picked[fold] = learn(examples[~fold]).scores(examples.features[fold]) > 0
        advance(done, len(folds) + 1)
    boxed = np.array([photo.boxed.count(target) for photo in photos])
    right = (picked & examples.is_target).sum()
    validation = {
        "photos": len(photos),
        "targets": boxed.sum(),
        "recall": right / boxed.sum(),  # Those that the count never found are misses too.
        "precision": right / max(picked.sum(), 1),
        "count_error": np.abs(np.bincount(examples.photo, picked, len(photos)) - boxed).mean(),
    }
    machine = learn(examples)
    kept = tuple(NAMES[column] for column in machine.columns)
    card = TrapCard(target=target, features=kept, validation={name: float(value) for name, value in validation.items()})
    return Learned(card, machine.to_onnx(card))


def _target_among(photos: Sequence[Labelled], target: str | None) -> str:
    names = sorted({name for photo in photos for name in photo.boxed})
    if target is None and len(names) == 1:
        return names[0]
    if target is None or plain(target) not in names:
        cause = f"the boxes are named {', '.join(names[:20])}" if names else "the photos have no boxes"
        raise InputError("--target", cause, "name the pest to learn, as its boxes do")
    return plain(target)


def _matches(insects: list[Body], corners: Floats) -> list[tuple[int, int]]:
    """Pairs each box with at most one insect whose centre lies in it, nearest the middle overall."""
    centres = np.array([insect.centre for insect in insects]).reshape(-1, 1, 2)
    offsets = (2 * centres - corners[:, :2] - corners[:, 2:]) / (corners[:, 2:] - corners[:, :2])
    reach = np.minimum(np.abs(offsets).max(axis=2), 1)
    return [pair for pair in zip(*linear_sum_assignment(reach), strict=True) if reach[pair] < 1]
