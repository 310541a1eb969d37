"""Grovewatch: find suspect citrus trees from the air, before the aircraft lands.

The names here are the Python interface (docs/python.md). They load on first use, so the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grovewatch.api import CalibratedCube, InputError, load_model, open_cube, open_results, replay, score

__all__ = ["CalibratedCube", "InputError", "load_model", "open_cube", "open_results", "replay", "score"]

if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("grovewatch.api"), name)


def __dir__() -> list[str]:
    return __all__
