import os
import re
import socket
import subprocess
import sys
import threading
import zlib
from pathlib import Path

import pytest
import zmq
from msgspec import structs

from edge.errors import InputError
from edge.formats.journal import JOURNAL_NAME, read_journal
from edge.formats.messages import TAG, Heartbeat, pack
from edge.link.address import Address
from edge.link.publisher import Publisher
from edge.link.replica import Ended
from edge.link.subscriber import CONNECTED, Subscriber
from edge.records.flight import Flight, Preview
from edge.records.health import Health
from edge.records.survey import Tree
from tests.edge.link.flights import SUMMARY, collect, evidence, footprint, tree, wait_for


def test_every_kind_of_update_arrives(publisher, address):
    with Subscriber(address) as subscriber:
        assert collect(subscriber, Flight)[-1].name == "first"
        publisher.report(Health(time_s=1, faults=("no camera",)))
        assert Health(time_s=1, faults=("no camera",)) in collect(subscriber, Health)
        publisher.publish([tree(1, "suspect"), evidence(1), footprint(1), SUMMARY])
        publisher.end()
        events = collect(subscriber, Ended)
    assert all(events.count(sent) == 1 for sent in (tree(1, "suspect"), footprint(1), SUMMARY))
    (preview,) = (event for event in events if isinstance(event, Preview))
    assert (preview.spectrum == evidence(1).spectrum).all()
    assert (preview.wavelengths_nm == evidence(1).wavelengths_nm).all()
    assert preview.thumbnail_jpeg == evidence(1).thumbnail_jpeg


def test_without_an_address_it_keeps_the_journal_and_resumes_from_it(tmp_path):
    with Publisher() as publisher:
        assert publisher.begin(tmp_path / "new", "flight") == []
        publisher.publish([tree(1), tree(2), tree(1, "retracted")])
    with Publisher() as publisher:
        assert publisher.begin(tmp_path / "new", "flight") == [tree(2), tree(1, "retracted")]


def test_a_stuck_disk_holds_back_updates_but_not_the_loop_or_health(publisher, address, monkeypatch):
    disk, fsync = threading.Event(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda descriptor: (disk.wait(60), fsync(descriptor)))
    with Subscriber(address) as subscriber:
        collect(subscriber, Flight)
        for views in range(1000):
            publisher.publish([tree(1, "suspect", views)])
        publisher.report(Health(time_s=1))
        assert collect(subscriber, Health) + subscriber.poll(0.3) == [Health(time_s=1)]
        disk.set()
        collect(subscriber, lambda event: event == tree(1, "suspect", 999))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_alerts_go_on_while_the_disk_is_full_and_reach_the_journal_later(publisher, address, tmp_path):
    journal = tmp_path / JOURNAL_NAME
    kept = journal.rename(tmp_path / "kept")
    journal.symlink_to("/dev/full")
    with Subscriber(address) as subscriber:
        publisher.publish([tree(1, "suspect")])
        collect(subscriber, Tree)
    assert publisher.journal_fault == "no space left on device"
    kept.replace(journal)
    publisher.flush()
    assert publisher.journal_fault is None
    assert list(read_journal(journal).records.values()) == [tree(1, "suspect")]


def test_a_subscriber_that_stops_reading_holds_up_nobody(publisher, address):
    with Subscriber(address) as stalled, Subscriber(address) as lively:
        collect(stalled, Flight)
        for number in range(2000):
            publisher.publish([tree(number, "suspect")])
            publisher.report(Health(time_s=number))
        publisher.end()
        for subscriber in (lively, stalled):
            collect(subscriber, Ended)
            assert len(subscriber.trees) == 2000


def test_closing_lets_a_connected_subscriber_finish(publisher, address):
    with Subscriber(address) as subscriber:
        collect(subscriber, Flight)
        publisher.publish(map(tree, range(3000)))
        publisher.end(last=True)
        closing = threading.Thread(target=publisher.close)
        closing.start()
        collect(subscriber, Ended)
        closing.join()
        assert len(subscriber.trees) == 3000


def test_an_oversized_update_is_left_out_and_logged(publisher, address, caplog):
    publisher.publish([evidence(1, thumbnail_bytes=70_000), tree(1)])
    publisher.end()
    with Subscriber(address) as subscriber:
        assert collect(subscriber, Ended)[-2:] == [tree(1), Ended(last=False)]
    assert "too large" in caplog.text


def test_a_failure_on_the_journals_thread_reaches_the_loop(publisher):
    publisher.publish([structs.replace(tree(1), reason=object())])
    with pytest.raises(NotImplementedError):
        publisher.flush()


def test_bad_requests_are_counted_and_dropped(publisher, address):
    with zmq.Context() as context, context.socket(zmq.DEALER) as station:
        station.connect(Address.parse(address, paired=False).catch_up)
        for frame in (b"", b"grovewatch/2 x", TAG + zlib.compress(bytes(300_000)), pack(Heartbeat("", 0))):
            station.send(frame)
        wait_for(lambda: publisher.dropped == {"malformed": 2, "unknown version": 1, "oversized": 1})
    with Subscriber(address) as subscriber:
        assert CONNECTED in collect(subscriber, Flight)


@pytest.mark.parametrize("offset", [0, 1])
def test_a_port_in_use_is_named(address, offset):
    port = Address.parse(address, paired=False).port + offset
    with socket.create_server(("127.0.0.1", port)), pytest.raises(InputError, match=f"{port}: the port is in use"):
        Publisher(address)
    Publisher(address).close()


@pytest.mark.parametrize("text", ["5555", "udp://127.0.0.1:5555", "tcp://127.0.0.1", "tcp://127.0.0.1:65535"])
def test_a_mistyped_address_is_refused(text):
    with pytest.raises(InputError, match="not a link address"):
        Address.parse(text, paired=True)


def test_the_manuals_subscriber_gets_the_suspects(publisher, address):
    (program,) = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/link.md").read_text(), re.S)
    with subprocess.Popen([sys.executable, "-c", program, address], stdout=subprocess.PIPE) as example:
        publisher.publish(tree(number, "healthy" if number % 40 else "suspect") for number in range(100))
        publisher.end()
        assert example.communicate(timeout=60)[0].strip() == b"[0, 40, 80]"
