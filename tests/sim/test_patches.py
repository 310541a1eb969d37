import numpy as np
from scipy.stats import f_oneway

from sim.patches import texture_patches


def test_the_classes_differ_in_texture_and_not_in_their_means():
    made = texture_patches(120)
    red = made.reflectance[::4, ..., 55]  # One patch a leaf, so that they are independent.
    by_class = [red[made.labels[::4] == label] for label in np.unique(made.labels)]
    assert f_oneway(*(each.mean(axis=(1, 2)) for each in by_class)).pvalue > 0.05
    assert f_oneway(*(np.abs(np.diff(each)).mean(axis=(1, 2)) for each in by_class)).pvalue < 1e-6


def test_a_seed_gives_the_same_patches():
    first, again, other = (texture_patches(2, size=(5, 7), seed=seed).reflectance for seed in (1, 1, 2))
    assert first.shape == (6, 5, 7, 125)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
