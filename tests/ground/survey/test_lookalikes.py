import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from edge.errors import InputError
from edge.formats.model import CODE, INPUT, Model, ModelCard, PatchShape
from ground.survey.intake import open_results
from ground.survey.lookalikes import LookAlikes
from tests.edge.made_models import make_model
from tests.ground.made import Grove, judge, tree_at

GROVE = Grove(gaps=0)
SICK = sorted(GROVE.sick)
WELL = [number for number in GROVE.numbers if number not in GROVE.sick]


def hash_model(pixel_m):
    """Each bit says whether the patch's mean at 578 nm is above a level."""
    levels = numpy_helper.from_array(np.linspace(0.05, 0.16, 64, dtype=np.float32), "levels")
    nodes = [
        helper.make_node("ReduceMean", [INPUT], ["mean"], axes=[1, 2], keepdims=0),
        helper.make_node("Sub", ["mean", "levels"], [CODE]),
    ]
    given = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, [None, 9, 9, 1])
    answer = helper.make_tensor_value_info(CODE, TensorProto.FLOAT, [None, 64])
    graph = helper.make_graph(nodes, "made", [given], [answer], [levels])
    proto = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    card = ModelCard(
        kind="hash", wavelengths_nm=(578.0,), classes=("a", "b"), patch=PatchShape(9, 9, pixel_m), code_bits=64
    )
    return Model(card, proto.SerializeToString())


@pytest.mark.parametrize(
    ("pixel_m", "landed", "method"),
    [(None, True, "spectrum"), (0.35, True, "hash code"), (0.35, False, "spectrum"), (0.01, True, "pixels of 0.01 m")],
)
def test_a_tree_is_shown_the_inspected_trees_of_its_own_kind(orchard, tmp_path, pixel_m, landed, method):
    if landed:
        open_results(orchard, GROVE.fly().write(tmp_path))
    else:
        GROVE.fly().arrive(orchard, previews=True)
    block, look_alikes = orchard.latest_block(), LookAlikes(pixel_m and hash_model(pixel_m))
    assert look_alikes.of(orchard, tree_at(block, SICK[0]))[1] == []
    for sick, well in zip(SICK[:6], WELL, strict=False):
        judge(orchard, tree_at(block, sick), "diseased", "HLB")
        judge(orchard, tree_at(block, well), "healthy")
    judge(orchard, tree_at(block, SICK[6]), "not found")
    for number, finding in ((SICK[0], "diseased"), (WELL[-1], "healthy")):
        said, alike = look_alikes.of(orchard, tree_at(block, number))
        assert method in said
        assert [verdict.finding for _, _, verdict in alike] == [finding] * 5
        assert number not in [tree.number for _, tree, _ in alike]


def test_a_model_without_codes_is_refused():
    with pytest.raises(InputError, match="--model hash"):
        LookAlikes(make_model())
