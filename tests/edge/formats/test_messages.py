import json
import zlib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Raw

from edge.formats.encoding import KIND_NAMES, MalformedError, decode_record, to_json
from edge.formats.messages import TAG, Entry, Fetch, Heartbeat, Page, Push, Report, pack, unpack
from edge.records.flight import Flight, Preview
from edge.records.health import Health
from tests.edge.link.flights import SUMMARY, evidence, footprint, tree

RECORDS = [tree(1), Preview.of(evidence(1, 20)), footprint(1), SUMMARY]
ENTRIES = [Entry(seq, KIND_NAMES[type(record)], Raw(to_json(record))) for seq, record in enumerate(RECORDS)]
FLIGHT = Flight(id="a" * 32, name="柑橘 1")
PAGE = Page(flight=FLIGHT, run="r", seq=4, entries=ENTRIES, after=[1, 2], more=False, ended=True, last=False)
MESSAGES = [Heartbeat("r", 4), Push("r", ENTRIES), Report(Health(time_s=1)), Fetch("r", [0, 3], 2048), PAGE]


@pytest.mark.parametrize("message", MESSAGES)
def test_messages_survive_the_wire(message):
    assert unpack(pack(message)) == message


def test_unknown_fields_are_ignored():
    assert unpack(TAG + zlib.compress(b'{"type":"heartbeat","run":"r","seq":4,"later":1}')) == Heartbeat("r", 4)


@pytest.mark.parametrize("change", [{"lat": 90.1}, {"lon": -181}, {"id": 2**63}, {"row": -1}, {"status": "infected"}])
def test_a_tree_that_cannot_be_is_refused(change):
    with pytest.raises(MalformedError):
        decode_record("tree", json.dumps(json.loads(to_json(tree(1))) | change).encode())


@settings(max_examples=400)
@given(st.sampled_from(MESSAGES), st.floats(0, 1), st.integers(0, 5), st.binary(max_size=6), st.booleans())
def test_a_mangled_message_is_refused_or_is_a_sound_one(message, where, removed, inserted, compressed):
    content = pack(message) if compressed else to_json(message)
    at = int(where * len(content))
    content = content[:at] + inserted + content[at + removed :]
    with suppress(MalformedError):
        decoded = unpack(content if compressed else TAG + zlib.compress(content))
        assert unpack(pack(decoded)) == decoded
        for entry in getattr(decoded, "entries", ()):
            record = decode_record(entry.kind, entry.record)
            assert decode_record(entry.kind, to_json(record)) == record
