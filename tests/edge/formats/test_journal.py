import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.formats.encoding import to_json
from edge.formats.journal import MAX_BYTES, Journal, read_journal
from edge.records.flight import key_of
from tests.edge.link.flights import tree

TREES = list(map(tree, range(4)))


def append(path, *records):
    journal = Journal(path, "flight")
    journal.append({key_of(record): to_json(record) for record in records}, durable=False)
    return journal.flight


def records(path):
    return list(read_journal(path).records.values())


def test_a_resumed_journal_keeps_its_flight_and_a_new_one_has_another(tmp_path):
    assert append(tmp_path / "a", tree(1)) == append(tmp_path / "a", tree(1, "suspect")) != append(tmp_path / "b")
    assert records(tmp_path / "a") == [tree(1, "suspect")]


@given(st.floats(0, 1), st.sampled_from([b"", bytes(300), b"\xff" * 200_000]))
def test_a_write_torn_anywhere_loses_only_itself(tmp_path_factory, where, debris):
    path = tmp_path_factory.mktemp("torn") / "journal"
    append(path, *TREES)
    left = path.read_bytes()[: int(where * path.stat().st_size)] + debris
    path.write_bytes(left)
    flight = append(path, tree(9))
    assert records(path)[-1] == tree(9)
    assert records(path)[:-1] == TREES[: len(records(path)) - 1]
    assert len(records(path)) - 1 >= left.count(b"}\n") - 1
    assert read_journal(path).flight == flight


@given(st.floats(0, 0.999), st.integers(0, 7))
def test_a_flipped_bit_is_noticed_and_never_changes_a_tree(tmp_path_factory, where, bit):
    path = tmp_path_factory.mktemp("flipped") / "journal"
    append(path, *TREES)
    content = bytearray(path.read_bytes())
    content[int(where * len(content))] ^= 1 << bit
    path.write_bytes(content)
    assert set(records(path)) <= set(TREES)
    assert len(records(path)) >= len(TREES) - 2
    assert read_journal(path).damaged_lines


def test_a_newer_journal_is_refused_by_name_and_left_alone(tmp_path):
    content = b"%08x grovewatch-journal/2 {}\n" % zlib.crc32(b"grovewatch-journal/2 {}")
    (tmp_path / "journal").write_bytes(content)
    with pytest.raises(InputError, match="newer journal, 'grovewatch-journal/2'"):
        append(tmp_path / "journal", tree(1))
    assert (tmp_path / "journal").read_bytes() == content


def test_an_oversized_journal_is_refused_unread(tmp_path):
    with (tmp_path / "journal").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="larger than"):
        read_journal(tmp_path / "journal")
