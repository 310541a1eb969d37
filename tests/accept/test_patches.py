"""The patch models' figures, on public data and simulated patches. Run with -s to see them."""

import time
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from scipy.io import loadmat
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from edge.formats.patches import Patches, read_patches
from sim.folder import simulate
from sim.patches import PATTERNS_PX, texture_patches
from sim.scenario import FIELD, seeded
from sim.score import score_results
from tests.edge.service.aircraft import Aircraft
from tests.trainer.deep.made import examples_of, inspect_trees
from trainer.deep.fit import Recipe, fit
from trainer.deep.losses import LOSSES
from trainer.deep.retrieval import EXAMPLES_A_CLASS, retrieval_accuracy
from trainer.deep.trained import in_turn
from trainer.deep.validation import validate
from trainer.folds import deal_folds

pytestmark = pytest.mark.accept

SEEDS = (0, 1, 2)
LEAD = 0.03
TILE_PX = 4
"""The largest tiles of which SalinasA's smallest field gives ten examples and ten queries."""


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def wheat(shared):
    return examples_of(read_patches(shared / "data/patches/wheat_rust.npz"))


@pytest.fixture(scope="module")
def salinas(shared):
    """Tiles that share no pixel, each at least three quarters one crop."""
    scene = loadmat(shared / "data/patches/SalinasA_corrected.mat")["salinasA_corrected"] / 10_000
    crops = loadmat(shared / "data/patches/SalinasA_gt.mat")["salinasA_gt"]
    tiles, labels = [], []
    for corner in np.ndindex(crops.shape[0] // TILE_PX, crops.shape[1] // TILE_PX):
        window = tuple(slice(TILE_PX * start, TILE_PX * (start + 1)) for start in corner)
        pixels = np.bincount(crops[window].ravel())
        if pixels.argmax() and pixels.max() >= 0.75 * TILE_PX**2:
            tiles.append(scene[window])
            labels.append(str(pixels.argmax()))
    nominal_nm = np.linspace(400, 2500, scene.shape[2])  # The file lists none, and only their order matters here.
    return Patches(np.array(tiles, np.float32), nominal_nm, np.array(labels))


def stock_folds(truth, shuffle=0):
    """At shuffle 0, the folds on which LR scores 0.647."""
    folds = np.empty(len(truth), int)
    for fold, (_, held) in enumerate(StratifiedKFold(5, shuffle=True, random_state=shuffle).split(truth, truth)):
        folds[held] = fold
    return folds


def accuracies(validation):
    scores = {"CNN": validation.network} | validation.simple
    return {name: np.mean(each.argmax(axis=1) == validation.examples.truth) for name, each in scores.items()}


def spread(values):
    return f"{np.mean(values):.3f} ({np.min(values):.3f} to {np.max(values):.3f})"


def new_class_retrieval(patches, left_out, recipe, seed):
    """The network learns the other classes from half the patches. That half gives the gallery, of every class."""
    whole, new = examples_of(patches), np.isin(patches.labels, left_out)
    if whole.groups is None:
        pool = np.zeros(len(whole), bool)
        for label in np.unique(patches.labels):
            pool[np.random.default_rng(seed).permutation(np.flatnonzero(patches.labels == label))[::2]] = True
    else:
        pool = deal_folds(whole.truth, whole.groups, whole.roles.classes, seed, "") < 3
    trained = fit(examples_of(patches.take(np.flatnonzero(pool & ~new))), recipe, seed)
    return both_codes(trained, whole.take(pool), whole.take(~pool & new), seed)


def both_codes(trained, pool, queries, seed):
    """Accuracy by the model's codes, by the network's plain signs as the study has it, and by mean spectra."""
    codes, spectra = retrieval_accuracy(trained, pool, queries, seed)
    signs, _ = retrieval_accuracy(replace(trained, network=trained.network.network), pool, queries, seed)
    return codes, signs, spectra


def show(title, runs):
    """Gives the means."""
    codes, signs, spectra = np.transpose(runs)
    print(f"\n{title}: codes {spread(codes)}; plain signs {signs.mean():.3f}; mean spectra {spectra.mean():.3f}")
    return np.mean(runs, axis=0)


@pytest.mark.realdata
def test_the_cnn_beats_logistic_regression_on_wheat(wheat, shared):
    stored = np.load(shared / "data/patches/wheat_rust.npz")["patches"].mean(axis=(1, 2))
    stock = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    run = cache(lambda shuffle, seed: accuracies(validate(wheat, stock_folds(wheat.truth, shuffle), Recipe(), seed)))
    leads = []
    for title, shuffles in {"the same folds": (0, 0, 0), "folds shuffled by the seed": SEEDS}.items():
        runs = [run(shuffle, seed) for shuffle, seed in zip(shuffles, SEEDS, strict=True)]
        splits = [PredefinedSplit(stock_folds(wheat.truth, shuffle)) for shuffle in shuffles]
        baseline = np.mean([cross_val_score(stock, stored, wheat.truth, cv=split) for split in splits])
        print(f"\nwheat, {title}: stock LR {baseline:.3f};")
        print(*(f"{name} {spread([each[name] for each in runs])};" for name in runs[0]))
        leads.append(np.mean([each["CNN"] for each in runs]) - baseline)
    assert min(leads) >= LEAD


def test_the_cnn_sees_texture_where_logistic_regression_is_at_chance():
    examples = examples_of(texture_patches(100, seed=7))
    folds = deal_folds(examples.truth, examples.groups, examples.roles.classes, 0, "")
    found = accuracies(validate(examples, folds, Recipe(), 0))
    print("\ntexture, three classes:", *(f"{name} {value:.3f};" for name, value in found.items()))
    assert found["CNN"] > 0.9
    assert found["LR"] == pytest.approx(1 / 3, abs=0.1)


@pytest.mark.realdata
@pytest.mark.parametrize("loss", LOSSES)
def test_ten_examples_a_class_beat_mean_spectra_on_wheat(wheat, loss):
    folds, runs = stock_folds(wheat.truth), []
    for seed in SEEDS:
        sides = [(wheat.take(folds != fold), wheat.take(folds == fold)) for fold in range(5)]
        by_fold = [both_codes(fit(seen, Recipe("hash", loss=loss), seed), seen, held, seed) for seen, held in sides]
        runs.append(np.mean(by_fold, axis=0))
    codes, _, spectra = show(f"wheat, {loss}", runs)
    assert codes >= max(spectra, 0.555) + (LEAD if loss == Recipe.loss else 0)


@pytest.mark.realdata
@pytest.mark.parametrize("loss", LOSSES)
def test_crops_left_out_of_training_are_retrieved_on_salinas(salinas, loss):
    pairs, recipe = (("1", "10"), ("11", "12"), ("13", "14")), Recipe("hash", loss=loss)
    runs = [np.mean([new_class_retrieval(salinas, pair, recipe, seed) for pair in pairs], axis=0) for seed in SEEDS]
    codes, signs, spectra = show(f"SalinasA, {len(salinas)} tiles, {loss}", runs)
    assert codes > signs
    if loss == Recipe.loss:
        assert codes >= spectra - LEAD


@pytest.mark.parametrize("loss", LOSSES)
def test_a_texture_left_out_of_training_is_retrieved(loss):
    recipe = Recipe("hash", loss=loss)
    sets = {seed: texture_patches(80, tuple(PATTERNS_PX), seed=seed) for seed in SEEDS}
    runs = [new_class_retrieval(patches, ["mottled"], recipe, seed) for seed, patches in sets.items()]
    codes, _, spectra = show(f"new texture, {loss}", runs)
    assert codes > spectra


@pytest.mark.realdata
def test_pretraining_on_unlabelled_patches_keeps_up_with_none(wheat):
    """With ten labelled patches a class, which are the gallery too."""
    folds, runs = stock_folds(wheat.truth), {"not pretrained": [], "pretrained": []}
    for fold in range(5):
        seen, held = wheat.take(folds != fold), wheat.take(folds == fold)
        few = seen.take(in_turn(seen.truth, EXAMPLES_A_CLASS, np.random.default_rng(fold)))
        for found, unlabelled in zip(runs.values(), (None, seen.thinned), strict=True):
            found.append(both_codes(fit(few, Recipe("hash", unlabelled=unlabelled), fold), few, held, fold))
    without, pretrained = (show(f"wheat, thirty labels, {title}", found)[0] for title, found in runs.items())
    assert pretrained >= without - LEAD


@pytest.mark.realdata
def test_the_small_network_keeps_up_with_resnet18(wheat):
    """On one fold and ten epochs, which take ResNet-18 minutes."""
    held, found = stock_folds(wheat.truth) == 0, {}
    for network in ("small", "resnet18"):
        start = time.process_time()
        trained = fit(wheat.take(~held), Recipe("hash", epochs=10, network=network), 0)
        title = f"wheat, {network}, {time.process_time() - start:.0f} s of processor time"
        found[network] = show(title, [both_codes(trained, wheat.take(~held), wheat.take(held), 0)])[0]
    assert found["small"] >= found["resnet18"] - LEAD


@pytest.mark.parametrize("kind", ["cnn", "hash"])
def test_a_model_of_one_orchards_crowns_flags_anothers_on_the_aircraft(grovewatch, tmp_path, kind):
    simulate(tmp_path / "first", replace(seeded(FIELD, 11), rtk=True, diseased_share=0.25))
    simulate(second := tmp_path / "second", seeded(FIELD, 12))
    inspect_trees(grovewatch, tmp_path / "first", tmp_path)
    grovewatch("train", "trees.npz", "--model", kind, "--out", "m.onnx", cwd=tmp_path)
    grovewatch("replay", second, "--model", "m.onnx", "--out", "replayed", cwd=tmp_path)
    with Aircraft(tmp_path / "aircraft", second, tmp_path / "m.onnx") as craft:
        craft.start()
        with craft.playing(speed=6) as rig:
            craft.wait_until(rig.last_s)
        craft.stop()
    for command, results in {"replay": tmp_path / "replayed", "fly": craft.out}.items():
        score = score_results(second, results)
        print(f"\n{kind}, {command}: {score.right} of {score.trees} trees right; {score.sick_flagged:.2f} of", end=" ")
        print(f"{score.diseased} sick flagged; {score.false_alerts_per_100:.1f} false alerts in 100")
        assert score.sick_flagged >= 0.8
        assert score.false_alerts_per_100 <= 5
