from hypothesis import given
from hypothesis import strategies as st

from edge.formats.mavlink.packets import Framer
from tests.edge.made_mavlink import Speaker


def signed():
    speaker = Speaker()
    speaker.link.signing.secret_key, speaker.link.signing.sign_outgoing = bytes(32), True
    speaker.link.signing.link_id, speaker.link.signing.timestamp = 0, 0xFDFEFDFE
    return speaker.attitude(9)


PACKETS = [Speaker().heartbeat(), Speaker(2, 7, old=True).position(5), signed(), Speaker().gimbal(1, (1, 0, 0, 0), 64)]


def whole(packets):
    return [packet for *_, packet in packets]


def test_both_protocols_and_signed_packets_are_found():
    found = Framer().feed(b"".join(PACKETS))
    assert whole(found) == PACKETS
    assert [packet[:2] for packet in found] == [(0, (1, 1)), (33, (2, 7)), (30, (1, 1)), (285, (1, 1))]


@given(st.lists(st.tuples(st.binary(max_size=20), st.sampled_from(PACKETS)), max_size=12), st.integers(1, 50))
def test_neither_noise_nor_the_size_of_reads_loses_a_packet(parts, size):
    stream, framer = b"".join(noise + packet for noise, packet in parts), Framer()
    found = [packet for at in range(0, len(stream), size) for packet in framer.feed(stream[at : at + size])]
    assert whole(found + framer.feed(b"", last=True)) == [packet for _, packet in parts]


def test_a_damaged_byte_anywhere_costs_only_its_own_packet():
    first = Speaker().position(5)
    for at in range(len(first)):
        broken = first[:at] + bytes([first[at] ^ 0xE0]) + first[at + 1 :]
        assert whole(Framer().feed(broken + b"".join(PACKETS), last=True)) == PACKETS
