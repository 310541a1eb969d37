import numpy as np
import pytest
from scipy.signal import savgol_filter

from tests.trainer.made_spectra import leaf, orchard
from trainer.camera import CAMERA_NM
from trainer.steps.cleaning import OutlierCleaner
from trainer.steps.indices import VegetationIndices
from trainer.steps.noisy_bands import NoisyBandRemover
from trainer.steps.smoothing import SavitzkyGolay


def test_noisy_and_dead_bands_go_and_the_red_edge_stays():
    spectra = orchard().spectra
    spectra[:, :5] += np.random.default_rng(0).normal(0, 0.05, (len(spectra), 5))
    spectra[:, -1] = 0
    kept = NoisyBandRemover().fit(spectra).get_support()
    assert not kept[:5].any() and not kept[-1] and kept[8:-1].all()


def test_smoothing_is_scipys():
    spectra = orchard().spectra
    assert SavitzkyGolay().fit_transform(spectra) == pytest.approx(savgol_filter(spectra, 7, 2))


def test_indices_follow_their_formulas():
    step = VegetationIndices(tuple(CAMERA_NM))
    values = step.fit_transform(leaf(CAMERA_NM, 720)[None])[0]
    found, r = dict(zip(step.names_, values, strict=True)), leaf(np.arange(1000), 720)
    assert found["mNDVI705"] == pytest.approx((r[750] - r[705]) / (r[750] + r[705] - 2 * r[490]), abs=0.005)
    assert found["SIPI"] == pytest.approx((r[800] - r[490]) / (r[800] - r[680]), abs=0.005)
    assert found["VOG3"] == pytest.approx((r[734] - r[747]) / (r[715] + r[720]), abs=0.005)
    assert found["PRI"] == pytest.approx((r[531] - r[570]) / (r[531] + r[570]), abs=0.005)


def test_indices_that_need_absent_bands_are_skipped():
    have_nm = CAMERA_NM[(CAMERA_NM > 600) & (CAMERA_NM < 780)]
    assert VegetationIndices(tuple(have_nm)).fit(leaf(have_nm, 720)[None]).names_ == ("NDVI705", "VOG3")


def test_cleaning_judges_each_row_by_its_own_class():
    X = np.random.default_rng(0).normal(size=(200, 4))
    y = np.repeat([0, 1], 100)
    X[y == 1] += 10
    X[[3, 4]] += 10  # Ordinary for the other class, and alike.
    X[[150, 151]] -= 10
    assert np.flatnonzero(~OutlierCleaner(0.02).fit(X, y).kept_).tolist() == [3, 4, 150, 151]
