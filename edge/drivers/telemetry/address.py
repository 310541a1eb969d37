"""Where the autopilot is, spelled as MAVProxy and MAVSDK users know it."""

import re
from pathlib import Path
from typing import Literal

from msgspec import Struct

from edge.errors import InputError

DEFAULT_BAUD = 57_600
"""What ArduPilot's and PX4's first telemetry ports use."""
EXAMPLES = "write it like /dev/ttyUSB0,115200, udpin:0.0.0.0:14550, udpout:HOST:14550 or tcp:HOST:5760"

Kind = Literal["serial", "udpin", "udpout", "tcp"]
_KINDS: dict[str, Kind] = {"udp": "udpin", "udpin": "udpin", "udpout": "udpout", "tcp": "tcp", "tcpout": "tcp"}
_HOST = r"\[[\da-f]{0,4}:[\da-f:]{1,40}\]|(?:[\w-]{1,63}\.){0,8}[\w-]{0,63}"
_NETWORK = re.compile(rf"({'|'.join(_KINDS)}):(?://)?({_HOST}):(\d{{1,5}})", re.IGNORECASE | re.ASCII)
_SERIAL = re.compile(r"(?:serial:(?://)?)?(/[^\0]*?)(?:[,:] ?(\d{4,7}))?", re.IGNORECASE)


class Address(Struct, frozen=True):
    kind: Kind
    place: str
    """A device or a host."""
    number: int
    """A baud rate or a port."""
    system: int | None = None
    """The only MAVLink system to listen to, on a link that several aircraft share."""


def parse_address(text: str) -> Address:
    link, _, wanted = text.strip().partition("?system=")
    system = int(wanted) if re.fullmatch("[0-9]{1,3}", wanted) else None
    if "?system=" in text and not 1 <= (system or 0) <= 255:
        raise InputError(text, "a system id is a number from 1 to 255", "give the autopilot's, like ?system=1")
    if found := _NETWORK.fullmatch(link):
        kind, host, port = _KINDS[found[1].lower()], found[2].strip("[]"), int(found[3])
        if 0 < port < 65536 and (host or kind == "udpin"):
            return Address(kind, host or "0.0.0.0", port, system)
    elif (found := _SERIAL.fullmatch(link)) and "," not in found[1] and int(found[2] or DEFAULT_BAUD):
        if Path(found[1]).is_file() or Path(found[1]).is_dir():
            raise InputError(text, "it is a file or a folder, not a serial port", "use `replay` for a recording")
        return Address("serial", found[1], int(found[2] or DEFAULT_BAUD), system)
    raise InputError(text, "it is not a telemetry address", EXAMPLES)
