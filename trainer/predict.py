"""Applying a model to a table or to patches: an answer for every row, in order."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.arrays import Floats, Mask
from edge.errors import InputError
from edge.formats.model import Model, ModelCard
from edge.formats.patches import read_patches
from edge.formats.tables import write_csv
from edge.pipeline.scoring import out_of_range
from trainer.camera import resample, resampling
from trainer.labels import listed
from trainer.samples import is_patches, patch_spectra
from trainer.tables.bands import read_bands
from trainer.tables.groups import group_column, place_columns
from trainer.tables.labelled import read_spectra_table, skipped_note

BATCH_ROWS = 2000
"""An SVM's graph holds a value for every row and support vector at once."""


@dataclass(frozen=True)
class Predictions:
    card: ModelCard
    probabilities: Floats
    """(n, classes); NaN where a row lacks a band that the model reads."""
    unsure: Mask
    identities: dict[str, list[str]]
    """The input's columns that say which tree a row is."""
    notes: tuple[str, ...] = ()

    @property
    def alert_probability(self) -> Floats:
        return np.asarray(self.probabilities @ self.card.alerts)

    @property
    def alert(self) -> Mask:
        """As on the aircraft, what is unsure raises no alert."""
        return (self.alert_probability >= self.card.threshold) & ~self.unsure & self.card.alerts.any()

    @property
    def blank(self) -> Mask:
        return np.asarray(np.isnan(self.probabilities).any(axis=1))


def predict_file(model: Model, path: Path, scale: float | None = None) -> Predictions:
    if is_patches(path):
        patches = read_patches(path, labelled=False)
        if model.card.patch is None:
            return Predictions(model.card, *_judge(model, patch_spectra(patches), patches.wavelengths_nm, path), {})
        from edge.pipeline.patches import PatchScorer

        scorer = PatchScorer(model, patches.wavelengths_nm, path)
        scorer.check(patches)
        return Predictions(model.card, *scorer.judge(patches.reflectance), {})
    if model.card.patch:
        raise InputError(path, f"{model.source} takes patches, and this is a table", "give it an .npz of patches")
    table = read_spectra_table(path)
    bands = read_bands(table, scale)
    columns = (table.find("id"), *place_columns(table), group_column(table))
    identities = {table.header[column]: table.texts(column) for column in columns if column is not None}
    answers = _judge(model, bands.reflectance, bands.wavelengths_nm, table.source)
    return Predictions(model.card, *answers, identities, (bands.note, *skipped_note(table)))


def write_predictions(path: Path, predictions: Predictions) -> None:
    card, probabilities = predictions.card, predictions.probabilities.round(6)
    columns = {
        **predictions.identities,
        "predicted": np.where(predictions.blank, "", np.array(card.classes)[predictions.probabilities.argmax(axis=1)]),
        "alert": np.where(predictions.alert, "true", "false"),
        "unsure": np.where(predictions.unsure, "true", "false"),
        "alert_probability": predictions.alert_probability.round(6),
        **{f"p_{name}": column for name, column in zip(card.classes, probabilities.T, strict=True)},
    }
    write_csv(path, list(columns), zip(*columns.values(), strict=True))


def describe(predictions: Predictions) -> list[str]:
    rows, blank = len(predictions.unsure), predictions.blank
    lines = [*predictions.notes, f"Alerts: {predictions.alert.sum()} of {rows}. Unsure: {predictions.unsure.sum()}."]
    if blank.any():
        lines.append(f"Rows with a blank band have no answer: {listed((np.flatnonzero(blank) + 1).tolist())}.")
    if (predictions.unsure & ~blank).mean() > 0.5:
        lines.append(
            "Most are unlike anything that the model was trained on: check the scale, the calibration and the crop."
        )
    return lines


def _judge(model: Model, spectra: Floats, wavelengths_nm: Floats, source: object) -> tuple[Floats, Mask]:
    wanted_nm = np.array(model.card.wavelengths_nm)
    weights = resampling(wavelengths_nm, wanted_nm)
    if absent := [f"{nm:g}" for nm in wanted_nm[~weights.any(axis=1)]]:
        cause = f"it did not measure {listed(absent)} nm, which the model reads"
        raise InputError(source, cause, "give spectra that cover them, or train on the bands that it has")
    spectra = resample(spectra, weights)
    batches = np.array_split(np.nan_to_num(spectra).clip(-1e3, 1e3), len(spectra) // BATCH_ROWS + 1)
    probabilities = np.vstack([model.run(batch) for batch in batches]).astype(float)
    probabilities[np.isnan(spectra).any(axis=1)] = np.nan
    return probabilities, out_of_range(model.card, spectra)
