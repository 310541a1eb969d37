"""A card's layers as an ONNX file of standard operators, which any runtime can run."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from edge.formats.model import INPUT, PROBABILITIES, Model, ModelCard, card_to_metadata
from edge.formats.model_layers import Brightness, Dense, Layer, Ratios, Rbf, Trees

OPSETS = {"": 17, "ai.onnx.ml": 3}
IR_VERSION = 8
"""Those of 2022, so that an older onnxruntime on the aircraft opens the file."""


class _Graph:
    """Collects nodes. An operand is an earlier node's name, or an array that becomes a constant."""

    def __init__(self, precision: type) -> None:
        self.precision = precision
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *operands: Any, output: str = "", **attributes: Any) -> str:
        output = output or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, list(map(self._name, operands)), [output], **attributes))
        return output

    def _name(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(operand, self.precision), name))
        return name


def build_model(card: ModelCard) -> Model:
    # A split turns a rounding error into another answer, so trees get their features as the estimator computes them.
    exact = isinstance(card.layers[-1], Trees)
    graph = _Graph(np.float64 if exact else np.float32)
    values = graph.add("Cast", INPUT, to=TensorProto.DOUBLE) if exact else INPUT
    for layer in card.layers:
        values = _add_layer(graph, layer, values)
    graph.add("Softmax", values, output=PROBABILITIES, axis=1)

    given = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["n", len(card.wavelengths_nm)])
    answer = helper.make_tensor_value_info(PROBABILITIES, TensorProto.FLOAT, ["n", len(card.classes)])
    model = helper.make_model(
        helper.make_graph(graph.nodes, card.kind, [given], [answer], graph.constants),
        opset_imports=[helper.make_opsetid(domain, version) for domain, version in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="grovewatch",
    )
    helper.set_model_props(model, card_to_metadata(card))
    return Model(card, model.SerializeToString())


def _add_layer(graph: _Graph, layer: Layer, x: str) -> str:
    add = graph.add
    match layer:
        case Brightness():
            return add("Div", x, add("Max", add("ReduceMean", x, axes=[1]), layer.floor))
        case Ratios():
            above, below = add("MatMul", x, layer.numerators.T), add("MatMul", x, layer.denominators.T)
            return add("Div", add("Mul", above, below), add("Add", add("Mul", below, below), layer.softening**2))
        case Dense():
            summed = add("Gemm", x, layer.weights, layer.bias, transB=1)
            return summed if layer.activation == "none" else add(layer.activation.title(), summed)
        case Rbf():
            centres, gamma = layer.centres, layer.gamma
            crossed = add("Gemm", x, 2 * gamma * centres, -gamma * np.sum(centres**2, axis=1), transB=1)
            return add("Exp", add("Sub", crossed, add("Mul", add("ReduceSumSquare", x, axes=[1]), gamma)))
        case Trees():
            return add("TreeEnsembleRegressor", add("Cast", x, to=TensorProto.FLOAT), **_ensemble(layer))
    raise TypeError(f"{type(layer).__name__} has no graph")


def _ensemble(trees: Trees) -> dict[str, Any]:
    """The operator's attributes. It numbers nodes within each tree."""
    nodes, leaf = np.arange(len(trees.value)), trees.left < 0
    tree = np.searchsorted(trees.roots, nodes, side="right") - 1
    root = trees.roots[tree]
    arrays = {
        "nodes_treeids": tree,
        "nodes_nodeids": nodes - root,
        "nodes_modes": np.where(leaf, "LEAF", "BRANCH_LT"),
        "nodes_featureids": trees.feature,
        "nodes_values": trees.value,
        "nodes_truenodeids": np.where(leaf, 0, trees.left - root),
        "nodes_falsenodeids": np.where(leaf, 0, trees.right - root),
        "target_treeids": tree[leaf],
        "target_nodeids": (nodes - root)[leaf],
        "target_ids": trees.outputs[tree[leaf]],
        "target_weights": trees.value[leaf],
        "base_values": trees.bias,
    }
    return {"domain": "ai.onnx.ml", "n_targets": len(trees.bias)} | {
        key: array.tolist() for key, array in arrays.items()
    }
