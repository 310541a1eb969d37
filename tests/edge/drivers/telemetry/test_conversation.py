from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.drivers.telemetry.conversation import MAX_BYTES_PER_S, Conversation
from edge.formats.telemetry_log import read_log
from tests.edge.made_mavlink import START_S, Speaker, assert_harmless, cruise, decode, nonsense

TICK_S = 0.1


class Link:
    """Plays packets to a conversation, a tick at a time, and keeps what it says."""

    def __init__(self, timed, system=None):
        self.conversation, self.sent, self._tick = Conversation(system), [], 0
        self._due = defaultdict(bytes)
        for at_s, packet in timed:
            self._due[round(at_s / TICK_S)] += packet

    def until(self, end_s):
        for tick in range(self._tick, round(end_s / TICK_S)):
            self.conversation.hear(self._due[tick], START_S + tick * TICK_S)
            for packet in self.conversation.speak(START_S + tick * TICK_S):
                self.sent += [(tick * TICK_S, message) for message in decode(packet)]
        self._tick = round(end_s / TICK_S)
        return self.conversation.status(START_S + end_s - TICK_S / 2, connected=True, error=None)

    def say(self, text, warning=False):
        self.conversation.voice.say(text, warning, START_S + self._tick * TICK_S)

    def said(self, kind):
        return [(at_s, message) for at_s, message in self.sent if message.get_type() == kind]


def test_it_beats_each_second_as_the_aircrafts_companion():
    (link := Link(cruise(10, Speaker(42)))).until(10)
    times_s, beats = zip(*link.said("HEARTBEAT"), strict=True)
    assert np.diff(times_s) == pytest.approx([1] * 9, abs=0.11)
    assert {(m.type, m.autopilot, m.get_srcSystem(), m.get_srcComponent()) for m in beats} == {(18, 8, 42, 191)}
    assert [message.get_seq() for _, message in link.sent] == list(range(len(link.sent)))


def test_rates_are_measured_and_good_ones_left_alone():
    status = (link := Link(cruise(60))).until(60)
    assert (status.position_hz, status.attitude_hz) == pytest.approx((10, 10), abs=0.4)
    assert (status.ok, status.height_m) == (True, 50)
    assert {message.param1 for _, message in link.said("COMMAND_LONG")} == {2, 24, 285}
    assert not link.said("REQUEST_DATA_STREAM")


def test_slow_rates_are_asked_for_both_ways_and_acknowledgements_are_not_believed():
    agreements = [(second, Speaker(3).pack("command_ack", 511, 0)) for second in range(120)]
    status = (link := Link(cruise(120, Speaker(3), hz=1) + agreements)).until(120)
    assert [fault.split(";")[0] for fault in status.faults] == ["Positions are too slow", "Attitudes are too slow"]
    commands, streams = link.said("COMMAND_LONG"), link.said("REQUEST_DATA_STREAM")
    assert {(m.param1, m.param2) for _, m in commands} >= {(33, 200_000), (30, 100_000)}
    assert {(m.req_stream_id, m.req_message_rate, m.start_stop) for _, m in streams} >= {(6, 5, 1), (10, 10, 1)}
    assert {(m.target_system, m.target_component) for _, m in commands + streams} == {(3, 1)}
    assert commands[0][0] < streams[0][0]
    assert len({at_s for at_s, _ in commands + streams if at_s > 60}) == 2


def test_after_a_reboot_it_asks_again():
    link = Link(cruise(20) + cruise(5, from_s=20, boot_s=1))
    assert link.until(25).reboots == 1
    assert any(at_s >= 20 for at_s, _ in link.said("COMMAND_LONG"))


def test_silence_is_reported_and_recovered_from():
    link = Link(cruise(5) + cruise(5, from_s=25, boot_s=125))
    assert link.until(5).ok
    assert link.until(9).faults[0].startswith("No telemetry")
    assert link.until(27).ok


def test_no_fix_and_a_freeze_are_reported():
    speaker = Speaker()
    for place, fault in (((0, 0), "No GNSS fix"), ((1, 1), "GNSS is frozen")):
        timed = [(step / 10, speaker.position(100 * step + 1, speed_m_s=2, place=place)) for step in range(50)]
        assert Link([(0, speaker.heartbeat()), *timed]).until(5).faults[0].startswith(fault)


