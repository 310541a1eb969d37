"""`grovewatch extract`"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.errors import InputError
from grovewatch.extras import require
from grovewatch.options import Overwrite
from grovewatch.references import USUAL_PANEL, Dark, Panel, Saturation, Scale, White, open_calibration

LABELS = (
    "A table. For cubes: line, sample, label, and perhaps cube, lines, samples, tree. For results: row, tree, label."
)


def extract(
    source: Annotated[
        Path, Argument(metavar="CUBE|CUBES|RESULTS", help="A cube, a folder of them, or a results folder.")
    ],
    labels: Annotated[Path, Argument(metavar="LABELS", help=LABELS)],
    out: Annotated[Path, Option(metavar="TABLE.csv|PATCHES.npz", help="What to write.")],
    size: Annotated[int | None, Option(min=1, max=256, help="A patch's side, or the square around a point.")] = None,
    mean: Annotated[bool, Option("--mean", help="A row for each region's mean, not for each pixel.")] = False,
    dark: Dark = None,
    white: White = None,
    panel: Panel = USUAL_PANEL,
    saturation: Saturation = None,
    scale: Scale = None,
    overwrite: Overwrite = False,
) -> None:
    """Make a table of spectra, or patches, from labelled places in cubes or from a flight's inspected trees."""
    if out.suffix.lower() not in (".csv", ".npz"):
        raise InputError(out, "it is neither a .csv nor an .npz", "end its name in one of those")
    if mean and out.suffix.lower() == ".npz":
        raise InputError("--mean", "patches keep every pixel", "leave it out, or write a .csv")
    require("train")
    from trainer.destinations import prepare_outputs
    from trainer.extract.run import extract_file

    calibration = open_calibration(dark, white, panel, saturation, scale)
    prepare_outputs((out,), (labels,), overwrite=overwrite)
    lines = extract_file(source, labels, out, calibration, size, mean=mean)
    print(*lines, f"Next: grovewatch train {shlex.quote(str(out))} --out model.onnx", sep="\n")
