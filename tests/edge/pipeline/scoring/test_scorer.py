from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.formats.model import Model, ModelCard
from edge.formats.model_layers import Brightness, Dense, Ratios, Rbf, Trees
from edge.pipeline.calibration import Calibration
from edge.pipeline.scoring import canopy_mask, make_scorer, steps
from edge.pipeline.scoring.curve import trace
from edge.pipeline.scoring.program import build_program
from edge.records.frame import Cube
from tests.edge.made_models import CAMERA_NM, TWO_BAND_LR, make_model, orchard, photograph

RANDOM = np.random.default_rng(1)
SIX_NM = (550, 670, 698, 722, 762, 802)


def dense(outputs, inputs, activation="none", spread=1.0):
    return Dense(RANDOM.normal(0, spread, (outputs, inputs)), RANDOM.normal(size=outputs), activation)


def radial(inputs, classes, gamma=0.5):
    scaling = Dense(np.eye(inputs) * 4, np.full(inputs, -2.0))
    return scaling, Rbf(RANDOM.normal(size=(80, inputs)), gamma), dense(classes, 80)


def on_shape():
    """Shapes lie on a line, which standardising takes far from the shape of a black pixel."""
    along = RANDOM.normal(size=(40, 1))
    return Dense(np.eye(2) * 6, np.array([-3.0, -9.0])), Rbf(along * [1, -1], 0.5)


KINDS = {
    "logistic": (TWO_BAND_LR,),
    "logistic on shape": (Brightness(), dense(2, 2, spread=3)),
    "logistic on many bands": (dense(6, 6), dense(2, 6)),
    "three classes": (dense(3, 6, spread=4),),
    "brightness": (Brightness(), dense(2, 6)),
    "indices": (Ratios(RANDOM.normal(size=(4, 6)), RANDOM.random((4, 6))), dense(3, 4)),
    "network": (dense(16, 6, "relu"), dense(8, 16, "sigmoid"), dense(2, 8)),
    "network of low rank": (
        Dense(RANDOM.normal(size=(16, 2)) @ RANDOM.normal(size=(2, 6)), np.ones(16), "sigmoid"),
        dense(2, 16),
    ),
    "radial": radial(6, 2),
    "radial, three classes": radial(6, 3),
    "table": radial(2, 2),
    "table, three classes": radial(2, 3),
    "table of one curve": (Brightness(), *on_shape(), dense(2, 40)),
    "table of one curve, three classes": (Brightness(), *on_shape(), dense(3, 40)),
    "table, too steep for a curve": (Brightness(), *on_shape(), dense(2, 40, spread=200)),
    "too wide for a table": (Rbf(np.vstack([RANDOM.random((300, 2)), [150, 150]]), 20), dense(2, 301, spread=0.3)),
}


def model_of(kind, **card):
    layers = KINDS[kind]
    two_bands = kind in ("logistic", "logistic on shape") or "table" in kind
    classes = ("healthy", "sick", "starved")[: len(layers[-1].bias)]
    return make_model(layers, (698, 762) if two_bands else SIX_NM, classes, **card)


@pytest.fixture(scope="module")
def scene():
    raw, dark, white = photograph(orchard())
    return raw, Calibration.from_references(dark, white, 0.99)


@pytest.fixture(params=["logistic", "logistic on shape", "brightness", "table", "table of one curve", "graph"])
def model(request):
    """One model for each way through the scorer."""
    return make_model(with_kernel=False) if request.param == "graph" else model_of(request.param)


@pytest.mark.parametrize("kind", KINDS)
def test_the_kernel_equals_the_graph_over_the_whole_range_of_reflectance(kind):
    raw, dark, white = photograph(np.random.default_rng(2).uniform(-0.02, 1.3, (138, 70, 67)))
    calibration, model = Calibration.from_references(dark, white, 0.99), model_of(kind)
    scorer = make_scorer(model, calibration, raw)
    expected = model.run(calibration.spectra(raw, np.arange(70 * 67), scorer.bands))[:, 1:].sum(axis=1)
    tabulated = steps.TABLE in build_program(model.card).steps[:, 0]
    assert tabulated == kind.startswith("table") or "steep" in kind
    assert (trace(model) is not None) == ("one curve" in kind)
    assert np.ptp(expected) > 0.001
    scores = scorer.score(raw, where=np.ones((70, 67), bool))
    np.testing.assert_allclose(scores.ravel(), expected, rtol=0, atol=0.005 if tabulated else 1e-4)


def test_a_curve_answers_as_the_graph_does_for_black_and_negative_pixels():
    model, levels = model_of("table of one curve"), np.array([-0.02, -1e-3, 0, 1e-3, 0.02, 0.5, 1e5], np.float32)
    pixels = np.array(np.meshgrid(levels, levels)).reshape(2, -1)
    cube = Cube(pixels[[0, 0, 1, 1], None], np.array([670.0, 698, 762, 802]), 1.0)
    scores = make_scorer(model, Calibration.of_reflectance(), cube).score(cube, where=np.ones((1, 49), bool))
    np.testing.assert_allclose(scores[0], model.run(pixels.T)[:, 1], rtol=0, atol=0.005)


def test_trees_add_up_their_leaves(scene):
    raw, calibration = scene
    trees = Trees(
        roots=np.array([0, 5]),
        outputs=np.array([1, 0]),
        feature=np.array([0, 0, 1, 0, 0, 0]),
        value=np.array([0.16, -2.0, 0.38, 0.5, 3.0, 0.25]),
        left=np.array([1, -1, 3, -1, -1, -1]),
        right=np.array([2, -1, 4, -1, -1, -1]),
        bias=np.array([0.0, 1.0]),
    )
    card = ModelCard(
        kind="xgboost", wavelengths_nm=(698, 762), classes=("a", "b"), alert_classes=("b",), layers=(trees,)
    )
    scores = make_scorer(Model(card, b""), calibration, raw).score(raw, where=np.ones((12, 16), bool))
    leaf, yellowed, soil = scores[-1, 0], scores[0, 0], scores[0, -1]
    np.testing.assert_allclose([leaf, yellowed, soil], 1 / (1 + np.exp(-np.array([-2, 3, 0.5]) - 0.75)), atol=1e-6)


