"""Finding MAVLink 1 and 2 packets in bytes, by pymavlink's definitions.

pymavlink's own parser builds an object for every packet, which costs ten times as much, and after a damaged packet it
skips the whole of the claimed length, good packets included.
"""

import re
import struct
from typing import Any

from fastcrc.crc16 import mcrf4xx
from pymavlink.dialects.v20.ardupilotmega import mavlink_map

V1, V2 = 0xFE, 0xFD
SIGNATURE_BYTES = 13

Source = tuple[int, int]
"""(system, component)"""
Packet = tuple[int, Source, bytes, bytes]
"""(message id, source, payload, every byte from its lead on). A plain tuple, because a log holds millions."""

_START = re.compile(b"[\xfd\xfe]")
_V1_HEADER = struct.Struct("<xBxBBB")
_V2_HEADER = struct.Struct("<xBBxxBBHB")
_CRC_EXTRA = {number: bytes([message.crc_extra]) for number, message in mavlink_map.items()}
_LAYOUTS: dict[int, struct.Struct] = {number: message.unpacker for number, message in mavlink_map.items()}


def fields(message_id: int, payload: bytes) -> tuple[Any, ...]:
    """In wire order. Trailing zeros and extensions that were not sent read as 0, and later extensions are ignored."""
    layout = _LAYOUTS[message_id]
    return layout.unpack_from(payload.ljust(layout.size, b"\0"))


class Framer:
    """Cuts a stream into packets with good checksums, however it is split and whatever lies between them."""

    def __init__(self, lead_bytes: int = 0) -> None:
        """`lead_bytes` come before each packet and are kept with it, as a tlog's time stamps are."""
        self._lead = lead_bytes
        self._rest = b""
        self.false_starts = 0
        """Start bytes that began no good packet: damage, noise, or a message that the dialect lacks."""

    def feed(self, chunk: bytes, *, last: bool = False) -> list[Packet]:
        """`last` gives up on an unfinished packet, and looks for whole ones behind its start."""
        data, lead, packets = self._rest + chunk, self._lead, []
        size, at = len(data), lead
        while at < size:
            magic = data[at]
            if magic == V2 and at + 10 <= size:
                length, flags, system, component, number, high = _V2_HEADER.unpack_from(data, at)
                body, signature = at + 10, SIGNATURE_BYTES if flags else 0
                extra = _CRC_EXTRA.get(number | high << 16) if flags < 2 else None  # Only "signed" is defined.
            elif magic == V1 and at + 6 <= size:
                length, system, component, number = _V1_HEADER.unpack_from(data, at)
                body, signature, extra = at + 6, 0, _CRC_EXTRA.get(number)
            elif magic not in (V1, V2):
                found = _START.search(data, at)
                at = found.start() if found else size
                continue
            elif last:
                extra = None
            else:
                break
            if extra:
                stop = body + length
                end = stop + 2 + signature
                if end > size:
                    if not last:
                        break
                elif mcrf4xx(data[at + 1 : stop] + extra) == data[stop] | data[stop + 1] << 8:
                    packets.append((number, (system, component), data[body:stop], data[at - lead : end]))
                    at = end + lead
                    continue
            self.false_starts += 1
            at += 1
        self._rest = data[at - lead :]
        return packets
