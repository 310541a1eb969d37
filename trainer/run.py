"""Training from file to file: the model and its report."""

from collections.abc import Callable
from pathlib import Path

from edge.formats.files import write_atomically
from edge.formats.patches import read_patches
from trainer.options import Options
from trainer.report.spectral import write_report
from trainer.samples import is_patches, samples_of_patches
from trainer.tables.labelled import read_samples
from trainer.train import Trained, train_model


def train_file(
    source: Path,
    out: Path,
    options: Options | None = None,
    report: Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Trained:
    """`source` is a table, or patches whose mean spectra are learnt."""
    options = options or Options()
    if is_patches(source):
        samples = samples_of_patches(read_patches(source))
    else:
        samples = read_samples(source, options.label, options.group, options.scale)
    trained = train_model(samples, options, progress)
    write_atomically(out, trained.model.graph)
    if report:
        write_report(report, trained)
    return trained
