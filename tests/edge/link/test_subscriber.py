import zlib

import pytest
import zmq

from edge.formats.messages import TAG, Heartbeat, pack
from edge.link import subscriber as subscriber_module
from edge.link.publisher import Publisher
from edge.link.replica import Ended
from edge.link.subscriber import CONNECTED, WRONG_VERSION, LinkState, Subscriber
from edge.records.flight import Flight, Preview
from edge.records.survey import Tree
from tests.edge.link import chaos
from tests.edge.link.flights import collect, evidence, tree, wait_for
from tests.edge.link.relay import Relay


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(subscriber_module, "SILENCE_S", 1.5)


@pytest.fixture
def stand_in(address):
    """A live socket with nothing on the port after it."""
    with zmq.Context() as context, context.socket(zmq.XPUB) as live:
        live.linger, live.rcvtimeo = 0, 60_000
        live.bind(address)
        yield live


@pytest.mark.parametrize("seed", range(2))
def test_cuts_stalls_and_kills_end_with_the_aircrafts_map(tmp_path, seed):
    _, (watched, shown), flown = chaos.run(tmp_path, seed)
    assert watched == flown
    assert shown == flown


def test_a_restarted_aircraft_is_the_same_flight_and_only_news_is_told(address, tmp_path):
    with Subscriber(address) as subscriber:
        for news in (tree(1), tree(2, "suspect")):
            with Publisher(address) as publisher:
                publisher.begin(tmp_path, "flight")
                publisher.publish([news])
                publisher.end()
                events = collect(subscriber, Ended)
        assert [event for event in events if isinstance(event, Tree | Flight)] == [tree(2, "suspect")]
        assert subscriber.trees == {1: tree(1), 2: tree(2, "suspect")}


def test_a_new_flight_on_the_same_address_starts_a_new_map(publisher, address, tmp_path):
    with Subscriber(address) as subscriber:
        publisher.publish([tree(1), tree(2)])
        publisher.end()
        collect(subscriber, Ended)
        publisher.begin(tmp_path / "second", "second")
        publisher.publish([tree(1)])
        publisher.end()
        events = [event for event in collect(subscriber, Ended) if not isinstance(event, LinkState)]
        assert events == [subscriber.flight, tree(1), Ended(last=False)]
        assert (subscriber.flight.name, subscriber.trees) == ("second", {1: tree(1)})


def test_a_silent_link_is_reported_lost_and_then_caught_up_on(publisher, address, impatient):
    with Relay(address) as relay, Subscriber(relay.address) as subscriber:
        collect(subscriber, Flight)
        relay.stall()
        publisher.publish([tree(1, "suspect")])
        collect(subscriber, lambda event: isinstance(event, LinkState) and event.state == "lost")
        relay.resume()
        assert CONNECTED in collect(subscriber, Tree)


def test_on_a_slow_radio_an_alert_overtakes_a_whole_block(publisher, address):
    with Relay(address, bits_per_s=57_600) as relay, Subscriber(relay.address) as subscriber:
        publisher.publish([*map(evidence, range(100)), *map(tree, range(3000))])
        collect(subscriber, Tree)
        publisher.publish([tree(5000, "suspect")])
        publisher.flush()
        events = collect(subscriber, lambda event: event == tree(5000, "suspect"))
    assert len(events) < 300
    assert not any(isinstance(event, Preview) for event in events)


def test_bad_messages_are_counted_and_another_version_is_explained(stand_in, address):
    with Subscriber(address) as subscriber:
        stand_in.recv()
        for frame in (
            b"\xff",
            TAG + zlib.compress(b"[" * 100_000),
            TAG + zlib.compress(bytes(10**7)),
            b"grovewatch/2 ",
        ):
            stand_in.send(frame)
        assert collect(subscriber, LinkState) == [WRONG_VERSION]
        assert subscriber.dropped == {"malformed": 2, "oversized": 1, "unknown version": 1}


def test_a_blocked_second_port_never_looks_like_a_working_link(stand_in, address, impatient):
    events = []
    with Subscriber(address) as subscriber:
        wait_for(lambda: stand_in.send(pack(Heartbeat("run", 5))) or events.extend(subscriber.poll(0.1)) or events)
    assert events[0].state == "lost"
    assert "open that port too" in events[0].detail
