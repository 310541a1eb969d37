import json
from pathlib import Path
from typing import get_args

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.errors import InputError
from edge.formats.model import CARD_KEY, MAX_MODEL_BYTES, Model, card_from_metadata, card_to_metadata, read_model
from edge.formats.model_layers import Brightness, Dense, Layer, Ratios, Rbf
from edge.pipeline.calibration import Calibration
from edge.pipeline.scoring import make_scorer
from edge.records.frame import Cube
from tests.edge.made_models import CAMERA_NM, make_model, orchard

EYE = np.eye(2)
CHAIN = (Brightness(), Ratios(EYE, EYE + 1), Rbf(EYE, 0.5), Dense(EYE, np.ones(2), "relu"))
STUMP = {"type": "trees", "roots": [0], "outputs": [1], "feature": [0, 0, 0], "value": [0.1, -1.0, 1.0]}
STUMP |= {"left": [1, -1, -1], "right": [2, -1, -1], "bias": [0.0, 0.0]}


def card_json(**changes):
    return json.loads(card_to_metadata(make_model(CHAIN).card)[CARD_KEY]) | changes


def saved(folder, **changes):
    proto = onnx.load_from_string(make_model(CHAIN).graph)
    onnx.helper.set_model_props(proto, {CARD_KEY: json.dumps(card_json(**changes))})
    onnx.save(proto, folder / "m.onnx")
    return folder / "m.onnx"


def test_a_model_comes_back_as_it_was_written(tmp_path):
    made = make_model(CHAIN, classes=("健康", 'si"ck'), threshold=0.3, validation={"recall": 0.9, "auc": np.nan})
    (tmp_path / "m.onnx").write_bytes(made.graph)
    model = read_model(tmp_path / "m.onnx")
    assert card_to_metadata(model.card) == card_to_metadata(made.card)
    assert model.card.alerts.tolist() == [False, True]
    assert model.run(np.array([[0.1, 0.4]])).sum() == pytest.approx(1)


def test_the_stored_model_of_format_1_opens_and_scores_as_it_did():
    model = read_model(Path(__file__).parents[2] / "samples/model-1.onnx")
    assert {type(layer) for layer in model.card.layers} == set(get_args(Layer))
    cube = Cube(orchard().astype(np.float32), CAMERA_NM, 1.0)
    scorer = make_scorer(model, Calibration.of_reflectance(), cube)
    expected = [0.95257, 0.11920]  # yellowed, then green
    np.testing.assert_allclose(scorer.score(cube)[[0, -1], 0], expected, atol=1e-5)
    np.testing.assert_allclose(model.run(cube.values[scorer.bands][:, [0, -1], 0].T)[:, 1], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2, "layers": "new"}, "format version 2"),
        ({"patch": {"lines": 9999, "samples": 9999}}, "larger than"),
        ({"threshold": 7}, "threshold"),
        ({"alert_classes": ["other"]}, "names a class"),
        ({"wavelengths_nm": [698, 762, 800]}, "given 3 inputs"),
        ({"wavelengths_nm": [698, 762, 800], "layers": []}, "graph does not turn"),
        ({"classes": ["healthy", "sick", "dead"], "layers": []}, "graph does not turn"),
        ({"layers": [{"type": "dense", "weights": [[1, 2], [3]], "bias": [0, 0]}]}, "faulty"),
        ({"layers": [{"type": "dense", "weights": [[1, 2], [3, None]], "bias": [0, 0]}]}, "other than numbers"),
        ({"layers": [STUMP | {"right": [9, -1, -1]}]}, "outside itself"),
        ({"layers": [STUMP | {"left": [0, -1, -1]}]}, "outside itself"),
        ({"layers": [STUMP | {"feature": [2, 0, 0]}]}, "outside itself"),
    ],
)
def test_a_faulty_card_is_refused_with_its_cause(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        read_model(saved(tmp_path, **changes))


def test_what_is_not_our_model_is_refused_quietly(tmp_path, capfd):
    proto = onnx.load_from_string(make_model().graph)
    del proto.metadata_props[:]
    for content, cause in ((b"", "not an ONNX"), (b"a,b\n1,2", "not an ONNX"), (proto.SerializeToString(), "no model")):
        (tmp_path / "m.onnx").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            read_model(tmp_path / "m.onnx")
    assert capfd.readouterr() == ("", "")


def test_a_huge_file_and_a_deeply_nested_card_are_refused(tmp_path):
    with (tmp_path / "m.onnx").open("wb") as file:
        file.truncate(MAX_MODEL_BYTES + 1)
    with pytest.raises(InputError, match="512 MB"):
        read_model(tmp_path / "m.onnx")
    with pytest.raises(InputError, match="faulty"):
        card_from_metadata({CARD_KEY: '{"version": 1, "x": ' + "[" * 100_000}, "m")


NUMBERS = st.integers(-2, 4) | st.floats(-5, 5) | st.sampled_from([1e-300, 1e29, 1e300, 2**70])
JUNK = st.recursive(NUMBERS | st.none() | st.just("a"), lambda inner: st.lists(inner, max_size=3), max_leaves=6)


@settings(max_examples=300)
@given(st.data())
def test_a_damaged_card_is_refused_or_safe_to_run(data):
    card = card_json()
    card["layers"].append(dict(STUMP))
    part = data.draw(st.sampled_from([card, *card["layers"]]))
    part[data.draw(st.sampled_from(sorted(part)))] = data.draw(JUNK | st.lists(NUMBERS, min_size=1, max_size=3))
    cube = Cube(orchard().astype(np.float32), CAMERA_NM, 1.0)
    try:
        model = Model(card_from_metadata({CARD_KEY: json.dumps(card)}, "m"), make_model().graph)
        scores = make_scorer(model, Calibration.of_reflectance(), cube).score(cube)
    except InputError:
        return
    assert not np.any((scores < 0) | (scores > 1))
