from dataclasses import replace

import numpy as np
import pytest

from edge.formats.model import CODE
from edge.pipeline.patches import PatchScorer
from edge.pipeline.patches.gallery import add_examples, look_up
from sim.patches import PATTERNS_PX, texture_patches
from tests.trainer.deep.made import examples_of
from trainer.deep.examples import thin
from trainer.deep.fit import Recipe, fit

KINDS = ("cnn", "hash")
UNSEEN = texture_patches(40, seed=1)


def assert_onnx_equals_torch(trained, patches):
    model = trained.export()
    scorer = PatchScorer(model, patches.wavelengths_nm)
    thinned = thin(patches.reflectance, scorer.bands)
    agree = np.ones(len(patches), bool)
    if trained.bits:
        codes = model.run(patches.reflectance[..., scorer.bands], CODE)
        np.testing.assert_allclose(codes, trained.outputs(thinned), atol=1e-3)
        agree = np.abs(codes).min(axis=1) > 1e-3  # Rounding may tip a bit that lies on its threshold.
        assert agree.mean() > 0.5
    answers = scorer.probabilities(patches.reflectance)
    np.testing.assert_allclose(answers[agree], trained.probabilities(thinned)[agree], atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_texture_is_learnt_and_survives_other_light_and_blanks(trained, kind):
    model = trained[kind].export()
    spoilt = 0.7 * UNSEEN.reflectance
    spoilt[:, :5] = np.nan
    for patches in (UNSEEN.reflectance, spoilt):
        probabilities, unsure = PatchScorer(model, UNSEEN.wavelengths_nm).judge(patches)
        assert np.mean(np.array(model.card.classes)[probabilities.argmax(axis=1)] == UNSEEN.labels) > 0.9
        assert not unsure.any()


@pytest.mark.parametrize("kind", KINDS)
def test_onnx_equals_torch_with_blanks_too(trained, kind):
    spoilt = UNSEEN.reflectance.copy()
    spoilt[::2, :3], spoilt[::3, :, -4:], spoilt[0] = np.nan, 0, np.nan
    assert_onnx_equals_torch(trained[kind], replace(UNSEEN, reflectance=spoilt))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("size", "step"), [((1, 1), 1), ((5, 5), 125), ((3, 17), 40), ((23, 9), 4)])
def test_any_patch_size_and_band_set_trains_and_exports(kind, size, step):
    made = texture_patches(6, size=size)
    made = replace(
        made, reflectance=made.reflectance[..., 30::step].copy(), wavelengths_nm=made.wavelengths_nm[30::step]
    )
    assert_onnx_equals_torch(fit(examples_of(made), Recipe(kind, epochs=1, bits=32), 0), made)


def test_a_class_that_the_network_never_saw_is_found_from_ten_examples(trained):
    model, examples = trained["hash"].export(), texture_patches(10, tuple(PATTERNS_PX), seed=2)
    gallery = add_examples(None, model, examples, examples.groups)
    answers = look_up(gallery, model, texture_patches(40, ["mottled"], seed=3))
    assert np.mean([answer.label == "mottled" for answer in answers]) > 0.6


def crowns(seed):
    """Half have a yellowed middle, and half, drawn apart, a yellowed neighbour. Soil fills the rest."""
    random, made = np.random.default_rng(seed), texture_patches(60, ["healthy"], (9, 9), seed=seed)
    nm, (sick, beside) = made.wavelengths_nm, random.random((2, 60, 1, 1, 1)) < 0.5
    patches = made.reflectance.mean(axis=(1, 2), keepdims=True) * np.ones((9, 9, 1), np.float32)
    yellowing = 0.1 * np.exp(-(((nm - 620) / 60) ** 2))
    patches[:, 3:6, 3:6] += sick * yellowing
    patches[:, 3:6, :2] += 2 * beside * yellowing
    patches[:, :2] = patches[:, 7:] = 0.1
    return replace(made, reflectance=patches, labels=np.where(sick.ravel(), "sick", "healthy"), groups=None)


def test_a_crown_is_judged_and_levelled_by_its_own_pixels_not_its_neighbours():
    taught, asked = crowns(0), crowns(1)
    model = fit(examples_of(taught), Recipe(epochs=15), 0).export()
    scorer = PatchScorer(model, asked.wavelengths_nm)
    assert np.mean(scorer.probabilities(asked.reflectance).argmax(axis=1) == (asked.labels == "sick")) > 0.95
    crown = np.median(taught.reflectance[:, 4, 4, scorer.bands], axis=0)
    np.testing.assert_allclose(model.card.training_range.typical, crown, rtol=1e-3)
