"""A hash model whose codes can be worked out by hand, and patches that have the code asked for."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from edge.formats.model import Model, ModelCard, PatchShape, card_to_metadata
from edge.formats.patches import Patches

NM = np.array([470.0, 550, 640, 800])
LEAF = np.array([0.05, 0.1, 0.05, 0.2], np.float32)
STEP = 0.005
"""Of infrared reflectance, from one bit to the next."""


def ruler_model(pixel_m=0.35, offset=0.0):
    """Its code counts steps of infrared above LEAF's, so a distance in bits is a difference in steps."""
    marks = np.float32(LEAF[3] + offset + STEP * (np.arange(64) + 0.5))
    constants = {"infrared": np.eye(4, dtype=np.float32)[:, 3:], "marks": marks}
    nodes = [
        helper.make_node("ReduceMean", ["reflectance"], ["mean"], axes=[1, 2], keepdims=0),
        helper.make_node("MatMul", ["mean", "infrared"], ["level"]),
        helper.make_node("Sub", ["level", "marks"], ["code"]),
    ]
    given = helper.make_tensor_value_info("reflectance", TensorProto.FLOAT, [None, 4, 4, 4])
    code = helper.make_tensor_value_info("code", TensorProto.FLOAT, [None, 64])
    graph = helper.make_graph(
        nodes, "ruler", [given], [code], [numpy_helper.from_array(a, n) for n, a in constants.items()]
    )
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    shape = PatchShape(4, 4, pixel_m)
    card = ModelCard(kind="hash", wavelengths_nm=tuple(NM.tolist()), classes=("a", "b"), patch=shape, code_bits=64)
    helper.set_model_props(proto, card_to_metadata(card))
    return Model(card, proto.SerializeToString())


def at_steps(steps, labels=None):
    """Leaves of one colour, as bright as it takes to set that many bits."""
    gains = 1 + STEP * np.array(steps, np.float32) / LEAF[3]
    reflectance = gains[:, None, None, None] * np.tile(LEAF, (4, 4, 1))
    return Patches(reflectance, NM, None if labels is None else np.array(list(labels)), pixel_m=0.35)
