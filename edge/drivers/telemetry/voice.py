"""All that we ever send: heartbeats, rate requests and status text. Nothing here can command the aircraft."""

import math
import unicodedata
from typing import Any

from pymavlink.dialects.v10 import common as mavlink1
from pymavlink.dialects.v20 import ardupilotmega as mavlink2

from edge.formats.mavlink.packets import Source
from edge.formats.mavlink.vehicle import ATTITUDE, GIMBAL, POSITION, RECEIVER, SYSTEM_TIME

HEARTBEAT_S = 1.0
WANTED_HZ = {POSITION: 5, ATTITUDE: 10, RECEIVER: 1, GIMBAL: 5, SYSTEM_TIME: 1}
"""About 1 kB/s, a fifth of a 57,600 baud line."""
STREAMS = {
    POSITION: mavlink2.MAV_DATA_STREAM_POSITION,
    ATTITUDE: mavlink2.MAV_DATA_STREAM_EXTRA1,
    RECEIVER: mavlink2.MAV_DATA_STREAM_EXTENDED_STATUS,
}
"""The older way to ask for each."""
ENOUGH = 0.8
"""Of a wanted rate: links lose packets, and schedulers round."""
ASK_AGAIN_S = (4.0, 4.0, 4.0, 30.0)
"""Time for a new rate to be measured; then seldom, since RosettaDrone agrees to every request and changes nothing."""
TEXT_BYTES = 50
TEXT_EVERY_S = 2.0
"""Ground stations read each text aloud."""
REPEAT_AFTER_S = 30.0
"""The same text is not said again sooner, and one that has waited this long is no longer news."""
MAX_TEXTS = 16


class Voice:
    """Decides what is due, given the time. It has no clock or port of its own."""

    def __init__(self, system: int) -> None:
        self.system = system
        """The id to speak with, which is the aircraft's."""
        self._sequence = 0  # One for both protocols, or a peer would count lost packets.
        self._heartbeat_s = self._ask_s = self._text_s = -math.inf
        self._asked = 0
        self._texts: dict[bytes, tuple[bool, float]] = {}  # (warning, queued_s), oldest first
        self._said_s: dict[bytes, float] = {}

    def say(self, text: str, warning: bool, now_s: float) -> None:
        plain = unicodedata.normalize("NFKD", " ".join(text.split())).encode("ascii", "ignore")[:TEXT_BYTES]
        self._said_s = {said: when_s for said, when_s in self._said_s.items() if now_s - when_s < REPEAT_AFTER_S}
        if plain and plain not in self._said_s:
            self._texts[plain] = warning, now_s
        if len(self._texts) > MAX_TEXTS:
            del self._texts[min(self._texts, key=self._texts.__getitem__)]

    def ask_afresh(self) -> None:
        """An autopilot forgets its rates when it reboots, and may have rebooted whenever it was out of hearing."""
        self._asked, self._ask_s = 0, -math.inf

    def due(self, now_s: float, aircraft: Source | None, old_protocol: bool, rates_hz: dict[int, float]) -> list[bytes]:
        """`aircraft` is None while none is heard. `rates_hz` holds the measured rates, by message id."""
        dialect = mavlink1 if old_protocol else mavlink2
        messages = []
        if now_s >= self._heartbeat_s:
            self._heartbeat_s = now_s + HEARTBEAT_S
            # An autopilot may keep to MAVLink 1, which has no accuracy or gimbal, until it hears MAVLink 2.
            messages += [(each, _heartbeat(each)) for each in dict.fromkeys((dialect, mavlink2))]
        if aircraft:
            spoken = self._requests(dialect, now_s, aircraft, rates_hz) + self._text(dialect, now_s)
            messages += [(dialect, message) for message in spoken]
        return [self._pack(*message) for message in messages]

    def _requests(self, dialect: Any, now_s: float, aircraft: Source, rates_hz: dict[int, float]) -> list[Any]:
        """Judged by what arrives, never by acknowledgements. A rate that is high enough is left as it is."""
        if now_s < self._ask_s:
            return []
        slow = [number for number, hz in WANTED_HZ.items() if rates_hz.get(number, 0) < ENOUGH * hz]
        if self._asked and POSITION not in slow and ATTITUDE not in slow:
            self._asked, self._ask_s = 1, now_s + ASK_AGAIN_S[0]
            return []
        asked = self._asked
        self._asked, self._ask_s = asked + 1, now_s + ASK_AGAIN_S[min(asked, len(ASK_AGAIN_S) - 1)]
        if asked % 2:
            return [
                dialect.MAVLink_request_data_stream_message(*aircraft, STREAMS[number], WANTED_HZ[number], 1)
                for number in slow
                if number in STREAMS
            ]
        command = mavlink2.MAV_CMD_SET_MESSAGE_INTERVAL
        return [
            dialect.MAVLink_command_long_message(*aircraft, command, 0, number, 1e6 / WANTED_HZ[number], 0, 0, 0, 0, 0)
            for number in slow
        ]

    def _text(self, dialect: Any, now_s: float) -> list[Any]:
        self._texts = {text: entry for text, entry in self._texts.items() if now_s - entry[1] < REPEAT_AFTER_S}
        if now_s < self._text_s or not self._texts:
            return []
        text = max(self._texts, key=lambda text: self._texts[text][0])
        warning, _ = self._texts.pop(text)
        self._said_s[text], self._text_s = now_s, now_s + TEXT_EVERY_S
        severity = mavlink2.MAV_SEVERITY_WARNING if warning else mavlink2.MAV_SEVERITY_NOTICE
        return [dialect.MAVLink_statustext_message(severity, text)]

    def _pack(self, dialect: Any, message: Any) -> bytes:
        encoder = dialect.MAVLink(None, self.system, mavlink2.MAV_COMP_ID_ONBOARD_COMPUTER)
        encoder.seq, self._sequence = self._sequence, (self._sequence + 1) % 256
        return bytes(message.pack(encoder))


def _heartbeat(dialect: Any) -> Any:
    kind, autopilot = mavlink2.MAV_TYPE_ONBOARD_CONTROLLER, mavlink2.MAV_AUTOPILOT_INVALID
    return dialect.MAVLink_heartbeat_message(kind, autopilot, 0, 0, mavlink2.MAV_STATE_ACTIVE, 3)
