"""A user's pretrained weights, read without running anything that the file holds."""

import warnings
import zipfile
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from edge.errors import InputError
from edge.formats.model import MAX_MODEL_BYTES

REMEDY = "give the state dict of torchvision's r3d_18, as .safetensors or as torch.save writes it"


def read_weights(path: Path, backbone: nn.Module) -> dict[str, Tensor]:
    """Every one of `backbone`'s weights. Others in the file, such as a classifier's, are passed over."""
    stored = _load(path)
    if isinstance(stored, dict):
        stored = stored.get("state_dict", stored.get("model", stored))  # A training checkpoint holds more.
    named = (
        {str(key).removeprefix("module."): value for key, value in stored.items()} if isinstance(stored, dict) else {}
    )
    wanted = {name: own for name, own in backbone.state_dict().items() if own.is_floating_point()}
    for name, own in wanted.items():
        given = named.get(name)
        if not isinstance(given, Tensor) or given.shape != own.shape or given.layout != own.layout:
            raise InputError(path, f"it has no {name} of shape {tuple(own.shape)}", REMEDY)
        if not given.isfinite().all():
            raise InputError(path, f"its {name} holds NaN or infinity", REMEDY)
    return {name: named[name] for name in wanted}


def _load(path: Path) -> object:
    try:
        if _inflated_bytes(path) > MAX_MODEL_BYTES:
            raise InputError(path, f"it is larger than the {MAX_MODEL_BYTES >> 20} MB that weights may be", REMEDY)
        if path.suffix.lower() == ".safetensors":
            return safetensors.torch.load_file(path)
        with warnings.catch_warnings(action="ignore"):  # It warns of a foreign pickle, then refuses it.
            return torch.load(path, map_location="cpu", weights_only=True)
    except (InputError, OSError):
        raise
    except Exception as error:  # torch's reader lets out whatever a damaged file trips, with no narrower base.
        raise InputError(path, "it is damaged, or holds more than plain tensors and could run code", REMEDY) from error


def _inflated_bytes(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())
