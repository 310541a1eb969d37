"""The autopilot's end of each kind of link, on loopback or a pseudo-terminal."""

import os
import socket
import time
import tty
from contextlib import suppress

PATIENCE_S = 60


def wait_for(condition, pause_s=0.02):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(pause_s)
    return result


def bound(kind):
    port = socket.socket(type=kind)
    port.bind(("127.0.0.1", 0))
    port.setblocking(False)
    return port


def free_udp_port():
    with bound(socket.SOCK_DGRAM) as port:
        return port.getsockname()[1]


class UdpOut:
    """It waits to be spoken to."""

    def __init__(self, _folder):
        self._socket, self._peer = bound(socket.SOCK_DGRAM), None
        self.address = f"udpout:127.0.0.1:{self._socket.getsockname()[1]}"

    def plug(self):
        """Be there to talk to."""

    def unplug(self):
        self._peer = None

    def exchange(self, data):
        """Send, if anyone is there, and return what has come."""
        if self._peer:
            self._socket.sendto(data, self._peer)
        with suppress(BlockingIOError):
            heard, self._peer = self._socket.recvfrom(4096)
            return heard
        return b""

    def close(self):
        self._socket.close()


class UdpIn(UdpOut):
    """It speaks first, and comes back from another port."""

    def __init__(self, _folder):
        self._socket, self._target = bound(socket.SOCK_DGRAM), ("127.0.0.1", free_udp_port())
        self.address = "udpin:{}:{}".format(*self._target)

    def plug(self):
        with self._socket:
            self._socket, self._peer = bound(socket.SOCK_DGRAM), self._target


class Tcp:
    def __init__(self, _folder):
        self._server, self._clients = bound(socket.SOCK_STREAM), []
        self.address = f"tcp:127.0.0.1:{self._server.getsockname()[1]}"

    def plug(self):
        self._server.listen()

    def unplug(self):
        while self._clients:
            self._clients.pop().close()

    @property
    def connections(self):
        with suppress(BlockingIOError):
            self._clients.append(self._server.accept()[0])
        return len(self._clients)

    def exchange(self, data):
        with suppress(BlockingIOError, ConnectionError):
            if self.connections:
                self._clients[-1].sendall(data)
                return self._clients[-1].recv(4096, socket.MSG_DONTWAIT)
        return b""

    def close(self):
        self.unplug()
        self._server.close()


class Serial:
    """A pseudo-terminal behind a link, as udev makes one for an adapter."""

    def __init__(self, folder):
        self._link, self._ends = folder / "autopilot", []
        self.address = f"{self._link},115200"

    def plug(self):
        self._ends = list(os.openpty())
        tty.setraw(self._ends[1])
        os.set_blocking(self._ends[0], False)
        self._link.symlink_to(os.ttyname(self._ends[1]))

    def unplug(self):
        self._link.unlink(missing_ok=True)
        while self._ends:
            os.close(self._ends.pop())

    close = unplug

    def exchange(self, data):
        with suppress(BlockingIOError):
            os.write(self._ends[0], data)
        with suppress(BlockingIOError):
            return os.read(self._ends[0], 4096)
        return b""
