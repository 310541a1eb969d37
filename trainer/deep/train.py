"""From a file of patches to a model and its report."""

import itertools
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch

from edge.errors import InputError
from edge.formats.files import write_atomically
from edge.formats.patches import read_patches
from edge.pipeline.bands import match_bands
from trainer.deep.examples import Examples, prepare, thin
from trainer.deep.fit import Fit, Recipe, most_epochs
from trainer.deep.hashing import BACKBONES
from trainer.deep.losses import LOSSES
from trainer.deep.report import Findings
from trainer.deep.validation import validate
from trainer.deep.weights import read_weights
from trainer.destinations import report_path
from trainer.folds import deal_folds
from trainer.labels import choose_roles

BITS = (32, 64, 128, 256)
"""Powers of two, for CSQ's Hadamard codes; 32 bits give 64 of those, enough for the most classes."""

SAVE_EVERY_S = 30.0
"""What a power cut can cost."""

UNFINISHED = "Training was interrupted: these are the best weights until then, not validated, and the threshold is 0.5."


def train_patches(
    source: Path,
    out: Path,
    *,
    kind: str | None = None,
    healthy: str | None = None,
    ignore: Sequence[str] = (),
    no_alerts: bool = False,
    seed: int = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
    pixel_m: float | None = None,
    epochs: int = Recipe.epochs,
    loss: str | None = None,
    network: str | None = None,
    bits: int | None = None,
    weights: Path | None = None,
    unlabelled: Path | None = None,
) -> list[str]:
    """Writes the model and its report, and gives the lines to print.

    The model comes first and its validation after, so that an interrupted run leaves something to use.
    """
    recipe = _recipe(kind or "cnn", epochs, loss, network, bits, weights, unlabelled)
    examples = _read_examples(source, healthy, ignore, no_alerts, pixel_m)
    folds = deal_folds(examples.truth, examples.groups, examples.roles.classes, seed, source)
    if unlabelled:
        recipe = replace(recipe, unlabelled=_read_unlabelled(unlabelled, examples))
    done, total = itertools.count(1), most_epochs(examples, recipe) * (int(folds.max()) + 2)

    def after_epoch() -> None:
        progress(next(done), total)

    with _threads(recipe):
        final = Fit(examples, recipe, seed)
        try:
            _fit_saving(final, out, after_epoch)
            findings = Findings(validate(examples, folds, recipe, seed, after_epoch), recipe.kind)
        except KeyboardInterrupt:
            if not _save_unfinished(final, out):
                raise
            raise SystemExit(f"Interrupted. {out} holds the best weights so far, not validated.") from None
        trained = final.best()
    assert trained is not None
    lines = [*examples.notes, *findings.outcome(), *findings.cautions()]
    threshold = findings.validation.threshold() if findings.alerts else 0.5
    write_atomically(out, trained.export(threshold=threshold, validation=findings.figures(), notes=tuple(lines)).graph)
    findings.write_report(report_path(out), final.held_back_losses)
    return lines


def _recipe(
    kind: str,
    epochs: int,
    loss: str | None,
    network: str | None,
    bits: int | None,
    weights: Path | None,
    unlabelled: Path | None,
) -> Recipe:
    _check_choice("--model", kind, ("cnn", "hash"))
    if kind == "cnn" and (loss or network or bits is not None or weights or unlabelled):
        cause = "--loss, --network, --bits, --weights and --unlabelled are the hash network's"
        raise InputError("--model cnn", cause, "leave them out, or pass --model hash")
    network = (network or ("resnet18" if weights else Recipe.network)).lower()
    recipe = Recipe(kind, epochs, network, (loss or Recipe.loss).lower(), Recipe.bits if bits is None else bits)
    _check_choice("--network", recipe.network, BACKBONES)
    _check_choice("--loss", recipe.loss, LOSSES)
    _check_choice("--bits", recipe.bits, BITS)
    return replace(recipe, weights=read_weights(weights, BACKBONES[network]())) if weights else recipe


def _check_choice(option: str, given: object, choices: Collection[object]) -> None:
    if given not in choices:
        raise InputError(option, f"it cannot be {given!r}", f"choose among {', '.join(map(str, choices))}")


def _read_examples(
    source: Path, healthy: str | None, ignore: Sequence[str], no_alerts: bool, pixel_m: float | None
) -> Examples:
    patches = read_patches(source)
    assert patches.labels is not None
    roles = choose_roles(patches.labels, healthy, ignore, no_alerts, source)
    return prepare(replace(patches, pixel_m=pixel_m or patches.pixel_m), roles)


def _read_unlabelled(path: Path, examples: Examples) -> torch.Tensor:
    patches = read_patches(path, labelled=False)
    return thin(patches.reflectance, match_bands(examples.wavelengths_nm, patches.wavelengths_nm, path))


def _fit_saving(fit: Fit, out: Path, after_epoch: Callable[[], None]) -> None:
    due = time.monotonic() + SAVE_EVERY_S
    for _ in fit.epochs():
        after_epoch()
        if time.monotonic() > due:
            _save_unfinished(fit, out)
            due = time.monotonic() + SAVE_EVERY_S
    _save_unfinished(fit, out)


def _save_unfinished(fit: Fit, out: Path) -> bool:
    if trained := fit.best():
        write_atomically(out, trained.export(notes=(UNFINISHED,)).graph)
        report_path(out).unlink(missing_ok=True)  # It described the model that this one replaces.
    return trained is not None


@contextmanager
def _threads(recipe: Recipe) -> Iterator[None]:
    """The small networks gain little from more threads, and on one their sums do not depend on the machine's cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(before if recipe.network == "resnet18" else 1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
