import tracemalloc

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Raw, structs

from edge.formats.encoding import to_json
from edge.formats.messages import Entry, Heartbeat, Push, pack, unpack
from edge.link.ledger import LANES, Ledger
from edge.link.replica import Ended, Replica
from edge.records.flight import Flight, Preview
from tests.edge.link.flights import SUMMARY, evidence, footprint, tree

FLIGHT = Flight(id="0" * 32, name="flight")


def put(ledger, *records):
    return [ledger.put(record, to_json(record)) for record in records]


def one_page(ledger, replica, budget_bytes):
    return list(replica.take_page(unpack(pack(ledger.page(replica.fetch(budget_bytes))))))


def catch_up(ledger, replica, budget_bytes=1000):
    replica.take_heartbeat(Heartbeat(ledger.run, ledger.seq))
    events = []
    while replica.is_behind:
        events += one_page(ledger, replica, budget_bytes)
    return events


def test_suspects_come_first_then_other_trees_then_the_track_then_thumbnails():
    ledger, previews = Ledger(FLIGHT), [Preview.of(evidence(number)) for number in range(3)]
    finished = structs.replace(SUMMARY, finished=True)
    put(ledger, *previews, footprint(0), tree(0), tree(1, "suspect"), tree(1, "suspect", 2), tree(2, "suspect"))
    put(ledger, finished)
    ledger.end(last=True)
    trees = [tree(2, "suspect"), tree(1, "suspect", 2), tree(0)]
    rest = [finished, footprint(0), previews[1], previews[2], previews[0], Ended(last=True)]
    assert catch_up(ledger, Replica(len(LANES))) == [FLIGHT, *trees, *rest]


def test_a_new_alert_and_a_withdrawal_overtake_a_backlog():
    ledger, replica = Ledger(FLIGHT), Replica(len(LANES))
    put(ledger, *(tree(number, "suspect", views) for number in range(100) for views in (1, 2)))
    one_page(ledger, replica, 1000)
    assert all(put(ledger, tree(500, "suspect"), tree(0, "healthy")))
    assert one_page(ledger, replica, 1000)[:2] == [tree(500, "suspect"), tree(0, "healthy")]


changes = st.builds(tree, st.integers(0, 5), st.sampled_from(["healthy", "suspect", "retracted"]), st.integers(1, 3))


@settings(max_examples=300)
@given(
    st.lists(changes | st.integers(0, 1500) | st.sampled_from(["late push", "restart", "lose the disk"]), min_size=20)
)
def test_any_order_of_updates_pages_late_pushes_and_restarts_ends_with_the_aircrafts_map(steps):
    ledger, replica, flown, pushes, events = Ledger(FLIGHT), Replica(len(LANES)), {}, [], []
    for step in steps:
        if isinstance(step, int):
            events += one_page(ledger, replica, step)
        elif step == "late push":
            events += replica.take_push(pushes.pop()) if pushes else []
        elif isinstance(step, str):
            ledger, flown = Ledger(FLIGHT), flown if step == "restart" else {}
            put(ledger, *flown.values())
        else:
            flown[step.id] = step
            pushes += [Push(ledger.run, [alert]) for alert in put(ledger, step) if alert]
    seen = {event.id: event for event in events + catch_up(ledger, replica) if event != FLIGHT}
    assert {one for one in seen.values() if one.status != "retracted"} == {
        one for one in flown.values() if one.status != "retracted"
    }


def test_a_bad_record_is_counted_and_spoils_no_other():
    ledger, replica = Ledger(FLIGHT), Replica(len(LANES))
    put(ledger, structs.replace(tree(0), lat=91), structs.replace(tree(1), error_m=float("nan")), tree(2))
    assert catch_up(ledger, replica) == [FLIGHT, tree(2)]
    assert not list(replica.take_push(Push(ledger.run, [Entry(9, "bush", Raw(b"{}"))])))
    assert replica.dropped == {"malformed": 3}


def test_memory_stays_level_while_trees_are_replaced():
    ledger, trees = Ledger(FLIGHT), list(map(tree, range(10)))
    tracemalloc.start()
    for _ in range(1000):
        put(ledger, *trees)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 200_000
