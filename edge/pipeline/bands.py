"""Finding a cube's bands by wavelength, never by index."""

from collections.abc import Sequence

import numpy as np

from edge.arrays import Floats, Ints
from edge.errors import InputError

TOLERANCE_NM = 3.0
"""Less than the S185's step of 4 nm. On the red edge, one step changes a leaf's reflectance by a quarter."""


def match_bands(
    wanted_nm: Sequence[float] | Floats, cube_nm: Floats, source: object, tolerance_nm: float = TOLERANCE_NM
) -> Ints:
    """(wanted,) the index of the nearest band to each wavelength. `source` has the bands `cube_nm`."""
    wanted = np.asarray(wanted_nm, np.float64)
    real = cube_nm[cube_nm > 0]
    if not real.size:
        raise InputError(source, "it lists no wavelengths", "add a wavelength list to its header")
    distances_nm = np.abs(wanted[:, None] - cube_nm)
    absent = wanted[~(distances_nm.min(axis=1) <= tolerance_nm)]
    if absent.size:
        listed = ", ".join(f"{nm:g}" for nm in absent[:4]) + " nm" + f" and {absent.size - 4} more" * (absent.size > 4)
        cause = (
            f"it has no band within {tolerance_nm:g} nm of {listed}"
            f" (its {real.size} bands span {real.min():g} to {real.max():g} nm)"
        )
        raise InputError(source, cause, "use a camera that has them, or a model trained on this camera's bands")
    return np.asarray(distances_nm.argmin(axis=1))
