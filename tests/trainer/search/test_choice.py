from dataclasses import replace

import numpy as np
import pytest

from edge.errors import InputError
from edge.pipeline.pooling import pooled
from tests.trainer.made_spectra import orchard
from trainer.camera import CAMERA_NM
from trainer.options import Options
from trainer.search.choice import Contest
from trainer.search.plan import plan_search
from trainer.search.trials import run_trials
from trainer.summary import outcome
from trainer.train import fitting, train_model

TWO_BANDS = Options(kind="lr", bands="698,762")


def test_the_default_compares_every_kind_and_takes_the_simplest_that_is_as_good():
    trained = train_model(orchard(trees=3))
    assert len({candidate.kind for candidate in trained.candidates}) == 7
    assert str(trained.winner) == "Logistic regression on 698 + 762 nm"


def test_more_bands_win_where_the_red_edge_says_nothing():
    samples = orchard(("healthy", "healthy"), trees=4)
    spotted = np.arange(len(samples.labels)) >= 24
    spectra = samples.spectra + 0.03 * spotted[:, None] * np.exp(-(((CAMERA_NM - 620) / 20) ** 2))
    samples = replace(samples, spectra=spectra, labels=np.where(spotted, "spotted", samples.labels))
    trained = train_model(samples, Options(kind="lr"))
    assert trained.model.card.wavelengths_nm != (698, 762)
    assert trained.model.card.validation["balanced_accuracy"] > 0.95


def test_a_class_that_was_merely_shot_in_dimmer_light_is_still_known_by_its_shape():
    samples = orchard(trees=12, spread_nm=4)
    dimmed = samples.spectra * np.where(samples.labels == "sick", 0.5, 1)[:, None]
    model = train_model(replace(samples, spectra=dimmed), TWO_BANDS).model
    spectra = samples.at(np.array(model.card.wavelengths_nm)).spectra
    assert model.run(0.4 * spectra) == pytest.approx(model.run(spectra), abs=1e-4)


def test_trees_that_differ_only_in_name_are_told_apart_only_by_a_leak():
    samples = orchard(("healthy", "healthy"), trees=15, pixels=8)
    random = np.random.default_rng(1)
    marks = random.normal(0, 0.01, (30, len(CAMERA_NM))).repeat(8, axis=0)
    labels = random.permutation(np.repeat(["healthy", "sick"], 15)).repeat(8)
    samples, options = replace(samples, spectra=samples.spectra + marks, labels=labels), Options(kind="lr", bands="all")
    grouped, ungrouped = train_model(samples, options), train_model(replace(samples, groups=None), options)
    assert grouped.model.card.validation["balanced_accuracy"] < 0.7
    assert "guessing" in " ".join(grouped.cautions)
    assert ungrouped.model.card.validation["balanced_accuracy"] > 0.95
    assert "may be too high" in " ".join(ungrouped.model.card.notes)


def test_a_folds_own_labels_take_no_part_in_its_answers():
    trained = train_model(orchard(trees=8, spread_nm=6), Options(kind="lr", bands="spa"))
    problem, own = trained.problem, trained.problem.folds == 0
    flipped = replace(problem, truth=np.where(own, 1 - problem.truth, problem.truth))
    with fitting():
        trials = run_trials(flipped, trained.candidates, 0, lambda *_: None)
    contest = Contest(flipped, trained.candidates, trials, None)
    again, trees = contest.nested(contest.families), own[problem.first_rows]
    assert (again.probabilities[own] == trained.nested.probabilities[own]).all()
    assert (again.tree_alerts[trees] == trained.nested.tree_alerts[trees]).all()
    assert (again.probabilities[~own] != trained.nested.probabilities[~own]).any()


def test_a_threshold_that_gives_way_to_false_alerts_says_so_and_a_stated_recall_holds():
    samples = orchard(trees=30, pixels=2, spread_nm=10)
    held_back, stated = train_model(samples, TWO_BANDS), train_model(samples, replace(TWO_BANDS, recall=0.95))
    assert "stops short" in " ".join(held_back.cautions) and "set for" not in " ".join(outcome(held_back))
    assert not stated.cautions and "set for a recall of 0.95" in " ".join(outcome(stated))
    assert stated.model.card.threshold < held_back.model.card.threshold


def test_trees_that_are_sick_in_one_sector_are_flagged_in_another_orchard():
    def in_sectors(seed):
        whole, sound = (orchard(("healthy", other), 20, 10, seed=seed) for other in ("sick", "healthy"))
        sound_side = np.arange(400)[:, None] % 10 >= 4
        return replace(whole, spectra=np.where(sound_side, sound.spectra, whole.spectra))

    model, other = train_model(in_sectors(0), TWO_BANDS).model, in_sectors(1)
    pixels = model.run(other.at(np.array(model.card.wavelengths_nm)).spectra) @ model.card.alerts
    flagged = np.array([pooled(tree) >= model.card.threshold for tree in pixels.reshape(40, 10)])
    assert model.card.validation["balanced_accuracy"] < 0.8
    assert (flagged == (other.labels[::10] == "sick")).all()


def test_only_bands_that_both_the_table_and_the_camera_have_are_used():
    plan = plan_search(Options(), np.arange(601.0, 1100, 3), "table")
    assert plan.wavelengths_nm.tolist() == list(range(602, 891, 4))
    assert plan_search(Options(full_range=True), np.arange(601.0, 1100, 3), "table").wavelengths_nm[-1] == 1098


@pytest.mark.parametrize(
    ("options", "table_nm", "message"),
    [
        (Options(), np.arange(1000.0, 1700, 5), "--full-range"),
        (TWO_BANDS, np.arange(400.0, 720, 5), "did not measure 762 nm"),
        (Options(bands="698,1200"), CAMERA_NM, "the camera has no band"),
        (Options(bands="red"), CAMERA_NM, "not understood"),
        (Options(kind="forest"), CAMERA_NM, "choose among lr"),
        (Options(recipe="tobacco", kind="lr"), CAMERA_NM, "sets its own"),
        (Options(recipe="tobacco"), np.arange(810.0, 900, 5), "no vegetation index"),
        (Options(recall=95), CAMERA_NM, "0.95"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_fit(options, table_nm, message):
    with pytest.raises(InputError, match=message):
        plan_search(options, table_nm, "table")
