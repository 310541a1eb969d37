"""The block picture: the mosaic with every tree marked, suspects by number, and the ground that was missed."""

from collections import Counter

import cv2
import numpy as np

from edge.arrays import Array, Image, Mask
from edge.pipeline.pictures.mosaic import Canvas
from edge.pipeline.placing.coverage import Coverage
from edge.records.survey import Summary, Tree

LEAST_WIDTH_PX = 760
LEGEND_PX = 58
BAND_PX = 256
"""The mosaic is copied this many rows at a time, so that a large one is never held twice."""
PAPER, INK, WHITE = (235, 235, 235), (20, 20, 20), (255, 255, 255)
SUSPECT, UNSURE, MISSED = (200, 0, 230), (0, 215, 255), (230, 130, 20)
"""Each status also has a shape of its own, for eyes that do not tell these apart."""


def block_picture(
    canvas: Canvas, trees: list[Tree], places: Array, summary: Summary, coverage: Coverage, missed: Mask
) -> Image:
    """BGR. `places` are the trees', and `missed` is on the coverage's cells."""
    zoom = max(1.0, LEAST_WIDTH_PX / max(canvas.image.shape[1], canvas.image.shape[0] // 2))
    ground = cv2.resize(canvas.image, None, fx=zoom, fy=zoom) if zoom > 1 else canvas.image
    rows, columns = ground.shape[:2]
    page = np.full((rows + LEGEND_PX, max(columns, LEAST_WIDTH_PX), 3), PAPER[0], np.uint8)
    picture = page[:rows, :columns]
    for band in (slice(top, top + BAND_PX) for top in range(0, rows, BAND_PX)):
        cv2.copyTo(cv2.cvtColor(ground[band], cv2.COLOR_BGRA2BGR), ground[band, :, 3] // 255, picture[band])
    for outline in cv2.findContours(missed.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        corners = coverage.northwest + coverage.cell_m * (1j * outline[:, 0, 0] - outline[:, 0, 1])
        cv2.fillPoly(picture, [np.rint(zoom * canvas.pixels(corners)).astype(np.int32)], MISSED)
    radius = max(4, round(0.45 * (summary.tree_spacing_m or 2.0) * zoom / canvas.pixel_m))
    centres = np.rint(zoom * (canvas.pixels(places) + 0.5)).astype(int).tolist()
    for tree, (x, y) in zip(trees, centres, strict=True):
        _mark(picture, tree.status, (x, y), radius)
    for tree, (x, y) in zip(trees, centres, strict=True):
        if tree.row and (tree.status == "suspect" or tree.row == tree.tree == 1):
            _label(picture, f"{tree.row}-{tree.tree}", (x + radius + 2, y + 5))
    _legend(page[rows:], trees, summary, round(10 * zoom / canvas.pixel_m))
    return page


def _mark(picture: Array, status: str, centre: tuple[int, int], radius: int) -> None:
    if status == "suspect":
        cv2.circle(picture, centre, radius, WHITE, 4, cv2.LINE_AA)
        cv2.circle(picture, centre, radius, SUSPECT, 2, cv2.LINE_AA)
    elif status == "healthy":
        cv2.circle(picture, centre, 3, INK, cv2.FILLED)
        cv2.circle(picture, centre, 2, WHITE, cv2.FILLED)
    else:
        shape, colour = (cv2.MARKER_DIAMOND, UNSURE) if status == "unsure" else (cv2.MARKER_TILTED_CROSS, INK)
        cv2.drawMarker(picture, centre, colour, shape, radius + 4, 2)


def _label(picture: Array, text: str, at: tuple[int, int]) -> int:
    """Gives where the text ends."""
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.45, 1)
    cv2.rectangle(picture, (at[0] - 1, at[1] - height), (at[0] + width + 1, at[1] + 3), PAPER, cv2.FILLED)
    cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.45, INK, 1, cv2.LINE_AA)
    return at[0] + width


def _legend(strip: Array, trees: list[Tree], summary: Summary, ten_metres_px: int) -> None:
    counts, x = Counter(tree.status for tree in trees), 0
    for status in ("suspect", "unsure", "healthy", "missing"):
        _mark(strip, status, (x + 20, 17), 7)
        x = _label(strip, f"{counts[status]} {status}", (x + 34, 22))
    cv2.rectangle(strip, (x + 14, 10), (x + 28, 24), MISSED, cv2.FILLED)
    _label(strip, f"{summary.missed_m2 or 0:.0f} sq m not seen", (x + 34, 22))
    numbering = "final" if trees and all(tree.numbering == "final" for tree in trees) else "provisional"
    x = _label(
        strip, f"North is up. Row-tree numbers are {numbering}, from the {summary.corner} corner.  10 m:", (12, 48)
    )
    cv2.line(strip, (x + 8, 44), (x + 8 + ten_metres_px, 44), INK, 3)
