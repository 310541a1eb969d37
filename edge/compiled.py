"""How every numba kernel in the project is compiled."""

import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fast-math but its promise of no NaN or infinity: NaN marks masked pixels throughout.
# Test for it with isnan: numba's isfinite is x − x, which reassociation can fold to 0.
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def compiled(function: Function) -> Function:
    """Compile on first call and cache on disk. Kernels release the GIL, so recording goes on beside them."""
    function.__qualname__ += f"_{_borrowed(function.__module__):08x}"  # numba names the cache's files by it.
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=FAST_MATH, error_model="numpy")(function))


@cache
def _borrowed(module: str) -> int:
    """A checksum of the kernels and constants that a module has imported.

    numba builds those into a kernel, but watches only the kernel's own file: an upgrade would leave stale code.
    """
    checksum = 0
    for name, value in vars(sys.modules[module]).items():
        if is_jitted(value):
            source = Path(value.py_func.__code__.co_filename).read_bytes()
            checksum = zlib.crc32(value.py_func.__qualname__.encode() + source, checksum)
        elif name.isupper() and isinstance(value, int | float):
            checksum = zlib.crc32(repr(value).encode(), checksum)
    return checksum
