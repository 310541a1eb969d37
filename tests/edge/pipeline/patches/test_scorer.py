import numpy as np
import pytest

from edge.errors import InputError
from edge.formats.model import PatchShape
from edge.pipeline.patches import PatchScorer
from edge.pipeline.scoring import training_range
from tests.edge.made_models import CAMERA_NM, LEAF, YELLOWED, make_model, orchard

BANDS = [62, 78]
MODEL = make_model(
    with_kernel=False,
    patch=PatchShape(4, 4, pixel_m=0.35),
    training_range=training_range(np.array([LEAF[BANDS], YELLOWED[BANDS]])),
)
SCORER = PatchScorer(MODEL, CAMERA_NM)


def filled_with(spectrum, side=4):
    return np.tile(spectrum, (1, side, side, 1))


def test_bands_are_found_by_wavelength():
    reversed_scorer = PatchScorer(MODEL, CAMERA_NM[::-1] + 1)
    np.testing.assert_allclose(reversed_scorer.spectra(filled_with(LEAF[::-1])), [LEAF[BANDS]], rtol=1e-5)


def test_a_larger_patch_is_judged_by_its_middle():
    patch = filled_with(YELLOWED, 10)
    patch[:, 3:7, 3:7] = LEAF
    np.testing.assert_allclose(SCORER.probabilities(patch), SCORER.probabilities(filled_with(LEAF)))


@pytest.mark.parametrize("blank", [np.nan, 0])
def test_blank_pixels_count_for_nothing_and_too_many_make_a_patch_unsure(blank):
    patches = np.concatenate([filled_with(LEAF)] * 2)
    patches[0, :2] = patches[1, :3] = blank
    np.testing.assert_allclose(SCORER.spectra(patches)[0], LEAF[BANDS], rtol=1e-5)
    assert SCORER.judge(patches)[1].tolist() == [False, True]


def test_many_patches_keep_their_order_and_none_is_no_fault():
    sick = np.random.default_rng(0).random(9000) < 0.5
    patches = np.where(sick[:, None, None, None], filled_with(YELLOWED[BANDS]), filled_with(LEAF[BANDS]))
    scorer = PatchScorer(MODEL, CAMERA_NM[BANDS])
    assert np.array_equal(scorer.probabilities(patches).argmax(axis=1), sick)
    assert scorer.probabilities(patches[:0]).shape == (0, 2)


def test_a_class_map_lies_on_its_cube_and_leaves_out_soil_and_blanks():
    scene = np.moveaxis(orchard(24, 17), 0, -1)
    scene[20, 2] = 0
    scene[0, 0] = np.nan
    sick = SCORER.class_map(scene)[..., 1]
    assert (sick[3:6, :6] > 0.5).all()
    assert (sick[10:18, :6] < 0.5).all()
    assert np.isnan([sick[20, 2], sick[0, 0], *sick[:, 11:].ravel()]).all()


def test_pixels_of_another_ground_size_are_refused_where_it_is_known():
    for pixel_m in (None, 0.3, 0.44):
        SCORER.check_pixel_size(pixel_m)
    for pixel_m in (0.25, 0.5):
        with pytest.raises(InputError, match=rf"0\.35 m, and these are {pixel_m} m"):
            SCORER.check_pixel_size(pixel_m)


def test_a_cnn_gives_no_codes():
    with pytest.raises(InputError, match="--model hash"):
        SCORER.codes(filled_with(LEAF))
