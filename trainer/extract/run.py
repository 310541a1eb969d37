"""Extraction from file to file."""

from pathlib import Path

from edge.formats.results import TREEMAP_NAME
from edge.pipeline.calibration import Calibration
from trainer.extract.cubes import cut_cubes
from trainer.extract.cuttings import write_table, write_tiles
from trainer.extract.results import cut_results
from trainer.samples import is_patches
from trainer.tables.columns import read_columns


def extract_file(
    source: Path, labels: Path, out: Path, calibration: Calibration, size: int | None = None, *, mean: bool = False
) -> list[str]:
    """Writes patches to an .npz, and a table to anything else. Returns what to tell the user."""
    listing = read_columns(labels)
    if (source / TREEMAP_NAME).exists():
        cuttings = cut_results(source, listing, size, crowns_only=size is None and not is_patches(out))
    else:
        cuttings = cut_cubes(source, listing, calibration, size)
    return [
        write_tiles(out, cuttings, size) if is_patches(out) else write_table(out, cuttings, mean=mean),
        *cuttings.notes,
    ]
