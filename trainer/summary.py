"""What `train` says of the model that it made."""

from trainer.labels import listed
from trainer.train import Trained


def outcome(trained: Trained) -> list[str]:
    card, scores = trained.model.card, trained.scores
    noun = trained.samples.units
    reading = "" if isinstance(trained.winner.preparation.bands, tuple) else f" ({band_list(card.wavelengths_nm)})"
    lines = [f"Model: {trained.winner}{reading}."]
    if scores.alerts:
        (quiet, false), (missed, found) = scores.alerts.confusion
        aim = f", set for a recall of {trained.recall:g}" if trained.recall else ""
        lines.append(
            f"On {noun} that it never saw, it flagged {found} of the {found + missed} labelled"
            f" {listed(card.alert_classes)}, and {false} of the other {quiet + false}. The threshold is"
            f" {card.threshold:.2f}{aim}."
        )
    accuracy = f"Balanced accuracy, held out: {scores.by_spectrum.figures['balanced_accuracy']} by spectrum"
    if scores.by_tree:
        accuracy += f", {scores.by_tree.figures['balanced_accuracy']} by tree"
    return [*lines, accuracy + (", ungrouped." if trained.samples.groups is None else ".")]


def band_list(wavelengths_nm: tuple[float, ...]) -> str:
    if len(wavelengths_nm) > 10:
        return f"{len(wavelengths_nm)} bands from {wavelengths_nm[0]:g} to {wavelengths_nm[-1]:g} nm"
    return ", ".join(f"{nm:g}" for nm in wavelengths_nm) + " nm"
