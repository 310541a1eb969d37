"""The Python interface: what `scan` and `replay` do, for a notebook. Import its names from `grovewatch`."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.formats.envi import read_cube
from edge.formats.model import Model, read_model
from edge.formats.results import Results, read_results
from edge.pipeline.bands import match_bands
from edge.pipeline.calibration import Calibration
from edge.records.frame import Cube
from edge.service.scan import Scan, scan_cube
from grovewatch.references import USUAL_PANEL, open_calibration

__all__ = ["CalibratedCube", "InputError", "load_model", "open_cube", "open_results", "replay", "score"]

AnyPath = str | PathLike[str]


@dataclass(frozen=True, eq=False)
class CalibratedCube:
    """A cube as it is stored, and what turns it into reflectance. `open_cube` makes one."""

    stored: Cube
    calibration: Calibration

    @property
    def wavelengths_nm(self) -> Floats:
        return self.stored.wavelengths_nm

    def reflectance(self, wavelengths_nm: Sequence[float] | None = None) -> Floats:
        """(lines, samples, bands) fractions, at these wavelengths or at all; NaN where saturated or dead."""
        bands = None if wavelengths_nm is None else match_bands(wavelengths_nm, self.wavelengths_nm, self.stored.source)
        return np.moveaxis(self.calibration.reflectance(self.stored, bands), 0, -1)

    def __repr__(self) -> str:
        bands, lines, samples = self.stored.values.shape
        return f"<CalibratedCube {self.stored.source}: {lines} lines, {samples} samples, {bands} bands>"


def open_cube(
    path: AnyPath,
    *,
    dark: AnyPath | None = None,
    white: AnyPath | None = None,
    panel: float = USUAL_PANEL,
    saturation: float | None = None,
    scale: float | None = None,
) -> CalibratedCube:
    """Read an ENVI cube by its header or its data. Raw counts need `dark` and `white`. The rest are as for `scan`."""
    calibration = open_calibration(
        _path(dark) if dark else None, _path(white) if white else None, panel, saturation, scale
    )
    cube = read_cube(_path(path))
    calibration.check(cube)
    return CalibratedCube(cube, calibration)


def load_model(path: AnyPath) -> Model:
    """Read a model that `grovewatch train` wrote. Its `card` says what it reads and how good it is."""
    return read_model(_path(path))


def score(cube: CalibratedCube, model: Model, *, all_pixels: bool = False, pixel_m: float | None = None) -> Scan:
    """Each canopy pixel's alert probability, with a summary and a picture. Nothing is written."""
    return scan_cube(cube.stored, model, cube.calibration, all_pixels=all_pixels, pixel_m=pixel_m)


def replay(flight: AnyPath, out: AnyPath, model: Model | None = None, *, overwrite: bool = False) -> Results:
    """Map a flight folder, write a results folder at `out`, and return what it holds."""
    from edge.service import replay as service  # The placing and the link, which scoring a cube need not load.

    service.replay(_path(flight), _path(out), model, overwrite=overwrite)
    return open_results(out)


def open_results(folder: AnyPath) -> Results:
    """Read a results folder that `replay` or `fly` wrote."""
    return read_results(_path(folder))


def _path(path: AnyPath) -> Path:
    """No shell has expanded a notebook's `~`."""
    return Path(path).expanduser()
