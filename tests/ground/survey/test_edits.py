import pytest
from msgspec.structs import replace

from edge.errors import InputError
from ground.survey.edits import BlockEdit, edit_block, give_verdict
from ground.survey.intake import Intake
from ground.survey.orchard import Orchard
from tests.ground.made import MONTH_S, START_S, Grove, judge, tree_at


@pytest.fixture
def block(orchard):
    Grove(gaps=0).fly().arrive(orchard)
    return orchard.latest_block()


def test_a_verdict_can_be_corrected_and_withdrawn_and_all_are_kept(orchard, block):
    judge(orchard, tree_at(block, (2, 3)), "healthy")
    judge(orchard, tree_at(block, (2, 3)), "diseased", "Canker")
    assert tree_at(block, (2, 3)).verdict.cause == "Canker"
    judge(orchard, tree_at(block, (2, 3)), "withdrawn")
    assert tree_at(block, (2, 3)).verdict is None
    assert len(block.verdicts(tree_at(block, (2, 3)).id)) == 3


def test_a_verdict_held_on_a_phone_does_not_undo_a_later_correction(orchard, block):
    judge(orchard, tree_at(block, (2, 3)), "diseased", "Canker")
    late = judge(orchard, tree_at(block, (2, 3)), "healthy", age_s=600)
    give_verdict(orchard, late)
    assert [verdict.finding for verdict in block.verdicts(tree_at(block, (2, 3)).id)] == ["healthy", "diseased"]


def test_a_cause_is_needed_and_has_one_spelling(orchard, block):
    for cause in (" ", "Healthy"):
        with pytest.raises(InputError, match="needs a cause"):
            judge(orchard, tree_at(block, (1, 1)), "diseased", cause)
    judge(orchard, tree_at(block, (1, 1)), "diseased", "HLB")
    judge(orchard, tree_at(block, (1, 2)), "diseased", " hlb\n")
    assert tree_at(block, (1, 2)).verdict.cause == "HLB"


def test_a_verdict_outlives_its_trees_renumbering_and_retraction(orchard):
    sortie = Grove(gaps=0).fly()
    flight = sortie.arrive(orchard, end=False)
    block, (judged, other) = orchard.latest_block(), sortie.trees[:2]
    judge(orchard, tree_at(block, (1, 1)), "healthy")
    Intake(orchard, flight).take([replace(judged, row=9)])
    assert tree_at(block, (9, 1)).verdict.number == (1, 1)
    Intake(orchard, flight).take([replace(tree, status="retracted") for tree in (judged, other)])
    assert [(tree.number, tree.verdict.finding) for tree in block.trees.values() if tree.status == "retracted"] == [
        (None, "healthy")
    ]


def test_spot_checks_are_unflagged_and_stay_put(orchard, block):
    drawn = [tree for tree in block.trees.values() if tree.spot_check]
    assert [tree.status for tree in drawn] == ["healthy"] * 10
    judge(orchard, drawn[0], "diseased", "Canker")
    again = Orchard(orchard.store).latest_block()
    assert {tree.id for tree in again.trees.values() if tree.spot_check} == {tree.id for tree in drawn}


def test_another_corner_renumbers_and_names_stay_with_their_rows(orchard, block):
    first = tree_at(block, (1, 1)).id
    edit_block(orchard, block, BlockEdit(name="River", row_names={1: "Fence"}))
    edit_block(orchard, block, BlockEdit(corner="northeast"))
    for shown in (block, Orchard(orchard.store).latest_block()):
        assert (shown.name, shown.title(shown.trees[first]), shown.numbering) == (
            "River",
            "Row Fence, tree 20",
            "final",
        )
        assert shown.trees[first].row == 6
        assert 'corner = "northeast"' in shown.warnings()[0]


def test_two_rows_cannot_share_a_name(orchard, block):
    with pytest.raises(InputError, match="two rows"):
        edit_block(orchard, block, BlockEdit(row_names={1: "2"}))


@pytest.mark.parametrize("fixed_by", ["aircraft", "grower"])
def test_final_numbers_survive_a_flight_that_finds_more_trees(orchard, fixed_by):
    grove = Grove(gaps=0)
    first = grove.fly(1, trees=(2, 19))
    if fixed_by == "aircraft":
        first.trees = [replace(tree, numbering="final") for tree in first.trees]
    first.arrive(orchard)
    block = orchard.latest_block()
    edit_block(orchard, block, BlockEdit(fixed=fixed_by == "grower"))
    before = {tree.id: tree.number for tree in block.trees.values()}
    later = grove.fly(2, bias=1j, time_s=START_S + MONTH_S)
    later.arrive(orchard)
    assert {id_: block.trees[id_].number for id_ in before} == before
    assert orchard.tree_of(later.key, later.id_of((3, 1)))[1].number is None
    assert orchard.tree_of(later.key, later.id_of((3, 20)))[1].number == (3, 19)
    assert block.numbering == "final"
    assert "other numbers" in block.warnings()[0]
