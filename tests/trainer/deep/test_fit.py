from dataclasses import replace

import numpy as np
import pytest
import torch

from sim.patches import texture_patches
from tests.trainer.deep.made import examples_of
from trainer.deep.augment import augment
from trainer.deep.fit import CLOSING_EPOCHS, PATIENCE, Fit, Recipe, fit
from trainer.deep.losses import same_patch
from trainer.deep.validation import validate
from trainer.folds import deal_folds

SMALL = examples_of(texture_patches(32, ("healthy", "speckled"), (6, 6)))


def test_a_seed_gives_the_same_model():
    first, again, other = (fit(SMALL, Recipe(epochs=1), seed).export().digest for seed in (1, 1, 2))
    assert first == again != other


def test_a_long_run_on_meaningless_labels_stops_early():
    noise = replace(SMALL, truth=np.random.default_rng(0).permutation(SMALL.truth), groups=None)
    fitting = Fit(noise, Recipe(epochs=100), 0)
    assert fitting.best() is None
    epochs = len(list(fitting.epochs()))
    assert epochs == np.argmin(fitting.held_back_losses) + 1 + PATIENCE + CLOSING_EPOCHS < 100


def test_pretraining_teaches_that_two_views_are_one_patch():
    fitting = Fit(SMALL, Recipe("hash", epochs=5, unlabelled=SMALL.thinned), 0)
    assert len(list(fitting.epochs())) == 10
    networks = (fitting.best().network.network, fit(SMALL, Recipe("hash", epochs=5), 0).network.network)
    views = augment(SMALL.thinned), augment(SMALL.thinned)
    with torch.no_grad():
        pretrained, plain = (same_patch(*map(network, views)) for network in networks)
    assert pretrained < plain


def test_a_leaf_on_both_sides_of_a_split_would_flatter_and_groups_prevent_it():
    """Labels are drawn a leaf, so they can be had only by recognising the leaf."""
    made = texture_patches(96, ["healthy"], (6, 6))
    random, leaves = np.random.default_rng(0), np.arange(96) // 4
    tints = np.repeat(random.uniform(0.7, 1.3, (24, 25)), 5, axis=1).astype(np.float32)[leaves, None, None]
    grouped = examples_of(replace(made, reflectance=made.reflectance * tints, labels=(leaves % 2).astype(str)))
    found = []
    for examples in (grouped, replace(grouped, groups=None)):
        folds = deal_folds(examples.truth, examples.groups, examples.roles.classes, 0, "")
        found.append(np.mean(validate(examples, folds, Recipe(epochs=8), 0).network.argmax(axis=1) == examples.truth))
    assert found[0] < 0.7
    assert found[1] > 0.8


def test_blank_patches_and_empty_bands_are_left_out_and_named():
    made = texture_patches(4, size=(4, 4))
    made.reflectance[..., 60], made.reflectance[5, 1:] = 0, np.nan
    examples = examples_of(made)
    assert (len(examples), len(examples.wavelengths_nm)) == (11, 122)
    assert "number 5" in examples.notes[0]
    assert "450, 690, 946 nm" in examples.notes[1]


@pytest.mark.parametrize("size", [(20, 20), (5, 12)])
def test_augmenting_keeps_each_patch_in_its_place_with_its_colour(size):
    colours = torch.rand(32, 1, 1, 3, generator=torch.Generator().manual_seed(0)) + 0.1
    means = augment(colours.expand(-1, *size, -1)).mean((1, 2), keepdim=True)
    torch.testing.assert_close(means / means[..., :1], colours / colours[..., :1])
