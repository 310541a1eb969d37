"""Trap counts and their forecast, as the `pests` commands write them and the station shows them."""

import datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from edge.errors import InputError
from edge.formats.files import write_atomically

FORMAT_VERSION = 1
MAX_BYTES = 1 << 20  # Ten traps, photographed weekly for twenty years.

Amount = Annotated[float, Meta(ge=0, le=1e12)]
Label = Annotated[str, Meta(max_length=300)]


class TrapCount(Struct, frozen=True, kw_only=True, omit_defaults=True):
    date: datetime.date
    count: Amount
    density: Amount | None = None
    photo: Label | None = None
    """With the date, this tells one count from another."""


class Forecast(Struct, frozen=True, kw_only=True, omit_defaults=True):
    quantity: Label
    """What is forecast: the heading of its column."""
    period: Label
    """The period that it is for, as the user's table would name it."""
    value: Amount
    low: Amount
    high: Amount
    coverage: Annotated[float, Meta(gt=0, lt=1)] = 0.8
    """The share of outcomes that `low` to `high` is meant to hold."""
    method: Label
    beats_naive: bool


class PestReport(Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    counts: tuple[TrapCount, ...] = ()
    forecast: Forecast | None = None

    def updated(self, later: "PestReport") -> "PestReport":
        """Counts accumulate, a recount replaces its photo's, and the later forecast wins."""
        counts = {(count.date, count.photo or ""): count for count in (*self.counts, *later.counts)}
        return PestReport(counts=tuple(counts[key] for key in sorted(counts)), forecast=later.forecast or self.forecast)


class _Versioned(Struct):
    version: int


def decode_pest_report(content: bytes, source: object) -> PestReport:
    remedy = "give a report that `grovewatch pests` wrote"
    if len(content) > MAX_BYTES:
        raise InputError(source, f"it is larger than {MAX_BYTES >> 20} MB", remedy)
    try:
        text = content.decode("utf-8-sig")
        version = msgspec.json.decode(text, type=_Versioned).version
        if version > FORMAT_VERSION:
            raise InputError(source, f"it is a pest report of version {version}", "upgrade Grovewatch to open it")
        return msgspec.json.decode(text, type=PestReport)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(source, f"it is not a pest report ({error})", remedy) from error


def read_pest_report(path: Path) -> PestReport:
    with path.open("rb") as file:
        return decode_pest_report(file.read(MAX_BYTES + 1), path)


def write_pest_report(path: Path, report: PestReport) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(report)))
