"""Every export, for the page and the command line alike."""

import io
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from edge.errors import InputError
from edge.formats.mission import plan_bytes
from edge.planning.limits import Limits
from edge.planning.revisit import revisit_plans
from ground.exports import maps, training
from ground.exports.geotiff import geotiff
from ground.exports.sheet import sheet
from ground.survey.block import Block
from ground.survey.store import Store
from ground.survey.walk import to_visit


@dataclass(frozen=True)
class Order:
    store: Store
    blocks: Sequence[Block]
    """One, unless the export takes all blocks."""
    limits: Limits = field(default_factory=Limits)

    @property
    def block(self) -> Block:
        return self.blocks[0]


@dataclass(frozen=True)
class Export:
    title: str
    use: str
    suffix: str
    make: Callable[[Order], list[bytes]]
    """One file; a plan has one for each battery."""
    all_blocks: bool = False


def _waypoints(order: Order) -> list[bytes]:
    if not to_visit(order.block):
        raise InputError(order.block.name, "no tree is left to inspect", "the KML export has every tree")
    return [maps.gpx(order.block)]


def _plans(order: Order) -> list[bytes]:
    """To the suspects that nobody has found healthy."""
    trees = (tree for tree in order.block.trees.values() if tree.status == "suspect")
    open_cases = [t for t in trees if not (t.inspected and t.verdict and t.verdict.finding == "healthy")]
    if not open_cases:
        raise InputError(order.block.name, "it has no suspects", "there is nothing to revisit")
    sorties = revisit_plans([(tree.lat, tree.lon) for tree in open_cases], order.limits, source=order.block.name)
    return [plan_bytes(sortie) for sortie in sorties]


EXPORTS = {
    "sheet": Export("Walk sheet", "To print: trees in walking order", ".html", lambda o: [sheet(o.block)]),
    "gpx": Export("GPX", "Trees to visit, for a hand-held receiver", ".gpx", _waypoints),
    "csv": Export("CSV", "Every tree, for a spreadsheet", ".csv", lambda o: [maps.csv(o.block)]),
    "geojson": Export("GeoJSON", "Every tree, for a GIS", ".geojson", lambda o: [maps.geojson(o.block)]),
    "kml": Export("KML", "Every tree, for Google Earth", ".kml", lambda o: [maps.kml(o.block)]),
    "geotiff": Export("GeoTIFF", "The mosaic, for a GIS", ".tif", lambda o: [geotiff(o.store, o.block)]),
    "plan": Export("Revisit plan", "Over each suspect, for QGroundControl", ".plan", _plans),
    "spectra": Export(
        "Spectra",
        "All blocks' verdicts, to train a model",
        ".csv",
        lambda o: [training.spectra(o.store, o.blocks)],
        True,
    ),
    "patches": Export(
        "Patches", "The same, to train a patch model", ".npz", lambda o: [training.patches(o.store, o.blocks)], True
    ),
}


def named(files: list[bytes], stem: str, suffix: str) -> dict[str, bytes]:
    if len(files) == 1:
        return {stem + suffix: files[0]}
    return {f"{stem}-{number}{suffix}": content for number, content in enumerate(files, 1)}


def as_one_file(files: list[bytes], stem: str, suffix: str) -> tuple[str, bytes]:
    """A name and its content, zipped if there are several."""
    if len(files) == 1:
        return stem + suffix, files[0]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in named(files, "sortie", suffix).items():
            zipped.writestr(name, content)
    return f"{stem}.zip", archive.getvalue()
