"""One cube's picture: true colour beside its scores, and its classes where they say more."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge.arrays import Floats, Image, Ints
from edge.pipeline.calibration import Calibration
from edge.records.frame import Cube

BLUE_GREEN_RED_NM = (470.0, 550.0, 640.0)
PANEL_PX = 560
MARGIN_PX = 16
LINE_PX = 26

CLASS_COLOURS = np.array(
    [(115, 158, 0), (0, 94, 213), (178, 114, 0), (66, 228, 240), (167, 121, 204), (233, 180, 86), (0, 159, 230)],
    np.uint8,
)
"""Okabe and Ito's set, which colour-blind readers can tell apart, as BGR. Green comes first, for the healthy class."""

_RAMP = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_PLASMA).reshape(256, 3)


def true_colour(calibration: Calibration, cube: Cube) -> Image:
    """(lines, samples, 3) BGR from the bands nearest each colour. Masked pixels are white, as most are saturated."""
    distances_nm = np.abs(cube.wavelengths_nm - np.array(BLUE_GREEN_RED_NM)[:, None])
    planes = calibration.mean_planes(cube, list(np.argsort(distances_nm, axis=1)[:, :3]))
    known = planes[np.isfinite(planes)]
    # A white panel in view would leave the leaves black, so the stretch stops at a few times the typical pixel.
    top = max(min(float(np.percentile(known, 99)), 4 * float(np.median(known))), 1e-3) if known.size else 1.0
    levels = np.sqrt(np.clip(np.nan_to_num(planes / top, nan=1.0), 0, 1))
    return np.ascontiguousarray(np.moveaxis(255 * levels, 0, -1), np.uint8)


def colour_panel(colour: Image) -> Image:
    return _panel(colour, "True colour", [])


def score_panel(colour: Image, scores: Floats, threshold: float) -> Image:
    """`scores` is (lines, samples), NaN where not scored."""
    levels = np.rint(255 * np.clip(np.nan_to_num(scores), 0, 1)).astype(np.uint8)
    ramp = _line("")
    ramp[8:] = _RAMP[np.linspace(0, 255, PANEL_PX).astype(int)]
    at = round(threshold * (PANEL_PX - 1))
    cv2.line(ramp, (at, 2), (at, LINE_PX), (0, 0, 0), 2)
    key = [ramp, _line(f"0 to 1, threshold {threshold:.2f}. Grey: not canopy, or masked.")]
    return _panel(np.where(np.isfinite(scores)[..., None], _RAMP[levels], _dimmed(colour)), "Alert probability", key)


def class_panel(colour: Image, likeliest: Ints, names: Sequence[str], healthy: str | None) -> Image:
    """`likeliest` is (lines, samples) indices into `names`, −1 where not scored."""
    order = sorted(range(len(names)), key=lambda index: names[index] != healthy)
    further = _RAMP[np.linspace(0, 255, max(0, len(names) - len(CLASS_COLOURS))).astype(int)]
    palette = np.concatenate([CLASS_COLOURS, further])[np.argsort(order)]
    key = []
    for index in order:
        key.append(_line(names[index], indent_px=LINE_PX))
        key[-1][6:-2, : LINE_PX - 8] = palette[index]
    return _panel(np.where(likeliest[..., None] >= 0, palette[likeliest], _dimmed(colour)), "Likeliest class", key)


def side_by_side(panels: Sequence[Image]) -> Image:
    height = max(map(len, panels)) + MARGIN_PX
    padded = [np.pad(each, ((0, height - len(each)), (MARGIN_PX,) * 2, (0, 0)), constant_values=255) for each in panels]
    return np.hstack(padded)


def _panel(image: Image, title: str, key: list[Image]) -> Image:
    zoom = PANEL_PX / max(image.shape[:2])
    height, width = (max(1, round(side * zoom)) for side in image.shape[:2])
    sized = cv2.resize(image, (width, height), interpolation=cv2.INTER_NEAREST_EXACT if zoom > 1 else cv2.INTER_AREA)
    return np.vstack([_line(title), np.pad(sized, ((4, 0), (0, PANEL_PX - width), (0, 0)), constant_values=255), *key])


def _line(text: str, indent_px: int = 0) -> Image:
    strip = np.full((LINE_PX, PANEL_PX, 3), 255, np.uint8)
    cv2.putText(strip, text, (indent_px, LINE_PX - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (30, 30, 30), 1, cv2.LINE_AA)
    return strip


def _dimmed(colour: Image) -> Image:
    return np.asarray(70 + colour.mean(axis=2, keepdims=True) / 2, np.uint8)