def test_a_bridge_that_only_repeats_itself_has_no_fix():
    stale = [(at_s, Speaker().heartbeat() + Speaker().position(9)) for at_s in np.arange(0, 6, TICK_S)]
    status = Link(stale).until(6)
    assert (status.heard, status.fix) == (True, False)


def test_a_mavlink_1_peer_is_answered_in_mavlink_1_and_offered_2():
    link = Link(cruise(10, Speaker(old=True), hz=1))
    link.say("hello")
    link.until(10)
    spoken = defaultdict(set)
    for _, message in link.sent:
        spoken[message.get_msgbuf()[0]].add(message.get_type())
    assert spoken == {0xFE: {"HEARTBEAT", "COMMAND_LONG", "REQUEST_DATA_STREAM", "STATUSTEXT"}, 0xFD: {"HEARTBEAT"}}


def test_status_text_is_short_spaced_and_unrepeated_with_warnings_first():
    link = Link(cruise(20))
    for text in ("row 3", "café\n" + "x" * 80, "row 3"):
        link.say(text)
    link.say("disk full", warning=True)
    link.until(10)
    link.say("row 3")
    link.until(20)
    times_s, texts = zip(*link.said("STATUSTEXT"), strict=True)
    assert [(text.text, text.severity) for text in texts] == [("disk full", 4), ("row 3", 5), ("cafe " + "x" * 45, 5)]
    assert np.diff(times_s).min() > 1.99


def test_a_warning_outlasts_a_rush_of_notices():
    link = Link(cruise(3))
    link.say("disk full", warning=True)
    for number in range(1000):
        link.say(f"suspect {number}")
    link.until(3)
    assert link.said("STATUSTEXT")[0][1].text == "disk full"


@pytest.mark.parametrize(("utc_s", "offset_s"), [(START_S + 30, 30), (0, None), (2.96e10, None)])
def test_only_a_believable_system_time_counts(utc_s, offset_s):
    told = Speaker().pack("system_time", round((utc_s + 1 if utc_s else 0) * 1e6), 5)
    assert Link([*cruise(2), (1, told)]).until(2).utc_offset_s == offset_s


@pytest.mark.parametrize(("system", "followed", "crowded"), [(None, 1, True), (2, 2, False)])
def test_two_aircraft_are_a_fault_unless_the_address_names_one(system, followed, crowded):
    link = Link(cruise(5) + cruise(5, Speaker(2), from_s=0.5), system)
    assert any("Two aircraft" in fault for fault in link.until(5).faults) == crowded
    assert {decode(record[8:])[0].get_srcSystem() for record in link.conversation.records} == {followed}


def test_a_flood_is_dropped_and_reported():
    flood = Speaker().heartbeat() * (MAX_BYTES_PER_S // 100)
    link = Link(cruise(9) + [(2 + tick * TICK_S, flood) for tick in range(10)])
    assert link.until(3).flooded
    assert sum(len(record) - 8 for record in link.conversation.records) < 1.05 * MAX_BYTES_PER_S
    assert link.until(9).ok


def test_the_recording_replays_to_the_very_samples_that_were_flown(tmp_path):
    delays_s = np.random.default_rng(0).uniform(0, 0.3, 1000)
    timed = cruise(10) + cruise(10, from_s=12, boot_s=1)
    arrivals_s = np.maximum.accumulate([at_s + delay_s for (at_s, _), delay_s in zip(timed, delays_s, strict=False)])
    (link := Link(zip(arrivals_s, (packet for _, packet in timed), strict=True))).until(23)
    (tmp_path / "flown.tlog").write_bytes(b"".join(link.conversation.records))
    assert read_log(tmp_path / "flown.tlog") == sorted(link.conversation.samples, key=lambda sample: sample.time_s)


@given(st.lists(nonsense() | st.binary(), min_size=20, max_size=60), st.text(), st.booleans())
def test_whatever_it_hears_it_never_commands_the_aircraft(packets, text, old):
    link = Link(cruise(12, Speaker(old=old), hz=1) + [(step / 5, packet) for step, packet in enumerate(packets)])
    link.say(text)
    link.until(12)
    assert link.sent
    assert_harmless([message for _, message in link.sent])