def test_only_canopy_is_scored(scene, model):
    raw, calibration = scene
    scores = make_scorer(model, calibration, raw).score(raw)
    assert scores.dtype == np.float32
    assert np.isfinite(scores[:, :8]).all()
    assert np.isnan(scores[:, 8:]).all()
    np.testing.assert_array_equal(canopy_mask(calibration, raw), np.isfinite(scores))


def test_saturated_and_dead_pixels_are_never_scored(model):
    raw, dark, white = photograph(orchard())
    raw.values[78, 5, 1] = 4095
    white.values[62, 6, 2] = dark.values[62, 6, 2]
    raw.values[3, 7, 3] = 4095  # a band that nothing needs
    scores = make_scorer(model, Calibration.from_references(dark, white, 0.99), raw).score(raw, None, np.ones((12, 16)))
    assert np.argwhere(np.isnan(scores)).tolist() == [[5, 1], [6, 2]]


def test_light_undoes_a_cloud(model):
    light = np.linspace(0.15, 1, 12 * 16, dtype=np.float32).reshape(12, 16)
    clear, cloudy = (Cube((orchard() * each).astype(np.float32), CAMERA_NM, 1.0) for each in (1, light))
    scorer = make_scorer(model, Calibration.of_reflectance(), clear)
    np.testing.assert_allclose(scorer.score(cloudy, light), scorer.score(clear), atol=1e-4)


def test_a_frame_without_canopy_has_no_scores(scene, model):
    raw, calibration = scene
    assert np.isnan(make_scorer(model, calibration, raw).score(raw, where=np.zeros((12, 16), bool))).all()


def test_bands_are_found_again_when_the_export_changes():
    whole = Cube(orchard().astype(np.float32), CAMERA_NM, 1.0)
    trimmed = Cube(whole.values[1:126], CAMERA_NM[1:126], 1.0)
    scorer = make_scorer(make_model(), Calibration.of_reflectance(), whole)
    np.testing.assert_array_equal(scorer.score(trimmed), scorer.score(whole))


def test_ignored_classes_raise_no_alert(scene):
    raw, calibration = scene
    model = model_of("three classes", alert_classes=("starved",))
    scorer = make_scorer(model, calibration, raw)
    expected = model.run(calibration.spectra(raw, np.array([0]), scorer.bands))[0, 2]
    assert scorer.score(raw)[0, 0] == pytest.approx(expected, abs=1e-5)


def test_a_model_whose_bands_the_camera_lacks_is_refused(scene):
    raw, calibration = scene
    with pytest.raises(InputError, match="no band within 3 nm of 1450 nm"):
        make_scorer(make_model(wavelengths_nm=(698, 1450)), calibration, raw)


def test_a_model_that_needs_a_blank_band_is_refused():
    export = Cube((orchard() * 10_000).astype(np.uint16), CAMERA_NM, 10_000.0)
    export.values[-1] = 0
    with pytest.raises(InputError, match="needs 998 nm"):
        make_scorer(make_model(wavelengths_nm=(698, 998)), Calibration.of_reflectance(), export)


def test_what_does_not_fit_never_reaches_the_kernel(scene):
    raw, calibration = scene
    scorer = make_scorer(make_model(), calibration, raw)
    with pytest.raises(InputError, match="is 6×16"):
        scorer.score(replace(raw, values=raw.values[:, :6].copy()))
    with pytest.raises(ValueError, match="light and where"):
        scorer.score(raw, where=np.ones((3, 3), bool))


def test_a_frame_that_differs_from_those_before_is_checked_again():
    raw, dark, white = (replace(cube, exposure_ms=2.0) for cube in photograph(orchard()))
    scorer = make_scorer(make_model(), Calibration.from_references(dark, white, 0.99), raw)
    before = scorer.score(raw)
    for change, cause in ({"exposure_ms": 4.0}, "exposed for 4 ms"), ({"reflectance_scale": 1.0}, "already"):
        for _ in range(2):
            with pytest.raises(InputError, match=cause):
                scorer.score(replace(raw, **change))
    np.testing.assert_array_equal(scorer.score(raw), before)


def test_each_export_is_read_at_its_own_scale_size_and_type():
    model = model_of("logistic")
    first = Cube(orchard().astype(np.float32), CAMERA_NM, 1.0)
    scorer = make_scorer(model, Calibration.of_reflectance(), first)
    expected = scorer.score(first)
    percent = Cube(first.values * 100, CAMERA_NM, 100.0)
    np.testing.assert_allclose(scorer.score(percent), expected, atol=1e-5)
    np.testing.assert_allclose(scorer.score(replace(percent, values=percent.values[:, 2:9])), expected[2:9], atol=1e-5)
    assert np.isnan(scorer.score(Cube(np.full((len(CAMERA_NM), 7, 16), 255, np.uint8), CAMERA_NM, 100.0), None,
                                 np.ones((7, 16), bool))).all()  # fmt: skip


@given(st.floats(-50, 50, width=32))
def test_the_vectorised_exponential_is_as_good_as_the_real_one(x):
    assert steps.exp(np.float32(x)) == pytest.approx(np.exp(x), rel=5e-6, abs=0)
