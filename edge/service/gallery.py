"""A gallery from file to file: adding examples, and answering queries with a table and pictures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from msgspec import Struct

from edge.arrays import Image
from edge.errors import InputError
from edge.formats.files import write_atomically
from edge.formats.gallery import read_gallery, turn_to_change, write_gallery
from edge.formats.model import Model
from edge.formats.patches import read_patches
from edge.formats.tables import write_csv
from edge.pipeline.patches import PatchScorer
from edge.pipeline.patches.gallery import add_examples, look_up, pictures

TABLE_NAME = "answers.csv"
TILE_PX, GAP_PX, CAPTION_PX = 128, 8, 40


class LookAlike(Struct, frozen=True):
    label: str
    distance: int
    """In bits."""
    origin: str


class Named(Struct, frozen=True):
    patch: int
    predicted: str
    reason: str | None
    """Why it is unknown."""
    nearest: tuple[LookAlike, ...]

    def __str__(self) -> str:
        nearest = ", ".join(f"{each.label!r} {each.distance}" for each in self.nearest)
        return f"{self.patch}: {self.predicted!r}{f' ({self.reason})' if self.reason else ''}; bits away: {nearest}"


def add_file(path: Path, model: Model, source: Path, label: str | None = None) -> str:
    """Gives a sentence on what the gallery now holds."""
    if label is not None and not label.strip():
        raise InputError("--label", "it is empty", "name the class")
    patches = read_patches(source, labelled=label is None)
    if label:
        patches = replace(patches, labels=np.full(len(patches), label))
    name = source.name.encode(errors="replace").decode()  # A file's name need not be text.
    with turn_to_change(path):
        earlier = read_gallery(path) if path.exists() else None
        gallery = add_examples(earlier, model, patches, [f"{name}[{row}]" for row in range(len(patches))])
        write_gallery(path, gallery)
    counts = ", ".join(f"{count} {name!r}" for name, count in gallery.counts().items())
    return f"{path} holds {counts}."


def query_file(
    path: Path,
    model: Model,
    source: Path,
    out: Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Named]:
    """With `out`, also writes the table and, for each patch, a picture of it beside its look-alikes."""
    gallery, patches = read_gallery(path), read_patches(source, labelled=False)
    answers, named = look_up(gallery, model, patches), []
    for index, answer in enumerate(answers):
        columns = (gallery.labels[answer.rows], answer.distances, gallery.origins[answer.rows])
        nearest = tuple(map(LookAlike, *(column.tolist() for column in columns)))
        named.append(Named(index, answer.label, answer.reason, nearest))
    if out:
        out.mkdir(parents=True, exist_ok=True)
        for earlier in out.glob("patch-[0-9]*.png"):  # An earlier query's would pass for this one's.
            earlier.unlink()
        own = pictures(PatchScorer(model, patches.wavelengths_nm), patches.reflectance)
        for each, answer, picture in zip(named, answers, own, strict=True):
            strip = cv2.imencode(".png", _strip(each, [picture, *gallery.pictures[answer.rows]]))[1]
            write_atomically(out / f"patch-{each.patch:05}.png", strip.tobytes(), durable=False)
            progress(each.patch + 1, len(named))
        _write_table(out / TABLE_NAME, named)
    return named


def _write_table(path: Path, named: Sequence[Named]) -> None:
    ranks = range(1, len(named[0].nearest) + 1)
    header = [f"{column}_{rank}" for rank in ranks for column in ("label", "distance", "origin")]
    rows = []
    for each in named:
        nearest = (cell for like in each.nearest for cell in (like.label, like.distance, like.origin))
        rows.append([each.patch, each.predicted, each.reason or "", *nearest])
    write_csv(path, ["patch", "predicted", "reason", *header], rows)


def _strip(named: Named, images: Sequence[Image]) -> Image:
    """The patch, then its look-alikes, each over two lines of text."""
    captions = [(f"Patch {named.patch}:", named.predicted)]
    captions += [(f"{like.distance} bits away", like.label) for like in named.nearest]
    tiles = []
    for image, lines in zip(images, captions, strict=True):
        zoom = TILE_PX / max(image.shape[:2])
        height, width = (max(1, round(side * zoom)) for side in image.shape[:2])
        tile = np.full((TILE_PX + CAPTION_PX, TILE_PX + GAP_PX, 3), 255, np.uint8)
        tile[:height, :width] = cv2.resize(image, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
        for text, baseline in zip(lines, (TILE_PX + 16, TILE_PX + 34), strict=True):
            cv2.putText(tile, text, (0, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (30, 30, 30), 1, cv2.LINE_AA)
        tiles.append(tile)
    return np.hstack(tiles)
