"""Naming the extra that a command needs, instead of failing on an import."""

from importlib.util import find_spec

from edge.errors import InputError

_TRAIN = ("sklearn", "xgboost", "imblearn", "onnx", "openpyxl", "matplotlib", "PIL", "jinja2")
MODULES = {
    "ground": ("starlette", "uvicorn", "rasterio", "segno", "jinja2", "ifaddr"),
    "train": _TRAIN,
    "deep": (*_TRAIN, "torch", "safetensors"),
    "cluster": ("distributed",),
}


def require(*extras: str) -> None:
    absent = ",".join(extra for extra in extras if not all(map(find_spec, MODULES[extra])))
    if absent:
        raise InputError(
            f"[{absent}]", "this command needs that extra", f"in the source folder, run pip install '.[{absent}]'"
        )
