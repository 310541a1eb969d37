"""CURVE keys: a folder for the aircraft and one for each station, each holding only what that machine needs."""

import os
import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import zmq
from zmq.utils import z85

from edge.errors import InputError

AIRCRAFT = "aircraft"
PUBLIC, SECRET = ".public", ".secret"

_PAIR_AGAIN = "give the folder that `grovewatch pair` made, or this machine's part of it"


@dataclass(frozen=True, slots=True)
class AircraftKeys:
    secret: bytes = field(repr=False)
    stations: frozenset[bytes]


@dataclass(frozen=True, slots=True)
class StationKeys:
    secret: bytes = field(repr=False)
    aircraft: bytes


def pair(folder: Path, stations: Sequence[str]) -> None:
    """Make a pairing, or add stations to one. No key is ever replaced."""
    for name in stations:
        if not re.fullmatch(r"\w[\w -]{0,39}", name) or name.casefold() == AIRCRAFT:
            raise InputError(repr(name), "a station cannot have this name", "use up to 40 letters, digits and dashes")
        if (folder / name).exists() or [other.casefold() for other in stations].count(name.casefold()) > 1:
            raise InputError(folder / name, "that station is paired already", "add another with --station NAME")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder / AIRCRAFT).exists():
        _new_secret(folder / AIRCRAFT)
    aircraft = zmq.curve_public(_read_key(folder / AIRCRAFT / f"{AIRCRAFT}{SECRET}"))
    for name in stations:
        _write_key(folder / AIRCRAFT / f"{name}{PUBLIC}", _new_secret(folder / name))
        _write_key(folder / name / f"{AIRCRAFT}{PUBLIC}", aircraft)


def read_aircraft_keys(folder: Path) -> AircraftKeys:
    own = _holder_of(f"{AIRCRAFT}{SECRET}", folder, "the aircraft's")
    stations = frozenset(map(_read_key, _visible(own, f"*{PUBLIC}")))
    if not stations:
        raise InputError(own, "no station is paired with it", "add one with `grovewatch pair DIR --station NAME`")
    return AircraftKeys(_read_key(own / f"{AIRCRAFT}{SECRET}"), stations)


def read_station_keys(folder: Path) -> StationKeys:
    own = _holder_of(f"{AIRCRAFT}{PUBLIC}", folder, "a station's")
    secrets = _visible(own, f"*{SECRET}")
    if not secrets:
        raise InputError(own, "it holds no secret key", _PAIR_AGAIN)
    return StationKeys(_read_key(secrets[0]), _read_key(own / f"{AIRCRAFT}{PUBLIC}"))


def _holder_of(name: str, folder: Path, whose: str) -> Path:
    """The folder itself, or the first within it, that has this file."""
    found = _visible(folder, name) or _visible(folder, f"*/{name}")
    if not found:
        raise InputError(folder, f"{whose} keys are not there, or may not be read", _PAIR_AGAIN)
    return found[0].parent


def _visible(folder: Path, pattern: str) -> list[Path]:
    """A Mac leaves a hidden twin beside each file that it copies to a memory stick."""
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


def _new_secret(folder: Path) -> bytes:
    """Returns its public key."""
    public, secret = zmq.curve_keypair()
    folder.mkdir(mode=0o700)
    _write_key(folder / f"{folder.name}{SECRET}", secret)
    return public


def _write_key(path: Path, key: bytes) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(key + b"\n")


def _read_key(path: Path) -> bytes:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        key = file.read(200).strip().encode()
    with suppress(KeyError, struct.error):  # How the decoder refuses what is not Z85.
        if len(key) == 40 and z85.decode(key):
            return key
    raise InputError(path, "it is not a key", "copy it again from the folder that `grovewatch pair` made")
