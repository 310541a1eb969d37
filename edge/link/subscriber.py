"""The ground's end of the link. It never gives up: it redials, catches up, and says why it cannot."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

import zmq
from msgspec import Struct
from zmq.utils.monitor import recv_monitor_message

from edge.errors import InputError
from edge.formats.encoding import MalformedError
from edge.formats.messages import (
    MAX_MESSAGE_BYTES,
    Heartbeat,
    Page,
    Push,
    Report,
    UnknownVersionError,
    pack,
    unpack,
)
from edge.link.address import Address
from edge.link.ledger import LANES, MAX_PAGE_BYTES, TREES
from edge.link.pairing import read_station_keys
from edge.link.replica import Ended, Replica
from edge.records.flight import Flight, Record
from edge.records.health import Health
from edge.records.survey import Tree

SILENCE_S = 5.0  # Five heartbeats missed: the link is lost, and may be half open.
PAGE_S = 0.3  # Pages are sized to take about this long, which is then the most that an alert waits behind one.
MAX_PATIENCE_S = 60.0  # For a page: the largest record at 9,600 bit/s.
MIN_PAGE_BYTES = 2048
HANG_UPS = 10  # One failed handshake may be the radio. So many in a row are not.
QUEUE_MESSAGES = 32
HANG_UP_BYTES = 4 * MAX_MESSAGE_BYTES  # An oversized message is counted; on one this large, ZeroMQ hangs up unread.


class LinkState(Struct, frozen=True):
    state: Literal["connected", "lost", "refused"]
    detail: str = ""
    """The cause and the remedy, for the crew."""


Event = Flight | Record | Health | Ended | LinkState
"""A Flight comes before its records, and means that those before it were another flight's."""

CONNECTED = LinkState("connected")
NOT_PAIRED = LinkState("refused", "the aircraft does not know this station's key; pair the station again")
WRONG_VERSION = LinkState("refused", "the aircraft speaks another version of the link; run one release on both")
WRONG_KEY = LinkState(
    "refused",
    "the other end hangs up on these keys: it has another pairing or none, or is no aircraft;"
    " give both ends --keys from one `grovewatch pair`",
)
NO_KEY = LinkState(
    "refused", "the other end hangs up: it wants keys, or is no aircraft; pass --keys from `grovewatch pair`"
)


