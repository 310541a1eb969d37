"""How every numba kernel in the project is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fast-math but its promise of no NaN or infinity: NaN marks masked pixels throughout.
# Test for it with isnan: numba's isfinite is x − x, which reassociation can fold to 0.
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def compiled(function: Function) -> Function:
    """Compile on first call and cache on disk. Kernels release the GIL, so recording goes on beside them."""
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=FAST_MATH, error_model="numpy")(function))
