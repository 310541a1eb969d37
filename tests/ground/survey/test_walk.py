import pytest

from ground.survey.records import BlockTree
from ground.survey.walk import landmark, to_visit
from tests.ground.made import Grove, judge

ROW = [*range(1, 12), 13, 14, 15, 16, 17, 18, 19, *range(23, 60)]


def numbered(tree, numbering):
    return BlockTree(id=1, lat=0, lon=0, status="suspect", row=1, tree=tree, numbering=numbering, flight="", sighting=1)


@pytest.mark.parametrize(
    ("tree", "outward", "words"),
    [
        (14, True, "second after the gap at 12"),
        (14, False, "second before the gap at 12"),
        (19, True, "first before the gap at 20–22"),
        (3, False, "third from the row's start"),
        (59, True, "first from the row's far end"),
        (41, True, ""),
        (12, True, ""),
    ],
)
def test_landmarks_are_told_as_they_are_met(tree, outward, words):
    assert landmark(ROW, numbered(tree, "final"), outward=outward) == words


def test_the_edge_of_a_partial_map_is_no_landmark():
    assert landmark(ROW, numbered(3, "provisional")) == "ninth before the gap at 12"
    assert landmark(ROW, numbered(59, "provisional")) == ""


def test_the_walk_snakes_through_what_is_still_to_inspect(orchard):
    grove = Grove(gaps=0)
    grove.sick = {(1, 9), (1, 4), (3, 2), (3, 15), (4, 7), (4, 8)}
    grove.fly().arrive(orchard)
    block = orchard.latest_block()
    for tree in [tree for tree in block.trees.values() if tree.spot_check or tree.number == (4, 8)]:
        judge(orchard, tree, "healthy")
    assert [stop.tree.number for stop in to_visit(block)] == [(1, 4), (1, 9), (3, 15), (3, 2), (4, 7)]
