"""The trainer's figures on public data. Run with -s to see them."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from edge.formats.tables import read_table
from trainer.options import Options
from trainer.search.comparison import compare
from trainer.search.recipes import RECIPES
from trainer.tables.labelled import read_samples
from trainer.train import train_model

pytestmark = [pytest.mark.accept, pytest.mark.realdata]


@pytest.fixture(scope="module")
def citrus(shared):
    return read_samples(shared / "data/spectra/citrus_leaves.csv")


def over_shuffles(title, samples, options, shuffles):
    cards = [train_model(samples, replace(options, seed=seed)).model.card for seed in range(shuffles)]
    names = ("balanced_accuracy", "auc", "alert_recall", "false_alerts_per_100")
    figures = {name: [card.validation[name] for card in cards] for name in names}
    print(f"\n{title}:", *(f"{name} {np.mean(v):.3f} ({min(v):.3f} to {max(v):.3f});" for name, v in figures.items()))
    print("   chose", {card.notes[0].split(", from")[0] for card in cards})
    return np.mean(figures["balanced_accuracy"])


@pytest.mark.parametrize("kind", ["lr", "svm"])
def test_two_bands_tell_the_citrus_leaves(citrus, kind):
    assert over_shuffles(f"citrus, {kind}", citrus, Options(kind=kind, bands="698,762"), 10) >= 0.89


def test_the_default_tells_the_citrus_leaves(citrus):
    assert over_shuffles("citrus, default", citrus, Options(), 5) >= 0.89


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_learns_the_citrus_leaves(citrus, recipe):
    assert over_shuffles(f"citrus, {recipe}", citrus, Options(recipe=recipe), 2) >= 0.8


def test_the_default_carries_over_to_a_third_variety(citrus, shared):
    table = read_table(shared / "data/spectra/citrus_leaves.csv")
    varieties, figures = np.array(table.texts(table.column("variety"))), []
    for variety in np.unique(varieties):
        third = varieties == variety
        trained = train_model(replace(citrus, labels=np.where(third, "", citrus.labels)))
        card = trained.model.card
        likeliest = trained.model.run(citrus.at(np.array(card.wavelengths_nm)).spectra[third]).argmax(axis=1)
        figures.append(balanced_accuracy_score(citrus.labels[third], np.array(card.classes)[likeliest]))
        print(f"\nwithout {variety}: {trained.winner}, {figures[-1]:.3f} on it; mean so far {np.mean(figures):.3f}")
    assert np.mean(figures) >= 0.90


@pytest.mark.parametrize("options", [Options(), Options(kind="lr", bands="698,762")], ids=["default", "two bands"])
def test_pine_wilt_is_reported_as_ungrouped(shared, options):
    samples = read_samples(shared / "data/spectra/pine_wilt.csv")
    trained = train_model(samples, replace(options, ignore=("shadow", "edge")))
    print(f"\npine wilt, ungrouped: {trained.winner}", trained.model.card.validation)
    assert trained.cautions[0].startswith("Ungrouped")
    assert trained.model.card.alert_classes == ("diseased",)


def test_with_labels_shuffled_by_group_every_model_is_at_chance(citrus):
    _, first_rows, group = np.unique(citrus.groups, return_index=True, return_inverse=True)
    figures, random = {}, np.random.default_rng(100)  # Not a seed that deals the folds, or the two would be linked.
    for seed in range(12):
        labels = random.permutation(citrus.labels[first_rows])[group]
        trained = train_model(replace(citrus, labels=labels), Options(seed=seed))
        found = {str(entry.candidate): entry.by_spectrum for entry in compare(trained)}
        for name, assessment in (found | {"default": trained.scores.by_spectrum}).items():
            figures.setdefault(name, []).append(assessment.figures["balanced_accuracy"].value)
    print(*(f"\nshuffled, {name}: {np.mean(values):.3f}" for name, values in figures.items()))
    # One shuffle of 60 groups scatters by 0.08, so the bound is three standard errors of twelve.
    assert all(abs(np.mean(values) - 0.5) < 0.07 for values in figures.values())
