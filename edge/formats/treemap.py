"""The tree map: RFC 7946 GeoJSON, a Point for each tree, with the survey's summary beside the features."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from edge.errors import InputError
from edge.formats.encoding import MalformedError, check_record, from_json, to_json
from edge.formats.files import write_atomically
from edge.records.survey import Summary, Tree

VERSION = 1
MAX_BYTES = 128 << 20  # 300,000 trees: a hundred blocks.
DEGREE_DECIMALS = 8  # A millimetre.


class _Point(Struct):
    type: Literal["Point"]
    coordinates: Annotated[list[float], Meta(min_length=2, max_length=3)]


class _Feature(Struct):
    geometry: _Point
    properties: dict[str, Any]


class _Stamp(Struct):
    version: int
    summary: msgspec.Raw = msgspec.Raw(b"null")


class _Collection(Struct):
    grovewatch: _Stamp
    features: msgspec.Raw


def tree_properties(tree: Tree) -> dict[str, Any]:
    """Everything but the place, under the names that every output uses."""
    properties = msgspec.structs.asdict(tree)
    del properties["lat"], properties["lon"]
    properties["class"] = properties.pop("class_name")
    return properties


def treemap_bytes(trees: Iterable[Tree], summary: Summary) -> bytes:
    """Each feature names the corner too, because a GIS keeps a feature's properties and drops all else."""
    features = [
        {
            "type": "Feature",
            "id": tree.id,
            "geometry": _Point("Point", [round(tree.lon, DEGREE_DECIMALS), round(tree.lat, DEGREE_DECIMALS)]),
            "properties": tree_properties(tree) | {"corner": summary.corner},
        }
        for tree in sorted(trees, key=lambda tree: tree.id)
        if tree.status != "retracted"
    ]
    stamp = {"version": VERSION, "summary": summary}
    return to_json({"type": "FeatureCollection", "grovewatch": stamp, "features": features}) + b"\n"


def write_treemap(path: Path, trees: Iterable[Tree], summary: Summary) -> None:
    write_atomically(path, treemap_bytes(trees, summary))


def read_treemap(path: Path) -> tuple[list[Tree], Summary]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(path, f"it is larger than {MAX_BYTES >> 20} MB", "give one flight's trees.geojson")
    try:
        collection = from_json(path.read_text(encoding="utf-8-sig").encode(), _Collection)
        if collection.grovewatch.version > VERSION:
            raise InputError(
                path, f"it is a newer tree map, version {collection.grovewatch.version}", "upgrade Grovewatch"
            )
        trees = [_tree(feature) for feature in from_json(collection.features, list[_Feature])]
        return trees, from_json(collection.grovewatch.summary, Summary)
    except (MalformedError, msgspec.ValidationError, UnicodeDecodeError) as error:
        raise InputError(path, f"it is not a tree map ({error})", "give the file that replay or fly wrote") from error


def _tree(feature: _Feature) -> Tree:
    lon, lat = feature.geometry.coordinates[:2]
    tree = msgspec.convert(feature.properties | {"lat": lat, "lon": lon}, Tree)
    check_record(tree)
    return tree
