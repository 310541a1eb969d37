"""The files that Cubert's software exports for one shot: X.hdr and X.cue, X.jpg or X_PAN.tiff, and X_highres.hdr."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from edge.formats.envi import DATA_SUFFIXES, HIGHRES
from edge.formats.envi_header import read_header

PAN_ENDINGS = (".jpg", ".jpeg", "_pan.tiff", "_pan.tif", "_pan.png", ".png", ".tiff", ".tif")
"""In order of preference: a JPEG decodes fastest."""

_ENDING = re.compile(
    rf"({HIGHRES})?({'|'.join(map(re.escape, (*PAN_ENDINGS, *DATA_SUFFIXES)))})(\.hdr)?$", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Shot:
    """The files come in no known order, so any but the header may be absent as yet."""

    name: str
    header: Path
    data: Path | None
    pan: Path | None
    highres_header: Path | None


def find_shots(folder: Path, names: Iterable[str] | None = None) -> list[Shot]:
    """The shots in a folder, by name, from one listing of it (or from `names`, if the caller has that listing).

    The pan-sharpened cube is the same shot as the small one, and counts only where it is all that was exported.
    """
    listing = (path.name for path in folder.iterdir()) if names is None else names
    files = {name.lower(): name for name in listing if not name.startswith(".")}

    def first(stem: str, endings: Iterable[str]) -> Path | None:
        return next((folder / files[key] for ending in endings if (key := stem.lower() + ending) in files), None)

    shots = []
    for file in sorted(name for key, name in files.items() if key.endswith(".hdr")):
        stem, name = file[: -len(".hdr")], shot_name(file)
        data = first(stem, (suffix for suffix in DATA_SUFFIXES if suffix != ".cub"))
        if stem.lower().endswith(HIGHRES):
            data = data or first(name, [".cub"])
            if data is None or first(name, [".hdr", ".cue"]):
                continue
        shots.append(Shot(name, folder / file, data, first(name, PAN_ENDINGS), first(name, [f"{HIGHRES}.hdr"])))
    return shots


def shot_time(shot: Shot) -> datetime | None:
    """When the shot was taken, by the camera's clock and with no zone, if its headers say."""
    return read_header(shot.highres_header or shot.header).local_time


def shot_name(file: str) -> str:
    """The shot that a file belongs to, from its name alone."""
    return _ENDING.sub("", file)
