import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from edge.errors import InputError
from edge.formats.results import read_results
from ground.survey.intake import Intake, open_results
from ground.survey.orchard import Orchard
from ground.survey.store import Store
from ground.web.question_view import question_view
from tests.ground.made import ALONG, MONTH_S, START_S, Grove, judge, tree_at

LATER_S = START_S + MONTH_S
ONE_TREE = 2 * ALONG


def true_numbers(orchard, sortie):
    """For each of the sortie's trees: its true number, and the block's."""
    return [(number, orchard.tree_of(sortie.key, id_)[1].number) for id_, number in sortie.truth.items()]


def is_numbered_right(orchard, *sorties):
    return all(true == given for sortie in sorties for true, given in true_numbers(orchard, sortie))


@given(seed=st.integers(0, 999), bias=st.complex_numbers(max_magnitude=5), turn_deg=st.floats(-1, 1))
def test_a_later_flight_finds_the_same_trees_whatever_its_bias(seed, bias, turn_deg):
    orchard, grove = Orchard(Store(None)), Grove(seed=seed)
    first, second = grove.fly(1), grove.fly(2, bias=bias, turn_deg=turn_deg, time_s=LATER_S)
    first.arrive(orchard)
    second.arrive(orchard)
    (block,) = orchard.blocks.values()
    assert len(block.trees) == len(grove.numbers)
    assert is_numbered_right(orchard, first, second)


def test_a_tree_keeps_its_id_and_verdict_and_new_suspects_show(orchard):
    grove = Grove()
    grove.fly(1).arrive(orchard)
    block, old = orchard.latest_block(), min(grove.sick)
    ids = {tree.number: tree.id for tree in block.trees.values()}
    judge(orchard, tree_at(block, old), "diseased", "Canker")
    new = next(number for number in grove.numbers if grove.crown_m2[number] and number not in grove.sick)
    grove.sick.add(new)
    grove.fly(2, bias=ONE_TREE, time_s=LATER_S).arrive(orchard)
    assert {tree.number: tree.id for tree in block.trees.values()} == ids
    assert [tree.number for tree in block.trees.values() if tree.newly_suspect] == [new]
    assert [(tree.number, tree.inspected) for tree in block.trees.values() if tree.verdict] == [(old, False)]


def test_overlapping_sorties_make_one_provisional_map(orchard):
    grove = Grove(9, 24)
    south, north = grove.fly(1, rows=(1, 6)), grove.fly(2, rows=(4, 9), bias=ONE_TREE)
    north.arrive(orchard)
    south.arrive(orchard)
    (block,) = orchard.blocks.values()
    assert sorted(tree.number for tree in block.trees.values()) == grove.numbers
    assert is_numbered_right(orchard, south, north)
    assert block.numbering == "provisional"
    assert not any(tree.newly_suspect for tree in block.trees.values())


def test_a_third_sortie_joins_two_that_did_not_touch(orchard):
    grove = Grove(12, 20)
    sorties = [grove.fly(seed, rows=rows, bias=seed * 0.8) for seed, rows in enumerate([(1, 4), (9, 12), (3, 10)])]
    for sortie, blocks in zip(sorties, (1, 2, 1), strict=True):
        sortie.arrive(orchard)
        assert len(orchard.blocks) == blocks
    assert is_numbered_right(orchard, *sorties)


def test_an_alert_from_one_sortie_outlives_a_healthy_view_on_the_same_day(orchard):
    grove = Grove()
    grove.fly(1).arrive(orchard)
    suspects, grove.sick = grove.sick, set()
    grove.fly(2, rows=(1, 4)).arrive(orchard)
    assert {tree.number for tree in orchard.latest_block().trees.values() if tree.status == "suspect"} == suspects


def test_a_recording_mapped_again_with_a_better_model_replaces_its_first_alerts(orchard):
    grove = Grove()
    grove.fly(1).arrive(orchard, name="monday")
    grove.sick = {min(grove.sick)}
    grove.fly(2).arrive(orchard, name="monday")
    trees = orchard.latest_block().trees.values()
    assert {tree.number for tree in trees if tree.status == "suspect"} == grove.sick
    assert sum(tree.spot_check for tree in trees) == 10


