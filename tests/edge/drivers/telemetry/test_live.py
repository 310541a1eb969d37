import itertools
import time
from contextlib import closing

import pytest

from edge.drivers.telemetry.live import DEAD_TCP_S, LiveTelemetry
from edge.records.telemetry import Attitude, Position
from tests.edge.drivers.telemetry.peers import Serial, Tcp, UdpIn, UdpOut, wait_for
from tests.edge.made_mavlink import START_S, Speaker, assert_harmless, decode, of_kind


class Flight:
    """Each exchange takes 0.2 s of a clock that the test owns, so the machine's load changes nothing."""

    def __init__(self, peer, speaker):
        self.now_s, self._steps, self._peer, self._speaker = START_S, itertools.count(1), peer, speaker
        self.telemetry = LiveTelemetry(peer.address, lambda: self.now_s)
        self.close = self.telemetry.close

    def until(self, height_m, kinds):
        """Fly until the pose at this height has come through, and these kinds of message have come back."""
        samples, heard, speaker = [], bytearray(), self._speaker

        def exchange():
            step = next(self._steps)
            self.now_s = START_S + step / 5
            pose = speaker.position(200 * step, step, height_m) + speaker.attitude(200 * step) * (step % 2)
            heard.extend(self._peer.exchange(speaker.heartbeat() + pose))
            samples.extend(self.telemetry.poll())
            posed = of_kind(samples, Attitude) and any(p.height_m == height_m for p in of_kind(samples, Position))
            self.telemetry.say(f"at {height_m} m")
            return posed and kinds <= {message.get_type() for message in decode(heard)}

        wait_for(exchange)
        return decode(heard)


@pytest.mark.parametrize("old", [False, True], ids=["MAVLink 2", "MAVLink 1"])
@pytest.mark.parametrize("kind", [Serial, UdpIn, UdpOut, Tcp])
def test_it_waits_for_the_autopilot_talks_to_it_and_finds_it_again(tmp_path, kind, old):
    with closing(kind(tmp_path)) as peer, closing(Flight(peer, Speaker(7, old=old))) as flight:
        status = flight.telemetry.status
        wait_for(lambda: status().error if kind in (Serial, Tcp) else status().connected)
        assert status().faults[0].startswith("No telemetry")
        peer.plug()
        sent = flight.until(40, {"HEARTBEAT", "COMMAND_LONG", "REQUEST_DATA_STREAM", "STATUSTEXT"})
        peer.unplug()
        peer.plug()
        sent += flight.until(60, {"HEARTBEAT"})
        assert status().error is None
    assert_harmless(sent)
    assert (sent[-1].get_srcSystem(), sent[-1].get_srcComponent()) == (7, 191)


def test_a_tcp_peer_that_lost_power_is_dialled_again(tmp_path):
    with closing(Tcp(tmp_path)) as peer, closing(Flight(peer, Speaker())) as flight:
        peer.plug()
        flight.until(40, set())
        before = peer.connections

        def silence():
            flight.now_s += DEAD_TCP_S
            return peer.connections > before

        wait_for(silence)
        flight.until(60, {"HEARTBEAT"})


def test_a_second_program_cannot_take_half_of_the_serial_ports_bytes(tmp_path):
    with closing(Serial(tmp_path)) as peer, closing(LiveTelemetry(peer.address, time.monotonic)) as first:
        peer.plug()
        wait_for(lambda: first.status().connected)
        with closing(LiveTelemetry(peer.address, time.monotonic)) as second:
            assert "lock" in wait_for(lambda: second.status().error)
