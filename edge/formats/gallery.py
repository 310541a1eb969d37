"""A gallery: labelled examples' codes and pictures, and the name of the model that made the codes. One .npz file."""

import fcntl
import io
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from edge.arrays import Array, Image
from edge.errors import InputError
from edge.formats.files import write_atomically
from edge.formats.model import TrainingRange
from edge.formats.npz import Archive, open_archive

FORMAT_VERSION = 1

MAX_VALUES = 2**31
"""In any one array: the pictures of 1.7 million examples of 20×20 pixels."""

REMEDY = "give a gallery that `grovewatch gallery add` wrote"


class GalleryCard(Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    model_name: str
    model_digest: str
    """Codes of one model mean nothing to another, even one trained the same way."""
    bits: int
    ranges: tuple[TrainingRange, ...]
    """Of the mean spectra, one for each addition. A new class may lie outside the model's own range."""


@dataclass(frozen=True, slots=True)
class Gallery:
    card: GalleryCard
    codes: Array
    """(m, words) uint64, in the order that they were added."""
    labels: Array
    """(m,) text."""
    origins: Array
    """(m,) text: the file that each came from, and its place there."""
    pictures: Image
    """(m, lines, samples, 3) BGR."""
    source: str = "gallery"

    def counts(self) -> dict[str, int]:
        return dict(sorted(Counter(self.labels.tolist()).items()))


def write_gallery(path: Path, gallery: Gallery) -> None:
    content = io.BytesIO()
    np.savez(
        content,
        allow_pickle=False,
        card=np.frombuffer(msgspec.json.encode(gallery.card), np.uint8),
        codes=gallery.codes,
        labels=gallery.labels,
        origins=gallery.origins,
        pictures=gallery.pictures,
    )
    write_atomically(path, content.getvalue())


def read_gallery(path: Path) -> Gallery:
    with open_archive(path, MAX_VALUES) as archive:
        card = _read_card(archive)
        codes, labels, origins, pictures = map(archive.read, ("codes", "labels", "origins", "pictures"))
    count = labels.size
    if not (
        pictures.size
        and codes.shape == (count, -(-card.bits // 64))
        and codes.dtype == np.uint64
        and all((text.shape, text.dtype.kind) == ((count,), "U") for text in (labels, origins))
        and (pictures.shape[:1], pictures.shape[3:]) == ((count,), (3,))
        and pictures.dtype == np.uint8
    ):
        raise InputError(path, "its arrays do not fit one another", REMEDY)
    return Gallery(card, codes, labels, origins, pictures, str(path))


@contextmanager
def turn_to_change(path: Path) -> Iterator[None]:
    """Wait for whoever else is changing a gallery here. The folder is locked, since writing replaces the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def is_gallery(path: Path) -> bool:
    with open_archive(path, MAX_VALUES) as archive:
        return "card" in archive


def describe_gallery(path: Path) -> dict[str, object]:
    """For `grovewatch info`."""
    gallery = read_gallery(path)
    return {
        "version": gallery.card.version,
        "examples": len(gallery.labels),
        "labels": gallery.counts(),
        "code_bits": gallery.card.bits,
        "model": gallery.card.model_name,
        "model_sha256": gallery.card.model_digest,
    }


class _Versioned(Struct):
    version: int


def _read_card(archive: Archive) -> GalleryCard:
    if "card" not in archive:
        raise InputError(archive.path, "it is not a gallery", REMEDY)
    content = archive.read("card").tobytes()
    try:
        if (version := msgspec.json.decode(content, type=_Versioned).version) > FORMAT_VERSION:
            cause = f"it is a gallery of format version {version}, and this release reads up to {FORMAT_VERSION}"
            raise InputError(archive.path, cause, "upgrade Grovewatch")
        return msgspec.json.decode(content, type=GalleryCard)
    except msgspec.DecodeError as error:
        raise InputError(archive.path, f"its card is faulty ({error})", REMEDY) from error
