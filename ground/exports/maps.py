"""A block's trees for a GIS, a spreadsheet, Google Earth and a hand-held receiver."""

import html
import re
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, tostring

from edge.formats.encoding import to_json
from edge.formats.tables import csv_bytes
from ground.survey.block import Block
from ground.survey.records import BlockTree
from ground.survey.walk import to_visit

COLUMNS = (
    "id", "block", "row", "row_name", "tree", "numbering", "corner", "status", "newly_suspect", "probability",
    "affected_fraction", "crown_m2", "views", "error_m", "class", "reason", "flown", "spot_check",
    "verdict", "cause", "note", "inspected",
)  # fmt: skip
KML_COLOURS = {"suspect": "ff0030d7", "unsure": "ff00c8ff", "healthy": "ffb27200", "missing": "ff999999"}
"""Alpha, blue, green, red."""

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def geojson(block: Block) -> bytes:
    features = [
        {
            "type": "Feature",
            "id": tree.id,
            "geometry": {"type": "Point", "coordinates": _lon_lat(tree)},
            "properties": dict(zip(COLUMNS, values, strict=True)),
        }
        for tree, values in _table(block)
    ]
    return to_json({"type": "FeatureCollection", "features": features}) + b"\n"


def csv(block: Block) -> bytes:
    return csv_bytes(("lon", "lat", *COLUMNS), ((*_lon_lat(tree), *values) for tree, values in _table(block)))


def kml(block: Block) -> bytes:
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    # Google Earth shows a description as HTML, so users' text in one is escaped twice.
    document = _add(root, "Document", name=block.name, description=html.escape(block.corner_sentence()))
    for status, colour in KML_COLOURS.items():
        style = SubElement(document, "Style", id=status)
        _add(style, "IconStyle", color=colour, scale="1" if status == "suspect" else "0.4")
        _add(style, "LabelStyle", scale="0.8" if status == "suspect" else "0")
    counted, folders = block.corner_sentence(), {}
    for tree in sorted(_in_order(block), key=lambda tree: tree.status != "suspect"):
        if tree.status not in folders:
            folders[tree.status] = _add(document, "Folder", name=tree.status)
        description = html.escape(f"{_state(tree)} {counted}")
        place = _add(folders[tree.status], "Placemark", name=block.title(tree), description=description)
        if tree.status in KML_COLOURS:
            SubElement(place, "styleUrl").text = f"#{tree.status}"
        _add(place, "Point", coordinates=f"{tree.lon:.8f},{tree.lat:.8f}")
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def gpx(block: Block) -> bytes:
    """Only the trees still to visit, in walking order: a receiver holds a few thousand points."""
    root = Element("gpx", version="1.1", creator="Grovewatch", xmlns="http://www.topografix.com/GPX/1/1")
    counted = block.corner_sentence()
    _add(root, "metadata", name=block.name, desc=counted)
    for stop in to_visit(block):
        tree = stop.tree
        point = _add(root, "wpt", name=block.title(tree), cmt=stop.landmark, desc=f"{_state(tree)} {counted}")
        point.attrib.update(lat=f"{tree.lat:.8f}", lon=f"{tree.lon:.8f}")
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _in_order(block: Block) -> list[BlockTree]:
    return sorted(block.trees.values(), key=lambda tree: (tree.number is None, tree.number or (0, tree.id)))


def _lon_lat(tree: BlockTree) -> tuple[float, float]:
    return round(tree.lon, 8), round(tree.lat, 8)


def _table(block: Block) -> list[tuple[BlockTree, tuple[object, ...]]]:
    """Each tree with its values for COLUMNS."""
    name, corner = block.name, block.corner
    flown = {key: _moment(flight.record.time_s) for key, flight in block.flights.items()}

    def values(tree: BlockTree) -> tuple[object, ...]:
        verdict = tree.verdict
        found = (verdict.finding, verdict.cause, verdict.note, _moment(verdict.time_s)) if verdict else (None,) * 4
        return (
            tree.id, name, tree.row, block.row_name(tree.row) if tree.row else None, tree.tree, tree.numbering, corner,
            tree.status, tree.newly_suspect, tree.probability, tree.affected_fraction, tree.crown_m2, tree.views,
            tree.error_m, tree.class_name, tree.reason, flown[tree.flight], tree.spot_check, *found,
        )  # fmt: skip

    return [(tree, values(tree)) for tree in _in_order(block)]


def _moment(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).isoformat(timespec="seconds")


def _state(tree: BlockTree) -> str:
    seen = "Newly suspect" if tree.newly_suspect else "Spot check" if tree.spot_check else tree.status.capitalize()
    if tree.verdict is None:
        return f"{seen}."
    found = ", ".join(filter(None, (tree.verdict.finding, tree.verdict.cause, tree.verdict.note)))
    return f"{seen}. Inspected {_moment(tree.verdict.time_s)[:10]}: {found}."


def _add(parent: Element, tag: str, **texts: str) -> Element:
    """A new element, with a child for each text."""
    element = SubElement(parent, tag)
    for name, text in texts.items():
        SubElement(element, name).text = _NOT_XML.sub(" ", text)
    return element