def test_in_the_air_a_tree_has_the_blocks_number_or_none(orchard):
    grove = Grove(9, 24)
    grove.fly(1).arrive(orchard)
    sortie = grove.fly(2, rows=(5, 9), bias=ONE_TREE, time_s=LATER_S)
    flight = orchard.flight(sortie.key, "sortie", LATER_S)
    for start in range(0, len(sortie.trees), 6):
        Intake(orchard, flight).take(sortie.trees[start : start + 6])
        numbers = [(sortie.truth[id_], orchard.tree_of(sortie.key, id_)[1].number) for id_ in flight.sightings]
        assert all(given in (true, None) for true, given in numbers)
    assert is_numbered_right(orchard, sortie)


def test_the_block_next_door_stays_apart(orchard):
    grove = Grove(12, 20)
    first = grove.fly(1, rows=(1, 6))
    first.trees = [replace(tree, numbering="final") for tree in first.trees]
    first.arrive(orchard)
    flight = grove.fly(2, rows=(6, 12)).arrive(orchard)
    assert len(orchard.blocks) == 2
    assert flight.record.question is None


@pytest.fixture
def unclear(orchard):
    """A sortie within a block of identical trees."""
    grove = Grove(9, 30, uniform=True)
    grove.fly(1).arrive(orchard)
    sortie = grove.fly(2, rows=(3, 7), trees=(8, 22), bias=0.6 * ONE_TREE, time_s=LATER_S)
    return sortie, sortie.arrive(orchard)


def right_choice(orchard, sortie, flight):
    question = question_view(orchard, flight)
    marked = "Row {}, tree {}".format(*sortie.truth[question["marked"].id])
    return [choice["marked"] for choice in question["choices"]].index(marked)


def test_an_unclear_fit_asks_and_gives_no_numbers_meanwhile(orchard, unclear):
    sortie, flight = unclear
    assert {given for _, given in true_numbers(orchard, sortie)} == {None}
    orchard.answer(flight, right_choice(orchard, sortie, flight))
    assert len(orchard.blocks) == 1
    assert is_numbered_right(orchard, sortie)


def test_a_wrong_answer_can_be_undone_and_the_verdict_stays_with_its_tree(orchard, unclear):
    sortie, flight = unclear
    orchard.answer(flight, 1 - min(right_choice(orchard, sortie, flight), 1))
    assert not is_numbered_right(orchard, sortie)
    judge(orchard, orchard.tree_of(sortie.key, sortie.id_of((5, 15)))[1], "diseased", "Canker")
    orchard.ask_again(flight)
    orchard.answer(flight, right_choice(orchard, sortie, flight))
    for reopened in (orchard, Orchard(orchard.store)):
        assert [tree.number for tree in reopened.latest_block().trees.values() if tree.verdict] == [(5, 15)]


def test_the_grower_can_call_it_another_block(orchard, unclear):
    _, flight = unclear
    orchard.answer(flight, None)
    assert len(orchard.blocks) == 2
    assert tree_at(orchard.block_of(flight), (1, 1))
    with pytest.raises(InputError, match="no longer open"):
        orchard.answer(flight, 0)


def test_rtk_settles_what_the_pattern_cannot(orchard):
    grove = Grove(9, 30, uniform=True)
    grove.fly(1, error_m=0.4).arrive(orchard)
    sortie = grove.fly(2, rows=(3, 7), trees=(8, 22), bias=0.1, error_m=0.4)
    sortie.arrive(orchard)
    assert is_numbered_right(orchard, sortie)


def test_a_featureless_block_is_never_laid_by_chance():
    for seed in range(12):
        orchard, grove = Orchard(Store(None)), Grove(9, 30, uniform=True)
        grove.fly(2 * seed).arrive(orchard)
        sortie = grove.fly(2 * seed + 1, rows=(3, 7), trees=(8, 22), bias=2 * np.exp(1j * seed))
        assert sortie.arrive(orchard).record.question


def test_a_flight_whose_link_was_lost_early_is_laid_once_its_folder_is_opened(orchard, tmp_path):
    grove = Grove()
    grove.fly(1).arrive(orchard)
    later = grove.fly(2, bias=ONE_TREE, time_s=LATER_S)
    folder = later.write(tmp_path / "later")
    later.key = read_results(folder).flight.id
    heard = dataclasses.replace(later, trees=later.trees[8:11], footprints=[]).arrive(orchard, end=False)
    Intake(orchard, heard).end()
    assert heard.record.placing is None
    open_results(orchard, folder)
    assert len(orchard.blocks) == 1
    assert is_numbered_right(orchard, later)
