"""`grovewatch predict`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.errors import InputError
from grovewatch.extras import require
from grovewatch.options import Overwrite
from grovewatch.references import Scale, check_positive


def predict(
    model: Annotated[Path, Argument(metavar="M", help="A model that `grovewatch train` wrote.")],
    source: Annotated[Path, Argument(metavar="TABLE|PATCHES.npz", help="Spectra (CSV, TSV, xlsx) or patches.")],
    out: Annotated[Path, Option(metavar="FILE.csv", help="Gets a row for each row or patch, in order.")],
    scale: Scale = None,
    overwrite: Overwrite = False,
) -> None:
    """Apply a model to a table of spectra or to patches."""
    from edge.formats.model import read_model
    from trainer.destinations import prepare_outputs
    from trainer.predict import describe, predict_file, write_predictions

    if source.suffix.lower().startswith(".xls"):
        require("train")
    if out.suffix.lower().startswith(".xls"):
        raise InputError(out, "the answers are CSV, which Excel would not open under this name", "end it in .csv")
    check_positive("--scale", scale)
    prepare_outputs((out,), (model, source), overwrite=overwrite)
    predictions = predict_file(read_model(model), source, scale)
    write_predictions(out, predictions)
    print(*describe(predictions), f"Open {out} for each row's answer.", sep="\n")
