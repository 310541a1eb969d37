"""The aircraft's two sockets, on a thread of their own.

Only heartbeats, health, the aircraft's place and a few alerts are pushed. All else is fetched, a page at a time, by
each subscriber at its own pace. So no backlog builds in ZeroMQ, the kernel or the radio for an alert to wait behind.
"""

import errno
import math
import socket
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

import zmq

from edge.errors import InputError
from edge.formats.encoding import MalformedError
from edge.formats.messages import MAX_REQUEST_BYTES, Entry, Fetch, Heartbeat, Message, Push, Report, pack, unpack
from edge.link.address import Address
from edge.link.ledger import Ledger
from edge.link.pairing import AircraftKeys
from edge.records.flight import Record, key_of
from edge.records.health import Health
from edge.records.survey import Footprint

HEARTBEAT_S = 1.0
NOTICE_S = 0.1  # News brings the next heartbeat forward, to no sooner than this after the last.
PUSHES_PER_S = 10  # A quarter of a 57,600 bit/s radio. Alerts beyond that lead the next page.
MAX_FETCHES_PER_S = 500  # 30 MB/s of pages, and a bound on what subscribers can take from the flight's processor.
QUEUE_MESSAGES = 16  # For each subscriber; what a stalled one loses, it fetches later.
REDIAL_GRACE_S = 0.5  # A waiting subscriber dials ten times a second, so by now it is here.
FAREWELL_QUIET_S = 3.0  # On closing, give up on subscribers that have stopped fetching...
FAREWELL_S = 30.0  # ...and in the end on those that have not.


class _PairedStations:
    """The question that pyzmq's authenticator asks. Without one, anyone who knows the aircraft's public key gets in."""

    def __init__(self, keys: frozenset[bytes]) -> None:
        self._keys = keys

    def callback(self, _domain: str, key: bytes) -> bool:
        return key in self._keys


