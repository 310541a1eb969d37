"""Records as JSON, the same in the journal and on the wire, and checked on the way back."""

from typing import TypeVar

import msgspec
import numpy as np

from edge.records.flight import Preview, Record
from edge.records.survey import Footprint, Summary, Tree

MAX_RECORD_BYTES = 65_536  # Ten times a thumbnail with its spectrum, and ten seconds of a slow radio.
MAX_COUNT = 2**53  # The largest whole number that a browser keeps exactly.

KINDS: dict[str, type[Record]] = {"tree": Tree, "preview": Preview, "footprint": Footprint, "summary": Summary}
KIND_NAMES = {kind: name for name, kind in KINDS.items()}

Shape = TypeVar("Shape")


class MalformedError(ValueError):
    """Bytes that do not hold what they should."""

    reason = "malformed"
    """The heading that it is counted under."""


class OversizedError(MalformedError):
    reason = "oversized"


def _python_value(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(f"{type(value).__name__} has no JSON form")


to_json = msgspec.json.Encoder(enc_hook=_python_value).encode


def from_json(content: bytes | msgspec.Raw, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise MalformedError(str(error)) from error


def decode_record(kind: str, content: bytes | msgspec.Raw) -> Record:
    if len(content) > MAX_RECORD_BYTES:
        raise OversizedError(f"a record of {len(content)} bytes")
    if kind not in KINDS:
        raise MalformedError("a record of unknown kind")
    record = from_json(content, KINDS[kind])
    check_record(record)
    return record


def check_record(record: Record) -> None:
    """Refuse values that have the right type and would still break a map or a database."""
    match record:
        case Tree():
            counts = (record.id, record.row or 0, record.tree or 0, record.views)
            sound = _on_earth(record.lat, record.lon) and min(counts) >= 0 and max(counts) < MAX_COUNT
        case Preview():
            sound = 0 <= record.tree_id < MAX_COUNT and len(record.bands_f32) % 8 == 0
        case Footprint():
            sound = all(_on_earth(*place) for place in ((record.lat, record.lon), *record.corners))
        case Summary():
            sound = True
    if not sound:
        raise MalformedError(f"a {KIND_NAMES[type(record)]} with a value out of range")


def _on_earth(lat: float, lon: float) -> bool:
    return abs(lat) <= 90 and abs(lon) <= 180
