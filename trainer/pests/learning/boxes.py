"""Pascal VOC annotations: an XML file beside each photo, with a named box around each insect."""

import math
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from edge.errors import InputError
from edge.formats.cells import plain

MAX_BYTES = 4 << 20  # Ten thousand boxes.
REMEDY = "save the photo's boxes beside it as Pascal VOC"


@dataclass(frozen=True)
class Box:
    name: str
    """In lower case."""
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Annotation:
    boxes: list[Box]
    size: tuple[float, float] | None
    """The width and height of the picture on which they were drawn."""


def read_boxes(path: Path) -> Annotation:
    if not path.is_file():
        raise InputError(path, "there is no such file", REMEDY)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, f"it is larger than {MAX_BYTES >> 20} MB", REMEDY)
    try:
        root = ElementTree.fromstring(path.read_bytes())
    except (ElementTree.ParseError, ValueError, LookupError) as error:  # The last two are for encodings.
        raise InputError(path, f"it is not XML in UTF-8 ({error})", REMEDY) from error
    if root.tag != "annotation":
        raise InputError(path, "it has no <annotation>", REMEDY)
    boxes = []
    for number, item in enumerate(root.iterfind("object"), 1):
        corners = (_number(item, f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax"))
        box = Box(plain(item.findtext("name") or ""), *corners)
        if not (box.name and box.left < box.right and box.top < box.bottom):
            raise InputError(path, f"object {number} lacks a name or a box with an inside", "draw it again")
        boxes.append(box)
    width, height = _number(root, "size/width"), _number(root, "size/height")
    return Annotation(boxes, (width, height) if width > 0 and height > 0 else None)


def _number(element: ElementTree.Element, place: str) -> float:
    """NaN where there is none, which fails every comparison."""
    try:
        value = float((element.findtext(place) or "").replace(",", "."))
    except ValueError:
        return math.nan
    return value if abs(value) < 1e9 else math.nan
