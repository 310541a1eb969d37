from edge.pipeline.trees.ledger import Ledger
from edge.records.survey import Tree


def announce(ledger, mark):
    return ledger.enter(mark, Tree(id=ledger.id_of(mark), lat=0.0, lon=0.0, status="suspect"))


def test_of_two_that_prove_to_be_one_the_later_is_retracted():
    ledger = Ledger([])
    (first,), (second,) = announce(ledger, 9), announce(ledger, 4)
    (retracted,) = ledger.merge(kept=4, lost=9)
    assert (retracted.id, retracted.status) == (second.id, "retracted")
    assert ledger.id_of(4) == first.id


def test_an_id_is_never_used_again_even_after_a_restart():
    ledger = Ledger([Tree(id=7, lat=0.0, lon=0.0, status="retracted")])
    assert [tree.id for tree in announce(ledger, 0)] == [8]
    ledger.retract(0)
    assert [tree.id for tree in announce(ledger, 0)] == [9]


def test_a_tree_that_has_not_changed_is_no_news():
    ledger = Ledger([])
    assert announce(ledger, 0)
    assert not announce(ledger, 0)
