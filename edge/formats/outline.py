"""A block's outline, from GeoJSON, KML or KMZ, a table of corners, or a QGroundControl plan."""

import json
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from edge.arrays import Floats
from edge.errors import InputError
from edge.formats.cells import plain
from edge.formats.tables import Table, read_table

MAX_BYTES = 4 << 20
MAX_CORNERS = 2000  # A walk round a large block with a phone, at a point every second or two.
LAT_HEADINGS = ("lat", "latitude", "y", "纬度")
LON_HEADINGS = ("lon", "long", "lng", "longitude", "x", "经度")
GIVE_AN_OUTLINE = "give one polygon as GeoJSON, KML, a .plan, or a CSV with the columns lat and lon"

_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError, ElementTree.ParseError)

Ring = list[tuple[Any, Any]]


def read_outline(path: Path) -> Floats:
    """(corners, 2) as (lat, lon), with none repeated. Holes are ignored, since the lanes pass over them."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, f"it is larger than {MAX_BYTES >> 20} MB", "save the block's outline alone")
    if not path.is_file():
        raise InputError(path, "it is not a file", GIVE_AN_OUTLINE)
    try:
        rings = _rings(path)
        if len(rings) != 1:
            raise InputError(path, f"it holds {len(rings) or 'no'} outlines", GIVE_AN_OUTLINE)
        corners = np.array(rings[0], dtype=float).reshape(-1, 2)
    except _MALFORMED as error:
        raise InputError(path, f"it is not an outline ({str(error)[:80]})", GIVE_AN_OUTLINE) from error
    if not (on_earth := (np.abs(corners) <= (90, 180)).all(axis=1)).all():
        remedy = "give every corner in WGS 84 degrees, and check that latitude and longitude are not swapped"
        raise InputError(path, f"corner {on_earth.argmin() + 1} is blank, or is no latitude and longitude", remedy)
    distinct: Floats = corners[(corners != np.roll(corners, -1, axis=0)).any(axis=1)]
    if not 3 <= len(distinct) <= MAX_CORNERS:
        raise InputError(path, f"its outline has {len(distinct)} corners", f"give from 3 to {MAX_CORNERS}")
    return distinct


def _rings(path: Path) -> list[Ring]:
    content = path.read_bytes()
    start = (_unzipped(path) if content.startswith(b"PK\3\4") else content).decode("utf-8-sig").lstrip()
    if start.startswith("<"):
        return _kml_rings(ElementTree.fromstring(start))
    if not start.startswith("{") and path.suffix.lower() not in (".json", ".geojson", ".plan"):
        table = read_table(path)
        return [[(lat, lon) for lat, lon in table.numbers([_find(table, LAT_HEADINGS), _find(table, LON_HEADINGS)])]]
    document = json.loads(start)
    if document.get("fileType") == "Plan":
        return _plan_rings(document)
    return list(_geojson_rings(document, "polygon")) or list(_geojson_rings(document, "linestring"))


def _unzipped(path: Path) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                if member.filename.lower().endswith(".kml") and member.file_size <= MAX_BYTES:
                    with archive.open(member) as file:
                        return file.read(MAX_BYTES)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, EOFError, OSError) as error:
        raise InputError(path, f"it cannot be unpacked ({error})", "save it again, as KML") from error
    raise InputError(path, f"it is an archive with no KML of up to {MAX_BYTES >> 20} MB in it", GIVE_AN_OUTLINE)


def _find(table: Table, names: tuple[str, ...]) -> int:
    """A heading may carry its unit, as in "Latitude (°)" or "lat_deg". The full names win over x and y."""
    first_words = [re.split(r"[\W_]", plain(heading))[0] for heading in table.header]
    for name in names:
        if first_words.count(name) == 1:
            return first_words.index(name)
    raise InputError(table.source, f"no one column is headed {names[0]!r}", GIVE_AN_OUTLINE)


def _kml_rings(root: ElementTree.Element) -> list[Ring]:
    """People draw a path round a block as often as a polygon."""
    found = root.findall(".//{*}outerBoundaryIs//{*}coordinates") or root.findall(".//{*}LineString/{*}coordinates")
    texts = (re.sub(r" ?, ?", ",", " ".join((element.text or "").split())) for element in found)
    return [[(point.split(",")[1], point.split(",")[0]) for point in text.split()] for text in texts]


def _plan_rings(plan: dict[str, Any]) -> list[Ring]:
    """The survey's area, or else the fence."""
    surveys = [item["polygon"] for item in plan["mission"]["items"] if "polygon" in item]
    fences = [area["polygon"] for area in plan.get("geoFence", {}).get("polygons", ()) if area["inclusion"]]
    return [[(point[0], point[1]) for point in ring] for ring in surveys or fences]


def _geojson_rings(node: Any, wanted: str) -> Iterator[Ring]:
    if not isinstance(node, dict):
        return
    kind = str(node.get("type")).lower()
    if kind in (wanted, f"multi{wanted}"):
        for shape in [node["coordinates"]] if kind == wanted else node["coordinates"]:
            yield [(point[1], point[0]) for point in (shape[0] if wanted == "polygon" else shape)]
    for child in (*node.get("features", ()), *node.get("geometries", ()), node.get("geometry")):
        yield from _geojson_rings(child, wanted)
