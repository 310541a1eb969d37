"""The link's messages: a version tag, then zlib-compressed JSON. docs/link.md is the specification."""

import zlib
from typing import Annotated

from msgspec import Meta, Raw, Struct

from edge.formats.encoding import MAX_COUNT, MalformedError, OversizedError, from_json, to_json
from edge.records.flight import Flight
from edge.records.health import Health

FAMILY = b"grovewatch/"
TAG = FAMILY + b"1 "
MAX_MESSAGE_BYTES = 262_144  # Before compression and after: twice the largest page with the largest record on top.
MAX_REQUEST_BYTES = 2048  # Room for CURVE's handshake; a fetch takes about a hundred.

Count = Annotated[int, Meta(ge=0, lt=MAX_COUNT)]
Run = Annotated[str, Meta(max_length=32)]
"""Names one numbering of updates. Each flight and each restart has its own, so a number never has two meanings."""


class UnknownVersionError(MalformedError):
    """A message from another release of Grovewatch."""

    reason = "unknown version"


class Entry(Struct, frozen=True, gc=False):
    """A numbered record, left encoded so that one bad record does not spoil those around it."""

    seq: Count
    kind: str
    record: Raw


class Heartbeat(Struct, frozen=True, tag="heartbeat"):
    run: Run
    """Empty before the first flight."""
    seq: Count
    """The last update's number."""


class Push(Struct, frozen=True, tag="push"):
    """A few records that cannot wait to be fetched."""

    run: Run
    entries: list[Entry]


class Report(Struct, frozen=True, tag="report"):
    health: Health


class Fetch(Struct, frozen=True, tag="fetch"):
    run: Run
    after: Annotated[list[Count], Meta(max_length=16)]
    """For each lane wanted, the number reached in it."""
    budget_bytes: Count


class Page(Struct, frozen=True, kw_only=True, tag="page"):
    """The answer to a fetch: current records, most urgent first."""

    flight: Flight
    run: Run
    seq: Count
    entries: list[Entry]
    after: Annotated[list[Count], Meta(max_length=16)]
    """What to send in the next fetch."""
    more: bool
    ended: bool
    last: bool
    """No other flight will follow on this address."""


Message = Heartbeat | Push | Report | Fetch | Page


def pack(message: Message) -> bytes:
    return TAG + zlib.compress(to_json(message), 1)


def unpack(frame: bytes) -> Message:
    if not frame.startswith(TAG):
        raise (UnknownVersionError if frame.startswith(FAMILY) else MalformedError)("not a version 1 message")
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(frame[len(TAG) :], MAX_MESSAGE_BYTES)
    except zlib.error as error:
        raise MalformedError(str(error)) from error
    if not inflater.eof:
        raise OversizedError("too large") if len(content) == MAX_MESSAGE_BYTES else MalformedError("cut short")
    message: Message = from_json(content, Message)  # type: ignore[arg-type]  # msgspec takes a union as a type.
    return message
