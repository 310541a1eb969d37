"""The walk sheet: one self-contained page to print, with a sketch of the block and the trees in walking order."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ground.survey.block import Block
from ground.survey.records import grid_at
from ground.survey.walk import to_visit

WIDTH, HEIGHT, MARGIN = 700, 340, 34  # Of the sketch, in CSS pixels: a third of a page.
LABEL_ROOM = 12  # Row labels any closer would overlap.
DOTS_FROM_PX_PER_M = 3

Point = tuple[float, float]


@dataclass(frozen=True)
class Sketch:
    places: dict[int, Point]
    """By tree id."""
    rows: list[list[Point]]
    labels: list[tuple[str, Point]]
    """Each just off its row's tree 1 end."""
    gaps: list[Point]
    dotted: bool
    """There is room to draw each tree, so that they can be counted."""
    origin: Point | None
    """The lowest-numbered tree."""
    height: float


def sheet(block: Block) -> bytes:
    loader = FileSystemLoader(Path(__file__).parent)
    template = Environment(loader=loader, autoescape=True, undefined=StrictUndefined).get_template("sheet.html")
    flown = datetime.fromtimestamp(block.by_time()[-1].record.time_s, UTC).astimezone()
    return template.render(block=block, stops=to_visit(block), sketch=_sketch(block), flown=flown, width=WIDTH).encode()


def _sketch(block: Block) -> Sketch | None:
    """North is up."""
    trees = list(block.trees.values())
    if not trees:
        return None
    lat, lon = np.array([(tree.lat, tree.lon) for tree in trees]).T
    metres = np.column_stack(grid_at(lat[0], lon[0]).to_metres(lat, lon)) * (1, -1)
    metres -= metres.min(axis=0)
    scale = float(np.min((np.array([WIDTH, HEIGHT]) - 2 * MARGIN) / np.maximum(metres.max(axis=0), 10)))
    pixels = metres * scale
    pixels += (WIDTH - pixels[:, 0].max()) / 2, MARGIN
    places = {tree.id: (x, y) for tree, (x, y) in zip(trees, pixels.round(1).tolist(), strict=True)}
    numbered = sorted((tree.number, tree.id) for tree in trees if tree.number)
    rows = {row: [places[id_] for _, id_ in run] for row, run in groupby(numbered, key=lambda entry: entry[0][0])}
    labels: list[tuple[str, Point]] = []
    for row, points in rows.items():
        backward = np.subtract(points[0], points[-1])
        x, y = (points[0] + 17 * backward / max(float(np.hypot(*backward)), 1)).round(1).tolist()
        if not labels or np.hypot(*np.subtract((x, y), labels[-1][1])) >= LABEL_ROOM:
            labels.append((block.row_name(row), (x, y)))
    gaps = [places[tree.id] for tree in trees if tree.status == "missing"]
    origin = places[numbered[0][1]] if numbered else None
    return Sketch(
        places,
        list(rows.values()),
        labels,
        gaps,
        scale > DOTS_FROM_PX_PER_M,
        origin,
        float(pixels[:, 1].max()) + MARGIN,
    )
