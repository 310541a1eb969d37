"""Telemetry from an autopilot or a bridge, as it flies."""

import threading
from collections.abc import Callable
from contextlib import closing

from edge.drivers.telemetry.address import parse_address
from edge.drivers.telemetry.conversation import Conversation
from edge.drivers.telemetry.ports import Port, open_port
from edge.drivers.telemetry.status import TelemetryStatus
from edge.records.telemetry import Sample

RETRY_S = 0.5
DEAD_TCP_S = 5.0
"""A peer that lost power never closes its connection, so this much silence ends it."""


class LiveTelemetry:
    """Reads on a thread of its own, so that a packet is stamped when it arrives, however busy the caller is.

    A bad address raises InputError; a missing device is tried again for ever. Any thread may call any method.
    """

    def __init__(self, address: str, clock: Callable[[], float]) -> None:
        """`clock` gives Unix seconds, and must never step back."""
        self._address = parse_address(address)
        self._clock = clock
        self._conversation = Conversation(self._address.system)
        self._connected = False
        self._error: str | None = None
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="telemetry", daemon=True)
        self._thread.start()

    def poll(self) -> list[Sample]:
        if not self._thread.is_alive() and not self._closing.is_set():
            raise RuntimeError("the telemetry thread has died")  # Flying on deaf would be worse than a restart.
        with self._lock:
            samples = list(self._conversation.samples)
            self._conversation.samples.clear()
        return samples

    def records(self) -> bytes:
        """The packets since the last call, as whole tlog records to append to a file."""
        with self._lock:
            records = b"".join(self._conversation.records)
            self._conversation.records.clear()
        return records

    def say(self, text: str, warning: bool = False) -> None:
        """Queue up to 50 characters for the pilot's screen. Warnings go first."""
        with self._lock:
            self._conversation.voice.say(text, warning, self._clock())

    def status(self) -> TelemetryStatus:
        with self._lock:
            return self._conversation.status(self._clock(), self._connected, self._error)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                with closing(open_port(self._address)) as port:
                    self._connected = True
                    self._converse(port)
            except OSError as error:
                self._error = error.strerror or str(error)
            self._connected = False
            self._closing.wait(RETRY_S)

    def _converse(self, port: Port) -> None:
        arrived_s = self._clock()
        while not self._closing.is_set():
            chunk, now_s = port.read(), self._clock()
            with self._lock:
                if chunk and self._conversation.hear(chunk, now_s):
                    port.keep_sender()
                packets = self._conversation.speak(now_s)
            for packet in packets:
                port.write(packet)
            if chunk:
                arrived_s, self._error = now_s, None
            elif self._address.kind == "tcp" and now_s - arrived_s > DEAD_TCP_S:
                raise TimeoutError("the connection fell silent")
