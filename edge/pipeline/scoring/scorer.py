"""One interface to every spectral model: the fused kernel where the card has layers, else onnxruntime."""

from collections.abc import Callable

import numpy as np

from edge.arrays import Array, Floats, Ints, Mask
from edge.errors import InputError
from edge.formats.model import Model
from edge.pipeline import counts
from edge.pipeline.bands import match_bands
from edge.pipeline.calibration import Calibration
from edge.pipeline.scoring import kernel
from edge.pipeline.scoring.curve import trace
from edge.pipeline.scoring.program import build_program
from edge.records.frame import Cube

CANOPY_NM = (670.0, 800.0)
CANOPY_TOLERANCE_NM = 30.0
"""The red trough and the near-infrared plateau are both broad."""

BLOCK_FEATURES = 2**20
"""Features of the widest layer that are held at once: 4 MB, however large the cube or the model."""

GRAPH_BATCH = 4096
"""Pixels given to onnxruntime at once, so that its memory does not grow with the cube."""

_NO_LIGHT, _NO_MASK = np.empty(0, np.float32), np.empty(0, np.bool_)


class Scorer:
    """Make one with `make_scorer`."""

    def __init__(self, model: Model, calibration: Calibration, example: Cube) -> None:
        self._calibration, self._model_nm = calibration, model.card.wavelengths_nm
        self._kernel, self._model_arguments = _choose_kernel(model)
        self._form: tuple[object, ...] = ()
        self._fit(example)

    def score(self, cube: Cube, light: Floats | None = None, where: Mask | None = None) -> Floats:
        """(lines, samples) float32 alert probability, NaN where masked or not canopy.

        Reflectance is divided by `light`, and `where` replaces the canopy mask; both are (lines, samples).
        """
        values = np.ascontiguousarray(cube.values)
        form = values.shape, values.dtype, cube.reflectance_scale, cube.exposure_ms  # All that `_fit` depends on.
        if form != self._form or cube.wavelengths_nm is not self._wavelengths_nm:
            self._fit(cube)
            self._form = form
        light = _NO_LIGHT if light is None else self._plane(light, np.float32)
        where = _NO_MASK if where is None else self._plane(where, np.bool_)
        scores = np.empty(self._shape, np.float32)
        self._kernel(values, light, where, scores, *self._arguments)
        return scores

    def _fit(self, cube: Cube) -> None:
        """Check and match once for all cubes of this form. Kernels check no bounds."""
        bands = match_bands(self._model_nm, cube.wavelengths_nm[: len(cube.values)], cube.source)
        _, *references = self._calibration.operands(cube)
        self._arguments = (*references, _canopy_bands(cube), bands, *self._model_arguments)
        self.bands, self._shape, self._wavelengths_nm = bands, cube.values.shape[1:], cube.wavelengths_nm

    def _plane(self, plane: Array, dtype: type[np.generic]) -> Array:
        if plane.shape != self._shape:
            raise ValueError(f"light and where must be {self._shape}, as the cube is")
        return np.asarray(plane, dtype).ravel()


def _choose_kernel(model: Model) -> tuple[Callable[..., None], tuple[object, ...]]:
    """The quickest kernel that can run the model, and its last arguments."""
    if (curve := trace(model)) is not None:
        return kernel.score_curve, (curve,)
    if not model.card.layers:
        return _score_graph, (model,)
    program, bands = build_program(model.card), len(model.card.wavelengths_nm)
    if (numbers := program.logistic_numbers(bands)) is not None:
        return kernel.score_logistic, (numbers,)
    block_size = int(np.clip(BLOCK_FEATURES // max(bands, program.steps[:, 1].max()), 1, 4096))
    return kernel.score_program, (program.steps, program.numbers, program.links, block_size)


def _score_graph(
    values: Array, light: Floats, where: Mask, out: Floats,
    dark: Array, gain: Floats, saturation: float, canopy: Ints, bands: Ints, model: Model,
) -> None:  # fmt: skip
    """A kernel's job, through onnxruntime."""
    operands = values.reshape(len(values), -1), dark, gain, saturation
    chosen = np.flatnonzero(where if where.size else kernel.find_canopy(*operands, canopy, light, 0, out.size))
    out[:] = np.nan
    for start in range(0, chosen.size, GRAPH_BATCH):
        pixels = chosen[start : start + GRAPH_BATCH]
        spectra = counts.spectra(*operands, bands, pixels)
        if light.size:
            spectra /= light[pixels, None]
        sound = np.isfinite(spectra).all(axis=1)
        if sound.any():
            out.flat[pixels[sound]] = model.run(spectra[sound])[:, model.card.alerts].sum(axis=1)


def make_scorer(model: Model, calibration: Calibration, example: Cube) -> Scorer:
    """A scorer for cubes like `example`, with its compiled code loaded. InputError if the three do not fit."""
    if model.card.patch:
        raise InputError(model.source, "it is a patch model, which scores no single pixels", "give a spectral model")
    scorer = Scorer(model, calibration, example)
    refuse_dead_bands(calibration, example, scorer.bands)
    scorer.score(example)
    return scorer


def canopy_mask(calibration: Calibration, cube: Cube) -> Mask:
    """(lines, samples) the pixels that a scorer takes for canopy."""
    _, lines, samples = cube.values.shape
    operands, canopy = calibration.operands(cube), _canopy_bands(cube)
    return kernel.find_canopy(*operands, canopy, _NO_LIGHT, 0, lines * samples).reshape(lines, samples)


def refuse_dead_bands(calibration: Calibration, cube: Cube, bands: Ints) -> None:
    """A camera's last band can be all zero, which would mask every pixel or, in an export, mislead the model."""
    values, _, gain, _ = calibration.operands(cube)
    for band in bands:
        if np.isnan(gain[min(band, len(gain) - 1)]).all() or (
            not values[band].any() and values[len(values) // 2].any()
        ):
            cause = f"the model needs {cube.wavelengths_nm[band]:g} nm, where this cube or its white reference is blank"
            raise InputError(cube.source, cause, "train a model without that band")


def _canopy_bands(cube: Cube) -> Ints:
    return match_bands(CANOPY_NM, cube.wavelengths_nm[: len(cube.values)], cube.source, CANOPY_TOLERANCE_NM)
