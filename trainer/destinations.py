"""Where the trainer's results go, checked before any work is done."""

from collections.abc import Sequence
from pathlib import Path

from edge.errors import InputError
from edge.formats.files import refuse_to_overwrite


def report_path(model: Path) -> Path:
    """Beside the model. Only .onnx is replaced, so that model.lr and model.svm keep a report each."""
    stem = model.stem if model.suffix.lower() == ".onnx" else model.name
    return model.parent / f"{stem}.html"


def prepare_outputs(outputs: Sequence[Path], inputs: Sequence[Path], *, overwrite: bool) -> None:
    for path in outputs:
        if path.is_dir():
            raise InputError(path, "it is a folder", "name a file to write")
        if path.exists() and any(map(path.samefile, inputs)):
            raise InputError(path, "it is also an input", "write somewhere else")
        refuse_to_overwrite(path, overwrite=overwrite)
        path.parent.mkdir(parents=True, exist_ok=True)
