"""Small models and cubes for tests. The graphs are written here from the layers' formulas, apart from the kernel."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from edge.formats.model import Model, ModelCard, card_to_metadata
from edge.formats.model_layers import Brightness, Dense, Ratios, Rbf
from edge.records.frame import Cube

CAMERA_NM = 450.0 + 4 * np.arange(138)
LEAF = np.interp(CAMERA_NM, [450, 550, 670, 690, 750, 1000], [0.04, 0.10, 0.04, 0.06, 0.48, 0.50])
YELLOWED = np.interp(CAMERA_NM, [450, 550, 670, 690, 750, 1000], [0.05, 0.20, 0.10, 0.17, 0.45, 0.46])
SOIL = np.interp(CAMERA_NM, [450, 1000], [0.08, 0.32])
TWO_BAND_LR = Dense(np.array([[0.0, 0.0], [60.0, -5.0]]), np.array([0.0, -7.0]))


def make_model(layers=(TWO_BAND_LR,), wavelengths_nm=(698, 762), classes=("healthy", "sick"), **card):
    """Keywords override the card; `with_kernel=False` leaves the layers out. A patch model takes the mean."""
    described = tuple(layers) if card.pop("with_kernel", True) else ()
    fields = {"kind": "lr", "healthy": classes[0], "alert_classes": tuple(classes[1:]), "layers": described} | card
    card = ModelCard(wavelengths_nm=tuple(map(float, wavelengths_nm)), classes=tuple(classes), **fields)
    proto = _graph(layers, len(wavelengths_nm), len(classes), card.patch)
    helper.set_model_props(proto, card_to_metadata(card))
    return Model(card, proto.SerializeToString())


def _graph(layers, bands, classes, patch):
    nodes, constants = [], []

    def op(kind, *inputs, **attributes):
        names = []
        for given in inputs:
            if not isinstance(given, str):
                constants.append(numpy_helper.from_array(np.asarray(given, np.float64), f"c{len(constants)}"))
            names.append(given if isinstance(given, str) else constants[-1].name)
        nodes.append(helper.make_node(kind, names, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    x = op("Cast", "reflectance", to=TensorProto.DOUBLE)
    if patch:
        x = op("ReduceMean", x, axes=[1, 2], keepdims=0)
    for layer in layers:
        match layer:
            case Brightness():
                x = op("Div", x, op("Max", op("ReduceMean", x, axes=[1]), layer.floor))
            case Ratios():
                above, below = op("MatMul", x, layer.numerators.T), op("MatMul", x, layer.denominators.T)
                x = op("Div", op("Mul", above, below), op("Add", op("Mul", below, below), layer.softening**2))
            case Dense():
                x = op("Add", op("MatMul", x, layer.weights.T), layer.bias)
                x = x if layer.activation == "none" else op(layer.activation.title(), x)
            case Rbf():
                squares = op("Add", op("ReduceSumSquare", x, axes=[1]), (layer.centres**2).sum(axis=1))
                x = op("Exp", op("Mul", op("Sub", squares, op("MatMul", x, 2 * layer.centres.T)), -layer.gamma))
    nodes.append(helper.make_node("Cast", [op("Softmax", x)], ["probabilities"], to=TensorProto.FLOAT))
    given = helper.make_tensor_value_info("reflectance", TensorProto.FLOAT, [None, *[None, None] * bool(patch), bands])
    answer = helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, [None, classes])
    graph = helper.make_graph(nodes, "made", [given], [answer], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def orchard(lines=12, samples=16):
    """(bands, lines, samples) reflectance: leaves on the left, yellowed in the top third, and soil on the right."""
    scene = np.tile(SOIL[:, None, None], (1, lines, samples))
    scene[:, :, : samples // 2] = LEAF[:, None, None]
    scene[:, : lines // 3, : samples // 2] = YELLOWED[:, None, None]
    return scene


def photograph(reflectance, wavelengths_nm=CAMERA_NM, seed=0):
    """(raw, dark, white) cubes of 12-bit counts, with a panel of 0.99."""
    random = np.random.default_rng(seed)
    dark = random.integers(80, 100, reflectance.shape)
    white = random.integers(2200, 3000, reflectance.shape)
    raw = np.clip(np.rint(dark + (white - dark) * reflectance / 0.99), 0, 4095)
    named = {"raw": raw, "dark": dark, "white": white}
    return tuple(Cube(values.astype(np.uint16), wavelengths_nm, source=name) for name, values in named.items())
