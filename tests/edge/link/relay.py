"""A bad radio on loopback: it carries both of a link's ports, and cuts, stalls and throttles them."""

import itertools
import math
import os
import queue
import random
import socket
import threading
import time
from contextlib import suppress

HOST = "127.0.0.1"
BITS_PER_BYTE = 10  # A serial radio adds a start bit and a stop bit.
PACKET_BYTES, HEADER_BYTES = 512, 52  # IP and TCP headers cross the radio too.

# A port is free while its aircraft is down, so none is offered twice, and each test worker has its own.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % 8
_PORTS = itertools.cycle(random.SystemRandom().sample(range(10_000 + 2 * _WORKER, 32_000, 16), 1000))


def listen_on_two_ports():
    """Below the range that the kernel hands to outgoing connections, so none of those takes them later."""
    while True:
        port = next(_PORTS)
        listeners = []
        try:
            for one in (port, port + 1):
                listeners.append(socket.create_server((HOST, one)))
            return f"tcp://{HOST}:{port}", listeners
        except OSError:
            for listener in listeners:
                listener.close()


def free_address():
    address, listeners = listen_on_two_ports()
    for listener in listeners:
        listener.close()
    return address


class Relay:
    """Subscribers dial `address`, and reach `aircraft`. `bits_per_s` may be changed at any time.

    Like a radio with a deep buffer, it takes all that is offered and sends it in order of arrival, whichever
    connection it came from. So whatever the aircraft sends too early delays the alerts behind it.
    """

    def __init__(self, aircraft, bits_per_s=None):
        self.bits_per_s = bits_per_s
        self.address, self._listeners = listen_on_two_ports()
        self._ends = []
        self._busy_until = {"up": 0.0, "down": 0.0}
        self._lock = threading.Lock()
        self._flowing = threading.Event()
        self._flowing.set()
        port = int(aircraft.rpartition(":")[2])
        for offset, listener in enumerate(self._listeners):
            _start(self._accept, listener, port + offset)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for listener in self._listeners:
            _hang_up(listener)
            listener.close()
        self.cut()
        self.resume()

    def cut(self):
        """Break every connection, and lose what was on its way. New ones get through."""
        with self._lock:
            ends, self._ends = self._ends, []
            self._busy_until = {"up": 0.0, "down": 0.0}
        for end in ends:
            _hang_up(end)

    def stall(self):
        """Pass nothing, and tell neither end, until `resume`."""
        self._flowing.clear()

    def resume(self):
        self._flowing.set()

    def _accept(self, listener, port):
        with suppress(OSError):  # The relay has closed.
            while True:
                _start(self._connect, listener.accept()[0], port)

    def _connect(self, station, port):
        with station, suppress(OSError), socket.create_connection((HOST, port)) as aircraft:
            with self._lock:
                self._ends += [station, aircraft]
            up = _start(self._carry, station, aircraft, "up")
            self._carry(aircraft, station, "down")
            up.join()

    def _carry(self, source, sink, direction):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        packets = queue.SimpleQueue()
        sender = _start(self._deliver, packets, sink)
        with suppress(OSError):
            while data := source.recv(PACKET_BYTES if self.bits_per_s else 65_536):
                rate = self.bits_per_s
                with self._lock:
                    start = max(self._busy_until[direction], time.monotonic())
                    self._busy_until[direction] = start + (len(data) + HEADER_BYTES) * BITS_PER_BYTE / (
                        rate or math.inf
                    )
                    packets.put((self._busy_until[direction], data))
        packets.put(None)
        sender.join()

    def _deliver(self, packets, sink):
        with suppress(OSError):
            for due, data in iter(packets.get, None):
                time.sleep(max(0, due - time.monotonic()))
                self._flowing.wait()
                sink.sendall(data)
        _hang_up(sink)


def _start(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _hang_up(end):
    with suppress(OSError):  # Already down.
        end.shutdown(socket.SHUT_RDWR)
