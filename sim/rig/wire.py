"""The autopilot's end of a MAVLink connection. It takes the address that `fly` is given, and plays the other part."""

import ipaddress
import os
import socket
import tty
from contextlib import suppress
from pathlib import Path

from edge.errors import InputError

CHUNK_BYTES = 65536
ADDRESSES = "give udpin:127.0.0.1:PORT, udpout:127.0.0.1:PORT, tcp:127.0.0.1:PORT, or a full path for a pseudo-terminal"


class Datagrams:
    """With `listen`, it answers whoever spoke last."""

    def __init__(self, address: tuple[str, int], *, listen: bool) -> None:
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._socket.bind(address if listen else (address[0], 0))
        self._peer = None if listen else address

    def send(self, packet: bytes) -> None:
        if self._peer:
            with suppress(BlockingIOError):  # As on a real wire, what cannot be sent is lost.
                self._socket.sendto(packet, self._peer)

    def receive(self) -> bytes:
        try:
            data, self._peer = self._socket.recvfrom(CHUNK_BYTES)
        except BlockingIOError:
            return b""
        return data

    def close(self) -> None:
        self._socket.close()


class Stream:
    """A TCP server whose latest client replaces the one before."""

    def __init__(self, address: tuple[str, int]) -> None:
        self._server = socket.create_server(address)
        self._server.setblocking(False)
        self._client: socket.socket | None = None

    def send(self, packet: bytes) -> None:
        if self._client:
            with suppress(BlockingIOError, ConnectionError):
                self._client.send(packet)

    def receive(self) -> bytes:
        with suppress(BlockingIOError, ConnectionError):
            client, _ = self._server.accept()
            client.setblocking(False)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._hang_up()
            self._client = client
        with suppress(BlockingIOError, ConnectionError):
            return self._client.recv(CHUNK_BYTES) if self._client else b""
        return b""

    def close(self) -> None:
        self._hang_up()
        self._server.close()

    def _hang_up(self) -> None:
        if self._client:
            self._client.close()


class Terminal:
    """A pseudo-terminal behind a link, like the one that udev makes for a serial adapter."""

    def __init__(self, link: Path) -> None:
        self._link = link
        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        link.symlink_to(os.ttyname(self._theirs))

    def send(self, packet: bytes) -> None:
        with suppress(BlockingIOError):
            os.write(self._ours, packet)

    def receive(self) -> bytes:
        with suppress(BlockingIOError):
            return os.read(self._ours, CHUNK_BYTES)
        return b""

    def close(self) -> None:
        self._link.unlink(missing_ok=True)
        os.close(self._ours)
        os.close(self._theirs)


Wire = Datagrams | Stream | Terminal


def open_wire(address: str) -> Wire:
    """Only within this computer: made-up positions must never reach a real aircraft's network."""
    if address.startswith("/"):
        if os.path.lexists(address):
            raise InputError(
                address, "it exists already", "name a new path for the pseudo-terminal, or delete that one"
            )
        return Terminal(Path(address))
    try:
        kind, host, port = address.lower().replace("localhost", "127.0.0.1").split(":")
        usable = kind in ("udpin", "udpout", "tcp") and ipaddress.ip_address(host).is_loopback and 0 < int(port) < 65536
    except ValueError:
        usable = False
    if not usable:
        raise InputError(address, "it is not a loopback address", ADDRESSES)
    try:
        return Stream((host, int(port))) if kind == "tcp" else Datagrams((host, int(port)), listen=kind == "udpout")
    except OSError as error:
        raise InputError(address, os.strerror(error.errno or 0).lower(), "choose another port") from error