class Server:
    """Its public methods may be called from any thread, and return at once, except for `close`."""

    def __init__(self, address: Address, keys: AircraftKeys | None) -> None:
        with ExitStack() as stack:
            context = stack.enter_context(zmq.Context())
            if keys:
                from zmq.auth.thread import ThreadAuthenticator  # It imports asyncio, which is slow to load.

                authenticator = ThreadAuthenticator(context)
                authenticator.configure_curve_callback("*", _PairedStations(keys.stations))
                authenticator.start()
                stack.callback(authenticator.stop)
            self._live = stack.enter_context(context.socket(zmq.XPUB))
            self._live.xpub_verboser = True  # Tell of every subscriber that comes or goes.
            self._catch_up = stack.enter_context(context.socket(zmq.ROUTER))
            _listen(self._live, address.live, address, keys)
            _listen(self._catch_up, address.catch_up, address, keys)
            self._bell, self._ringer = map(stack.enter_context, socket.socketpair())
            self._resources = stack.pop_all()
        self._ringer.setblocking(False)
        self.dropped: Counter[str] = Counter()
        self._jobs: deque[Callable[[], object]] = deque()
        self._ledger: Ledger | None = None
        self._place: Entry | None = None
        self._subscribers = 0
        self._up_to_date: set[bytes] = set()
        self._has_news = False
        self._opened_s = self._fetched_s = time.monotonic()
        self._beat_s = self._placed_s = self._allowance_from_s = -math.inf
        self._closing_s = math.inf
        self.thread = threading.Thread(target=self._serve, name="link", daemon=True)
        self.thread.start()

    def begin(self, ledger: Ledger) -> None:
        self._hand_over(partial(self._begin, ledger))

    def send(self, records: list[tuple[Record, bytes]]) -> None:
        self._hand_over(partial(self._send, records))

    def report(self, health: Health) -> None:
        self._hand_over(partial(self._broadcast, Report(health)))

    def end(self, *, last: bool) -> None:
        self._hand_over(partial(self._end, last))

    def close(self) -> None:
        """Let the subscribers that are here finish catching up, then free the ports."""
        self._hand_over(partial(setattr, self, "_closing_s", time.monotonic()))
        self.thread.join()
        self._resources.close()

    def _hand_over(self, job: Callable[[], object]) -> None:
        self._jobs.append(job)
        with suppress(BlockingIOError):  # The bell is ringing already.
            self._ringer.send(b"!")

    def _serve(self) -> None:
        poller = zmq.Poller()
        for source in (self._live, self._catch_up, self._bell.fileno()):
            poller.register(source, zmq.POLLIN)
        while not self._may_close(time.monotonic()):
            due_s = self._beat_s + (NOTICE_S if self._has_news or self._closing_s < math.inf else HEARTBEAT_S)
            if time.monotonic() >= due_s:
                self._beat()
                continue
            ready = dict(poller.poll(max(0, math.ceil(1000 * (due_s - time.monotonic())))))
            if self._bell.fileno() in ready:
                self._bell.recv(4096)
            while self._jobs:
                self._jobs.popleft()()
            if self._live in ready:
                self._count_subscriber(self._live.recv())
            if self._catch_up in ready:
                self._answer(*self._catch_up.recv_multipart())
            if self._live in ready or self._catch_up in ready:
                time.sleep(1 / MAX_FETCHES_PER_S)

    def _may_close(self, now_s: float) -> bool:
        if now_s < self._closing_s or now_s < self._opened_s + REDIAL_GRACE_S:
            return False
        return (
            self._ledger is None
            or len(self._up_to_date) >= self._subscribers
            or now_s > max(self._closing_s, self._fetched_s) + FAREWELL_QUIET_S
            or now_s > self._closing_s + FAREWELL_S
        )

    def _begin(self, ledger: Ledger) -> None:
        self._ledger, self._place = ledger, None
        self._note_news()

    def _send(self, records: list[tuple[Record, bytes]]) -> None:
        assert self._ledger
        alerts = []
        for record, encoded in records:
            if alert := self._ledger.put(record, encoded):
                alerts.append(alert)
            if isinstance(record, Footprint):
                self._place = self._ledger.entry(key_of(record))
        if alerts := alerts[: self._take_allowance(len(alerts))]:
            self._broadcast(Push(self._ledger.run, alerts))
        self._note_news()

    def _take_allowance(self, wanted: int) -> int:
        """How many alerts may be pushed now. Unused allowance keeps for a second."""
        now_s = time.monotonic()
        self._allowance_from_s = max(self._allowance_from_s, now_s - 1)
        allowed = min(wanted, max(0, round((now_s - self._allowance_from_s) * PUSHES_PER_S)))
        self._allowance_from_s += allowed / PUSHES_PER_S
        return allowed

    def _end(self, last: bool) -> None:
        assert self._ledger
        self._ledger.end(last=last)
        self._note_news()

    def _note_news(self) -> None:
        self._has_news = True
        self._up_to_date.clear()

    def _beat(self) -> None:
        self._beat_s, self._has_news = time.monotonic(), False
        self._broadcast(Heartbeat(self._ledger.run, self._ledger.seq) if self._ledger else Heartbeat("", 0))
        if self._ledger and self._place and self._beat_s >= self._placed_s + HEARTBEAT_S:
            self._broadcast(Push(self._ledger.run, [self._place]))
            self._place, self._placed_s = None, self._beat_s

    def _broadcast(self, message: Message) -> None:
        self._live.send(pack(message))  # A full queue drops it, and never blocks.

    def _count_subscriber(self, notice: bytes) -> None:
        """A notice starts with 1 for a subscription and 0 for its end."""
        if notice[:1] == b"\1":
            self._subscribers += 1
            self._has_news = True
        elif notice[:1] == b"\0":
            self._subscribers = max(0, self._subscribers - 1)
            if self._up_to_date:  # It may have been one of these, and must not stand in for one that is behind.
                self._up_to_date.pop()

    def _answer(self, peer: bytes, *frames: bytes) -> None:
        try:
            fetch = unpack(frames[-1])
        except MalformedError as error:
            self.dropped[error.reason] += 1
            return
        if not isinstance(fetch, Fetch):
            self.dropped[MalformedError.reason] += 1
        elif self._ledger:
            page = self._ledger.page(fetch)
            self._catch_up.send_multipart([peer, *frames[:-1], pack(page)])
            self._fetched_s = time.monotonic()
            if not page.more and len(self._up_to_date) <= self._subscribers:
                self._up_to_date.add(peer)


def _listen(listener: zmq.Socket[bytes], endpoint: str, address: Address, keys: AircraftKeys | None) -> None:
    listener.linger = 1000  # Milliseconds for the last page to leave.
    listener.sndhwm = listener.rcvhwm = QUEUE_MESSAGES
    listener.maxmsgsize = MAX_REQUEST_BYTES
    listener.ipv6 = address.is_ipv6
    # A station that goes out of range never hangs up.
    listener.tcp_keepalive, listener.tcp_keepalive_idle, listener.tcp_keepalive_intvl = 1, 10, 5
    if keys:
        listener.curve_server, listener.curve_secretkey = True, keys.secret
    try:
        listener.bind(endpoint)
    except zmq.ZMQError as error:
        if error.errno == errno.EADDRINUSE:
            remedy = f"stop the program that has it, or choose another; the link takes {address.port} and the next"
            raise InputError(endpoint, "the port is in use", remedy) from error
        remedy = "give one of this machine's addresses, or 0.0.0.0, and a port above 1023"
        raise InputError(endpoint, f"cannot listen there ({zmq.strerror(error.errno or 0)})", remedy) from error
