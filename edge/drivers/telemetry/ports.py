"""Bytes in and out. Every failure is an OSError, after which the port is closed and opened anew.

pymavlink's `mavlink_connection` is avoided: it runs some paths as programs, and spins when TCP closes.
"""

import select
import socket
import termios
from abc import ABC, abstractmethod
from typing import Any

import serial

from edge.drivers.telemetry.address import Address

WAIT_S = 0.1
"""The longest that a read blocks, and so how promptly the link sends and closes."""
CONNECT_S = 1.0
READ_BYTES = 1 << 16


class Port(ABC):
    @abstractmethod
    def read(self) -> bytes:
        """As soon as anything arrives, or empty after WAIT_S."""

    def keep_sender(self) -> None:  # noqa: B027 (only UDP has several senders)
        """What was last read came from the aircraft, so writes go there."""

    @abstractmethod
    def write(self, packet: bytes) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


def open_port(address: Address) -> Port:
    if address.kind == "serial":
        return SerialPort(address)
    return TcpPort(address) if address.kind == "tcp" else UdpPort(address)


class SerialPort(Port):
    def __init__(self, address: Address) -> None:
        try:
            self._line = serial.Serial(address.place, address.number, timeout=WAIT_S, write_timeout=0, exclusive=True)
        except (ValueError, termios.error) as error:  # It cannot do this baud rate, or was unplugged meanwhile.
            raise OSError(str(error)) from error

    def read(self) -> bytes:
        first: bytes = self._line.read(1)
        return first and first + bytes(self._line.read(self._line.in_waiting))

    def write(self, packet: bytes) -> None:
        # A peer that never reads must not stop us reading, and pyserial spins on a full line.
        if select.select([], [self._line], [], 0)[1]:
            self._line.write(packet)

    def close(self) -> None:
        self._line.close()


class TcpPort(Port):
    def __init__(self, address: Address) -> None:
        self._socket = socket.create_connection((address.place, address.number), CONNECT_S)
        self._socket.settimeout(WAIT_S)

    def read(self) -> bytes:
        try:
            chunk = self._socket.recv(READ_BYTES)
        except TimeoutError:
            return b""
        if not chunk:
            raise ConnectionResetError("the other end closed the connection")
        return chunk

    def write(self, packet: bytes) -> None:
        self._socket.sendall(packet)

    def close(self) -> None:
        self._socket.close()


class UdpPort(Port):
    def __init__(self, address: Address) -> None:
        choices = socket.getaddrinfo(address.place, address.number, type=socket.SOCK_DGRAM)
        family, kind, _, _, place = min(choices)  # IPv4 first, which is all that most autopilots speak.
        self._socket = socket.socket(family, kind)
        self._socket.settimeout(WAIT_S)
        self._listening = address.kind == "udpin"
        self._sender: Any = None
        self._peer: Any = None
        try:
            (self._socket.bind if self._listening else self._socket.connect)(place)
        except OSError:
            self._socket.close()
            raise

    def read(self) -> bytes:
        try:
            chunk, self._sender = self._socket.recvfrom(READ_BYTES)
        except TimeoutError:
            return b""
        return chunk

    def keep_sender(self) -> None:
        self._peer = self._sender

    def write(self, packet: bytes) -> None:
        if not self._listening:
            self._socket.send(packet)
        elif self._peer:
            self._socket.sendto(packet, self._peer)

    def close(self) -> None:
        self._socket.close()
