"""What a page needs to come up to date, given how far it has got."""

import zlib
from itertools import islice

from msgspec import Struct

from ground.exports.catalogue import EXPORTS
from ground.survey.block import Block
from ground.survey.edits import causes
from ground.survey.flight import Flight
from ground.survey.mosaic import flights_with_mosaics
from ground.survey.orchard import Orchard
from ground.survey.records import BlockTree


class Cursor(Struct, frozen=True):
    """Each count holds within its edition. Under another, the page gets everything anew."""

    block: int | None = None
    """None follows the latest flight."""
    revision: int | None = None
    tree_edition: str = ""
    tree_count: int = 0
    frame_edition: str = ""
    frame_count: int = 0


def state_view(orchard: Orchard, cursor: Cursor) -> dict[str, object]:
    blocks = orchard.blocks
    block = blocks.get(cursor.block or 0) or orchard.latest_block()
    view: dict[str, object] = {
        "blocks": [{"id": id_, "name": one.name, "asking": _is_asking(one)} for id_, one in blocks.items()],
        "causes": causes(orchard),
        "exports": [{"kind": kind, "title": export.title, "use": export.use} for kind, export in EXPORTS.items()],
    }
    if block:
        view |= {"block": _block(orchard, block), "trees": _trees(block, cursor), "frames": _frames(block, cursor)}
    return view


def _is_asking(block: Block) -> bool:
    return any(flight.record.question and flight.record.over for flight in block.flights.values())


def _block(orchard: Orchard, block: Block) -> dict[str, object]:
    return {
        "id": block.record.id,
        "name": block.name,
        "corner": block.corner,
        "numbering": block.numbering,
        "fixed": bool(block.record.fixed_numbers),
        "row_names": block.record.row_names,
        "warnings": block.warnings(),
        "flights": [_flight(orchard, block, flight) for flight in block.by_time()],
        "mosaic": [(one.key, one.record.placing) for one in flights_with_mosaics(orchard.store, block)],
    }


def _flight(orchard: Orchard, block: Block, flight: Flight) -> dict[str, object]:
    record = flight.record
    return {
        "key": record.key,
        "number": record.number,
        "name": record.name,
        "time_s": record.time_s,
        "over": record.over,
        "summary": record.summary,
        "moved": _offset(flight),
        "laid": record.placing is not None,
        "movable": record.over and orchard.is_movable(flight) and len(orchard.flights) > 1,
        "unplaced": record.question is not None,
    }


def _offset(flight: Flight) -> tuple[float, float]:
    """Degrees north and east that laying moved the aircraft's last place. The whole track is drawn so."""
    last = next(reversed(flight.footprints.values()), None)
    if last is None:
        return 0.0, 0.0
    lat, lon = flight.on_block(last.lat, last.lon)
    return lat - last.lat, lon - last.lon


def _trees(block: Block, cursor: Cursor) -> dict[str, object]:
    anew = cursor.tree_edition != block.edition
    ids = block.trees.keys() if anew else set(block.changes[cursor.tree_count :])
    return {
        "edition": block.edition,
        "count": len(block.changes),
        "changed": [_row(block, block.trees[id_]) for id_ in ids if id_ in block.trees],
        "gone": [id_ for id_ in ids if id_ not in block.trees],
    }


def _row(block: Block, tree: BlockTree) -> tuple[object, ...]:
    """In the order of `toTree` in the page's state.js: names would treble the size of a large block."""
    verdict = tree.verdict
    return (
        tree.id, round(tree.lat, 7), round(tree.lon, 7), tree.status, tree.row, tree.tree, round(tree.crown_m2, 1),
        block.flights[tree.flight].record.number, tree.sighting, int(tree.newly_suspect), int(tree.spot_check),
        round(tree.affected_fraction or 0, 2),
        *((verdict.finding, verdict.cause, int(tree.inspected)) if verdict else ()),
    )  # fmt: skip


def _frames(block: Block, cursor: Cursor) -> dict[str, object]:
    """The latest visit's footprints, as one list that grows at its end."""
    flights = block.latest_visit()
    earlier = [(flight.key, len(flight.footprints)) for flight in flights[:-1]]
    edition = str(zlib.crc32(repr((block.edition, earlier, flights[-1].key)).encode()))
    frames = ((flight.record.number, frame) for flight in flights for frame in flight.footprints.values())
    start = max(cursor.frame_count, 0) if edition == cursor.frame_edition else 0
    count = sum(len(flight.footprints) for flight in flights)
    return {"edition": edition, "count": count, "added": list(islice(frames, min(start, count), None))}
