"""What `train` says of the model that it made."""

from trainer.labels import listed
from trainer.train import Trained


def outcome(trained: Trained) -> list[str]:
    card, scores = trained.model.card, trained.scores
    noun = trained.samples.units
    unseen = "on held-out spectra (ungrouped)" if noun == "spectra" else "by spectrum, on trees that it never saw"
    reading = "" if isinstance(trained.winner.preparation.bands, tuple) else f" ({band_list(card.wavelengths_nm)})"
    lines = [
        f"Model: {trained.winner}{reading}.",
        f"Balanced accuracy {unseen}: {scores.by_spectrum.figures['balanced_accuracy']}.",
    ]
    if scores.alerts:
        (quiet, false), (missed, found) = scores.alerts.confusion
        lines.append(
            f"Alerts for {listed(card.alert_classes)}, at a threshold of {card.threshold:.2f}: it flagged {found} of"
            f" {found + missed} such {noun}, and {false} of the other {quiet + false}."
        )
    return lines


def band_list(wavelengths_nm: tuple[float, ...]) -> str:
    if len(wavelengths_nm) > 10:
        return f"{len(wavelengths_nm)} bands from {wavelengths_nm[0]:g} to {wavelengths_nm[-1]:g} nm"
    return ", ".join(f"{nm:g}" for nm in wavelengths_nm) + " nm"
