"""One interface to every spectral model: the fused kernel where the card has layers, else onnxruntime."""

from collections.abc import Callable

import numpy as np

from edge.arrays import Floats, Ints, Mask
from edge.errors import InputError
from edge.formats.model import Model
from edge.pipeline.bands import match_bands
from edge.pipeline.calibration import Calibration, Operands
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
        self._model, self._calibration = model, calibration
        self._match(example)
        self._route: Callable[[Cube, Operands, Floats, Mask], Floats] = self._by_graph
        if (curve := trace(model)) is not None:
            self._route, self._curve = self._by_curve, curve
        elif model.card.layers:
            self._program = build_program(model.card)
            widest = max(len(self.bands), int(self._program.steps[:, 1].max()))
            self._block_size = int(np.clip(BLOCK_FEATURES // widest, 1, 4096))
            self._route = self._by_program
            if (numbers := self._program.logistic_numbers(len(self.bands))) is not None:
                self._route, self._logistic = self._by_logistic, numbers

    def score(self, cube: Cube, light: Floats | None = None, where: Mask | None = None) -> Floats:
        """(lines, samples) float32 alert probability, NaN where masked or not canopy.

        Reflectance is divided by `light`, and `where` replaces the canopy mask; both are (lines, samples).
        """
        if cube.wavelengths_nm is not self._wavelengths_nm or len(cube.values) != len(self._wavelengths_nm):
            self._match(cube)
        shape = cube.values.shape[1:]
        if (light is not None and light.shape != shape) or (where is not None and where.shape != shape):
            raise ValueError(f"light and where must be {shape}, as the cube is")
        light = _NO_LIGHT if light is None else np.asarray(light, np.float32).ravel()
        where = _NO_MASK if where is None else np.asarray(where, np.bool_).ravel()
        return self._route(cube, self._calibration.operands(cube), light, where).reshape(shape)

    def _match(self, cube: Cube) -> None:
        wavelengths_nm = cube.wavelengths_nm[: len(cube.values)]
        bands = match_bands(self._model.card.wavelengths_nm, wavelengths_nm, cube.source)
        self._canopy = _canopy_bands(cube)
        self.bands, self._wavelengths_nm = bands, cube.wavelengths_nm

    def _by_logistic(self, _: Cube, operands: Operands, light: Floats, where: Mask) -> Floats:
        return kernel.score_logistic(*operands, self._canopy, self.bands, self._logistic, light, where)

    def _by_curve(self, _: Cube, operands: Operands, light: Floats, where: Mask) -> Floats:
        return kernel.score_curve(*operands, self._canopy, self.bands, self._curve, light, where)

    def _by_program(self, _: Cube, operands: Operands, light: Floats, where: Mask) -> Floats:
        steps, numbers, links = self._program.steps, self._program.numbers, self._program.links
        return kernel.score_program(
            *operands, self._canopy, self.bands, steps, numbers, links, self._block_size, light, where
        )

    def _by_graph(self, cube: Cube, operands: Operands, light: Floats, where: Mask) -> Floats:
        scores = np.full(operands[0].shape[1], np.nan, np.float32)
        chosen = np.flatnonzero(
            where if where.size else kernel.find_canopy(*operands, self._canopy, light, 0, scores.size)
        )
        for start in range(0, chosen.size, GRAPH_BATCH):
            pixels = chosen[start : start + GRAPH_BATCH]
            spectra = self._calibration.spectra(cube, pixels, self.bands)
            if light.size:
                spectra /= light[pixels, None]
            sound = np.isfinite(spectra).all(axis=1)
            if sound.any():
                scores[pixels[sound]] = self._model.run(spectra[sound])[:, self._model.card.alerts].sum(axis=1)
        return scores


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
    found = kernel.find_canopy(*calibration.operands(cube), _canopy_bands(cube), _NO_LIGHT, 0, lines * samples)
    return found.reshape(lines, samples)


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