class Subscriber:
    """For one thread at a time. `trees_only` leaves the track and the previews off a slow radio."""

    def __init__(self, address: str, keys: Path | None = None, *, trees_only: bool = False) -> None:
        self._address = Address.parse(address, paired=keys is not None)
        if self._address.host == "*":
            raise InputError(address, "* is for the aircraft's end", "give the aircraft's address")
        self._keys = read_station_keys(keys) if keys else None
        self._replica = Replica(TREES + 1 if trees_only else len(LANES))
        self.heard_s: float | None = None
        """When the aircraft was last heard, by `time.monotonic`."""
        self._state: LinkState | None = None
        self._hang_ups = 0
        self._patience_s = 2 * SILENCE_S
        self._dial()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def flight(self) -> Flight | None:
        return self._replica.flight

    @property
    def trees(self) -> dict[int, Tree]:
        """The current flight's map, by id."""
        return {tree.id: tree for tree in self._replica.trees.values() if tree.status != "retracted"}

    @property
    def dropped(self) -> Counter[str]:
        """Messages and records that were not understood, by reason."""
        return self._replica.dropped

    def poll(self, timeout_s: float) -> list[Event]:
        """What has changed, as soon as anything has; nothing if the time runs out first."""
        deadline_s = time.monotonic() + timeout_s
        while True:
            wait_s = min(max(deadline_s - time.monotonic(), 0), SILENCE_S / 10)
            events = list(self._step(dict(self._poller.poll(math.ceil(1000 * wait_s)))))
            if events or time.monotonic() >= deadline_s:
                return events

    def close(self) -> None:
        self._context.destroy(linger=0)

    def _dial(self) -> None:
        self._context = zmq.Context()
        self._live, self._catch_up = self._context.socket(zmq.SUB), self._context.socket(zmq.DEALER)
        self._live.subscribe(b"")
        self._monitor = self._catch_up.get_monitor_socket()
        for dialler, endpoint in ((self._live, self._address.live), (self._catch_up, self._address.catch_up)):
            dialler.rcvhwm, dialler.maxmsgsize = QUEUE_MESSAGES, HANG_UP_BYTES
            dialler.ipv6 = self._address.is_ipv6
            dialler.reconnect_ivl = 50  # Milliseconds, to which ZeroMQ adds up to as many again.
            if self._keys:
                dialler.curve_serverkey, dialler.curve_secretkey = self._keys.aircraft, self._keys.secret
                dialler.curve_publickey = zmq.curve_public(self._keys.secret)
            dialler.connect(endpoint)
        self._poller = zmq.Poller()
        for source in (self._live, self._catch_up, self._monitor):
            self._poller.register(source, zmq.POLLIN)
        self._live_s = self._could_ask_s = time.monotonic()
        self._asked_s: float | None = None
        self._can_ask = False
        self._budget_bytes = MIN_PAGE_BYTES

    def _step(self, ready: dict[zmq.Socket[bytes], int]) -> Iterator[Event]:
        if self._monitor in ready:
            yield from self._on_connection_event(recv_monitor_message(self._monitor)["event"])
        if self._live in ready:
            self._live_s = time.monotonic()
            yield from self._on_message(self._live.recv())
        if self._catch_up in ready:
            yield from self._on_message(self._catch_up.recv())
        else:
            yield from self._check_silence(time.monotonic())
        if self._can_ask and self._asked_s is None and self._replica.is_behind:
            self._ask()

    def _check_silence(self, now_s: float) -> Iterator[LinkState]:
        """Fresh sockets mend a half-open connection, and one that ZeroMQ has given up on."""
        is_heard = now_s < (self.heard_s or -math.inf) + SILENCE_S
        if self._state == CONNECTED and not is_heard:
            yield from self._enter(LinkState("lost", "nothing heard from the aircraft; still trying"))
        if self._can_ask or not is_heard:
            self._could_ask_s = now_s
        if self._asked_s is not None:
            if now_s > self._asked_s + self._patience_s:
                self._patience_s = min(2 * self._patience_s, MAX_PATIENCE_S)  # The link may only be slow.
                self._redial()
        elif now_s > self._could_ask_s + SILENCE_S:
            yield from self._enter(LinkState("lost", f"{self._address.catch_up} does not answer; open that port too"))
            self._redial()
        elif now_s > self._live_s + SILENCE_S:
            self._redial()

    def _redial(self) -> None:
        self.close()
        self._dial()

    def _ask(self) -> None:
        self._asked_s = time.monotonic()
        if self._catch_up.poll(0, zmq.POLLOUT):
            self._catch_up.send(pack(self._replica.fetch(self._budget_bytes)), zmq.NOBLOCK)

    def _on_connection_event(self, event: int) -> Iterator[LinkState]:
        if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            self._can_ask, self._hang_ups = True, 0
        elif event == zmq.EVENT_DISCONNECTED:
            self._can_ask, self._asked_s, self._budget_bytes = False, None, MIN_PAGE_BYTES
        elif event == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            yield from self._enter(NOT_PAIRED)
        elif event in (zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL, zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL):
            self._hang_ups += 1
            if event == zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL or self._hang_ups >= HANG_UPS:
                yield from self._enter(WRONG_KEY if self._keys else NO_KEY)

    def _on_message(self, frame: bytes) -> Iterator[Event]:
        try:
            message = unpack(frame)
        except MalformedError as error:
            self.dropped[error.reason] += 1
            if isinstance(error, UnknownVersionError) and self._state != CONNECTED:
                yield from self._enter(WRONG_VERSION)
            return
        self.heard_s = time.monotonic()
        if self._can_ask:
            yield from self._enter(CONNECTED)
        match message:
            case Heartbeat():
                self._replica.take_heartbeat(message)
            case Push():
                yield from self._replica.take_push(message)
            case Report():
                yield message.health
            case Page():
                self._resize_pages(message)
                yield from self._replica.take_page(message)
            case _:
                self.dropped[MalformedError.reason] += 1

    def _resize_pages(self, page: Page) -> None:
        """Scale the next page by how long this one took, growing only when the budget was what limited it."""
        if self._asked_s is not None:
            scale = min(PAGE_S / max(time.monotonic() - self._asked_s, 1e-6), 2 if page.more else 1)
            self._budget_bytes = min(max(int(self._budget_bytes * scale), MIN_PAGE_BYTES), MAX_PAGE_BYTES)
        self._asked_s, self._patience_s = None, 2 * SILENCE_S

    def _enter(self, state: LinkState) -> Iterator[LinkState]:
        if state != self._state:
            self._state = state
            yield state
