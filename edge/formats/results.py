"""The results folder: the tree map, each tree's evidence, the mosaic and the block picture, beside the journal."""

import io
import mmap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import cv2
import numpy as np

from edge.arrays import Array, Image
from edge.errors import InputError
from edge.formats.files import write_atomically
from edge.formats.journal import JOURNAL_NAME, Contents, read_journal
from edge.formats.treemap import read_treemap, write_treemap
from edge.records.flight import Flight
from edge.records.survey import Evidence, Footprint, Mosaic, Summary, Tree

TREEMAP_NAME = "trees.geojson"
"""Its version is the folder's."""
EVIDENCE_NAME = "evidence.npy"
MOSAIC_NAME = "mosaic.png"
WORLD_FILE_NAME = "mosaic.pgw"
PICTURE_NAME = "block.jpg"
MAX_MOSAIC_PIXELS = 100_000_000  # A square kilometre at 10 cm.

_EVIDENCE_FIELDS = ("tree_id", "wavelengths_nm", "spectrum", "patch", "pixel_m", "thumbnail_jpeg")
_COPY_AGAIN = "copy the results folder again, or replay the flight"


@dataclass(frozen=True, slots=True)
class Results:
    flight: Flight | None
    """None, with no footprints, if the journal is absent."""
    footprints: list[Footprint]
    trees: list[Tree]
    summary: Summary
    evidence: list[Evidence]
    """Their arrays are mapped from the file, and read only when used."""
    mosaic: Mosaic | None


def write_results(
    folder: Path,
    trees: Sequence[Tree],
    evidence: Sequence[Evidence],
    summary: Summary,
    mosaic: Mosaic | None,
    picture: Image | None,
) -> None:
    """The map goes first: if the disk fills, it is what matters."""
    folder.mkdir(parents=True, exist_ok=True)
    write_treemap(folder / TREEMAP_NAME, trees, summary)
    mapped = {tree.id for tree in trees if tree.status != "retracted"}
    kept = [one for one in evidence if one.tree_id in mapped]
    _replace(folder / EVIDENCE_NAME, _evidence_bytes(kept) if kept else None)
    _replace(folder / PICTURE_NAME, None if picture is None else cv2.imencode(".jpg", picture)[1].tobytes())
    _replace(folder / WORLD_FILE_NAME, None if mosaic is None else _world_file(mosaic))
    _replace(folder / MOSAIC_NAME, None if mosaic is None else cv2.imencode(".png", mosaic.image)[1].tobytes())


def read_results(folder: Path) -> Results:
    if not (folder / TREEMAP_NAME).is_file():
        raise InputError(folder, f"it holds no {TREEMAP_NAME}", "give a results folder that replay or fly wrote")
    trees, summary = read_treemap(folder / TREEMAP_NAME)
    journal = read_journal(folder / JOURNAL_NAME) if (folder / JOURNAL_NAME).exists() else Contents(None, {}, 0)
    return Results(
        flight=journal.flight,
        footprints=[record for record in journal.records.values() if isinstance(record, Footprint)],
        trees=trees,
        summary=summary,
        evidence=_read_evidence(folder / EVIDENCE_NAME) if (folder / EVIDENCE_NAME).exists() else [],
        mosaic=_read_mosaic(folder) if (folder / MOSAIC_NAME).exists() else None,
    )


def _replace(path: Path, content: bytes | Iterator[bytes] | None) -> None:
    """An earlier run's file must not pass for this one's."""
    if content is None:
        path.unlink(missing_ok=True)
    else:
        write_atomically(path, content)


def _evidence_bytes(evidence: Sequence[Evidence]) -> Iterator[bytes]:
    """One structured array, which NumPy maps without reading. It comes a tree at a time: a block's is 160 MB."""
    bands, patch = evidence[0].spectrum.shape, evidence[0].patch.shape
    longest = max(1, *(len(one.thumbnail_jpeg) for one in evidence))  # Padded with zeros, which no JPEG ends in.
    types = ["<i8", ("<f4", bands), ("<f4", bands), ("<f4", patch), "<f8", f"S{longest}"]
    row = np.dtype(list(zip(_EVIDENCE_FIELDS, types, strict=True)))
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": row.descr, "fortran_order": False, "shape": (len(evidence),)})
    yield file.getvalue()
    for count, one in enumerate(evidence):
        yield np.array(tuple(getattr(one, field) for field in _EVIDENCE_FIELDS), row).tobytes()
        if not count % 32 and isinstance(mapping := one.patch.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
            mapping.madvise(mmap.MADV_DONTNEED)  # Or a patch that waited on the disk would stay in memory.


def _read_evidence(path: Path) -> list[Evidence]:
    try:
        table: Array = np.asarray(np.lib.format.open_memmap(path, mode="r"))
        return [
            Evidence(int(tree_id), wavelengths_nm, spectrum, patch, float(pixel_m), bytes(thumbnail))
            for tree_id, wavelengths_nm, spectrum, patch, pixel_m, thumbnail in zip(
                *(table[field] for field in _EVIDENCE_FIELDS), strict=True
            )
        ]
    except (ValueError, IndexError, TypeError, SyntaxError, TokenError) as error:  # NumPy parses its header as Python.
        raise InputError(path, "it is damaged or cut short", _COPY_AGAIN) from error


def _world_file(mosaic: Mosaic) -> bytes:
    """A pixel's size in degrees, and the centre of the north-west one, as every GIS reads them."""
    rows, columns = mosaic.image.shape[:2]
    across, down = (mosaic.east - mosaic.west) / columns, (mosaic.south - mosaic.north) / rows
    terms = (across, 0, 0, down, mosaic.west + across / 2, mosaic.north + down / 2)
    return "".join(f"{term:.18f}\n" for term in terms).encode()


def _read_mosaic(folder: Path) -> Mosaic:
    path = folder / MOSAIC_NAME
    content = path.read_bytes()
    columns, rows = int.from_bytes(content[16:20]), int.from_bytes(content[20:24])  # Where a PNG states its size.
    whole = content.startswith(b"\x89PNG") and content[-8:-4] == b"IEND" and 0 < rows * columns <= MAX_MOSAIC_PIXELS
    image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED) if whole else None
    if image is None or image.shape != (rows, columns, 4) or image.dtype != np.uint8:
        raise InputError(path, "it is damaged, too large or without transparency", _COPY_AGAIN)
    try:
        across, _, _, down, lon, lat = map(float, (folder / WORLD_FILE_NAME).read_bytes().split())
    except ValueError as error:
        raise InputError(folder / WORLD_FILE_NAME, "it does not hold six numbers", _COPY_AGAIN) from error
    west, north = lon - across / 2, lat - down / 2
    return Mosaic(np.asarray(image, np.uint8), north + down * rows, west, north, west + across * columns)
