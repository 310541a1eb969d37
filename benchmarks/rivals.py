"""What a careful programmer would write without numba: the same job as the kernel, from raw counts to masked scores."""

from collections.abc import Callable

import numpy as np
from onnx import TensorProto, helper

from edge.arrays import Floats, Ints, Mask
from edge.formats.model import INPUT, Model
from edge.formats.model_layers import Brightness, Dense, Rbf
from edge.pipeline.bands import match_bands
from edge.pipeline.calibration import Calibration
from edge.pipeline.scoring.kernel import MIN_NDVI, MIN_NEAR_INFRARED
from edge.pipeline.scoring.scorer import CANOPY_NM, CANOPY_TOLERANCE_NM
from edge.records.frame import Cube

BATCH = 4096
"""Pixels given to a library at once. A million at once would take an SVM's graph gigabytes, and longer."""


class NumpyRival:
    """Reads only the needed bands, in float32 and in place, with the dark level and the gain worked out beforehand."""

    def __init__(self, wavelengths_nm: tuple[float, ...], calibration: Calibration, cube: Cube) -> None:
        canopy = match_bands(CANOPY_NM, cube.wavelengths_nm, cube.source, CANOPY_TOLERANCE_NM)
        self._bands: Ints = np.concatenate([canopy, match_bands(wavelengths_nm, cube.wavelengths_nm, cube.source)])
        self._counts, dark, gain, saturation = calibration.operands(cube)
        self._dark, self._gain = dark[self._bands].astype(np.float32), gain[self._bands]
        self._saturation = int(saturation)
        self._reflectance = np.empty_like(self._dark)

    def logistic(self, model: Model) -> Floats:
        *before, dense = model.card.layers
        assert isinstance(dense, Dense) and all(isinstance(layer, Brightness) for layer in before)
        sign = np.where(model.card.alerts, -1, 1).astype(np.float32)
        reflectance, wanted = self._calibrate()
        scores = (sign @ dense.weights).astype(np.float32) @ reflectance
        if before:
            scores /= reflectance.mean(axis=0)
        scores += np.float32(sign @ dense.bias)
        np.exp(scores, out=scores)
        scores += 1
        return np.where(wanted, np.reciprocal(scores, out=scores), np.float32(np.nan))

    def through(self, alert_probability: Callable[[Floats], Floats]) -> Floats:
        """The whole frame, through a library's function of (n, bands) spectra."""
        reflectance, wanted = self._calibrate()
        batches = (reflectance[:, start : start + BATCH].T for start in range(0, wanted.size, BATCH))
        return np.where(wanted, np.concatenate([alert_probability(batch) for batch in batches]), np.float32(np.nan))

    def _calibrate(self) -> tuple[Floats, Mask]:
        counts = self._counts[self._bands]
        reflectance = np.subtract(counts, self._dark, out=self._reflectance)
        reflectance *= self._gain
        red, infrared = reflectance[:2]
        wanted = infrared > red * ((1 + MIN_NDVI) / (1 - MIN_NDVI))
        wanted &= infrared > MIN_NEAR_INFRARED
        wanted &= counts.max(axis=0) < self._saturation
        return reflectance[2:], wanted


def svm_operator(model: Model) -> Callable[[Floats], Floats]:
    """The same support vectors through onnxruntime's own SVM operator, as stock converters export an SVM.

    The trainer's graphs use matrix products instead, which onnxruntime runs several times faster.
    """
    *before, rbf, dense = model.card.layers
    assert isinstance(rbf, Rbf) and isinstance(dense, Dense)
    sign = np.where(model.card.alerts, 1, -1)
    node = helper.make_node(
        "SVMRegressor", [INPUT], ["score"], domain="ai.onnx.ml", kernel_type="RBF", kernel_params=[rbf.gamma, 0.0, 3.0],
        n_supports=len(rbf.centres), support_vectors=rbf.centres.ravel().tolist(),
        coefficients=(sign @ dense.weights).tolist(), rho=[float(sign @ dense.bias)],
    )  # fmt: skip
    ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in (INPUT, "score"))
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 1)]
    graph = helper.make_model(helper.make_graph([node], "svm", *ends), opset_imports=opsets, ir_version=8)
    stock = Model(model.card, graph.SerializeToString())

    def alert_probability(spectra: Floats) -> Floats:
        x = spectra.T
        for layer in before:
            x = layer.weights @ x + layer.bias[:, None] if isinstance(layer, Dense) else x / x.mean(axis=0)
        return 1 / (1 + np.exp(-stock.run(x.T, "score")[:, 0]))

    return alert_probability
