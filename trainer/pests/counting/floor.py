"""Finding the trap within the photo: a convex patch of one colour and, if it is a dish, inside its rim."""

from itertools import pairwise

import cv2
import numpy as np

from edge.arrays import Array, Floats
from trainer.pests.counting.light import disc, shrink, trap_colour
from trainer.pests.counting.marks import DARK, FAINT, opened

COARSE = 4
HUE_TOLERANCE = 0.07
"""Of a channel's share of the three, which shade hardly changes."""
DEEPEST_SHADE = 0.4
"""Of the trap's usual brightness. What is darker lies on the trap or beside it."""
NECK = 0.015
"""What hangs on to the trap by less than twice this share of the frame is not part of it."""
MARGIN_PX = 3

RIM_IN_VIEW = 0.3
RIM_SUPPORT = 0.65
"""So much of an ellipse must lie in the frame, and so much of that run along edges, for it to be a rim."""
RIM_ZONE = np.linspace(0.82, 1.0, 46)
"""Radii, as shares of the outermost ring's, at which the rim may begin."""
_TURN = np.linspace(0, 2 * np.pi, 180, endpoint=False)


def find_floor(rgb: Array, dark: Array) -> Array:
    """(rows, columns) uint8: 255 where insects can lie. `dark` is the photo's darkness."""
    small = shrink(rgb, COARSE)
    within: Array = np.ones(small.shape[:2], np.uint8)
    if (ring := _outermost_ring(small)) is not None:
        small_dark = shrink(dark, COARSE)
        within = cv2.fillConvexPoly(0 * within, _inside_rim(ring, small_dark).round().astype(np.int32), 1)
        within[small_dark > DARK] = 0  # No rim is quite an ellipse.
    outline = _patch_of_one_colour(small, within) * COARSE + COARSE // 2
    floor = cv2.fillConvexPoly(np.zeros_like(dark), outline.astype(np.int32), 255)
    return cv2.erode(floor, np.ones((2 * MARGIN_PX + 1,) * 2, np.uint8))


def _patch_of_one_colour(small: Array, within: Array) -> Array:
    """The convex hull of the largest patch that has the trap's colour."""
    colours = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)).astype(np.float32) + 1  # No grid.
    brightness = colours @ np.ones(3, np.float32)
    rows, columns = brightness.shape
    usual = trap_colour(colours)
    off_hue = np.abs(colours / brightness[..., None] - usual / usual.sum()) @ np.full(3, 0.5, np.float32)
    alike = (off_hue < HUE_TOLERANCE) & (brightness > DEEPEST_SHADE * usual.sum())
    patch = (alike & within).astype(np.uint8)
    if not _is_mostly_one(patch):  # A heavy grid has cut it into cells.
        patch = cv2.morphologyEx(patch, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    for neck_px in (2, NECK * min(rows, columns)):  # The second time, the insects on it have been filled in.
        outlines, _ = cv2.findContours(opened(patch, neck_px), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not outlines:
            return np.array([[0, 0], [columns, 0], [columns, rows], [0, rows]])
        largest = max(outlines, key=cv2.contourArea)
        patch = cv2.fillPoly(np.zeros_like(patch), [largest], 1)
    return cv2.convexHull(largest)


def _is_mostly_one(patch: Array) -> bool:
    areas = cv2.connectedComponentsWithStats(opened(patch, 2))[2][1:, cv2.CC_STAT_AREA]
    return bool(areas.max(initial=0) >= areas.sum() / 2)


def _outermost_ring(small: Array) -> Floats | None:
    """(points, 2) around the largest near-circle that the photo's long edges follow."""
    grey = cv2.GaussianBlur(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), (3, 3), 0)
    level, side = float(np.median(grey)), min(grey.shape)
    chains, _ = cv2.findContours(cv2.Canny(grey, 0.15 * level, 0.3 * level), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    long = sorted((chain for chain in chains if max(cv2.boundingRect(chain)[2:]) > side / 6), key=len)[-12:]
    if not long:
        return None
    points: Array = np.concatenate(long)[:, 0]
    edges = np.zeros_like(grey)
    edges[points[:, 1], points[:, 0]] = 1
    near_edges, points = cv2.dilate(edges, disc(1.5)), points[::3]
    rings, by_chance = [], near_edges.mean()
    for ellipse in (fit(chain) for chain in long for fit in (cv2.fitEllipse, _fit_circle)):
        for tolerance in (0.08, 0.04, 0.02):  # One arc gives a rough ellipse, which gathers the others.
            if _is_dish_sized(ellipse, side) and len(close := points[_off(ellipse, points) < tolerance]) > side / 3:
                ellipse = cv2.fitEllipse(close)
        if _is_dish_sized(ellipse, side):
            # A fit settles between a rim's two edges, so it is grown and shrunk onto one.
            sizes = ellipse[0] + np.linspace(0.96, 1.04, 7)[:, None, None] * (_around(ellipse) - ellipse[0])
            on_edges, ring = max(
                ((_sample(near_edges, each + 0.5), each) for each in sizes), key=lambda on: on[0].sum()
            )
            if len(on_edges) > RIM_IN_VIEW * len(_TURN) and on_edges.mean() >= max(RIM_SUPPORT, 2 * by_chance):
                rings.append((int(on_edges.sum()), ring))
    best = max((support for support, _ in rings), default=0)
    sound = [ring for support, ring in rings if support >= 0.8 * best]
    return max(sound, key=lambda ring: ring.var(axis=0).prod(), default=None)


def _fit_circle(chain: Array) -> cv2.typing.RotatedRect:
    """A short arc settles a circle, where it leaves an ellipse free."""
    points = chain[:, 0].astype(float)
    x, y, rest = np.linalg.lstsq(np.column_stack([2 * points, np.ones(len(points))]), (points**2).sum(axis=1))[0]
    width = 2 * float(np.sqrt(abs(rest + x**2 + y**2)))
    return (x, y), (width, width), 0


def _inside_rim(ring: Floats, dark: Array) -> Floats:
    """The ring, drawn in to the innermost radius that is dark for much of the way round."""
    centre = ring.mean(axis=0)
    rings = centre + RIM_ZONE[:, None, None] * (ring - centre)
    for inside, on_rim in pairwise(rings):
        if len(seen := _sample(dark, on_rim)) and (seen > FAINT).mean() > 0.4:
            return np.asarray(inside)
    return ring


def _is_dish_sized(ellipse: cv2.typing.RotatedRect, side: int) -> bool:
    narrow, wide = sorted(ellipse[1])
    return narrow > 0.5 * side and wide < 1.5 * narrow and wide < 2 * side


def _axes(ellipse: cv2.typing.RotatedRect) -> Floats:
    """(2, 2): the matrix that takes the unit circle, as rows, to the ellipse."""
    cos, sin = np.cos(np.radians(ellipse[2])), np.sin(np.radians(ellipse[2]))
    return np.asarray(np.array(ellipse[1])[:, None] / 2 * [[cos, sin], [-sin, cos]])


def _around(ellipse: cv2.typing.RotatedRect) -> Floats:
    return np.asarray(np.column_stack([np.cos(_TURN), np.sin(_TURN)]) @ _axes(ellipse) + ellipse[0])


def _off(ellipse: cv2.typing.RotatedRect, points: Array) -> Floats:
    """How far each point is from the ellipse, as a share of its radius."""
    return np.asarray(np.abs(np.hypot(*((points - ellipse[0]) @ np.linalg.inv(_axes(ellipse))).T) - 1))


def _sample(picture: Array, points: Array) -> Array:
    """The picture at those of the points that lie in it."""
    columns, rows = points[((points >= 0) & (points < picture.shape[::-1])).all(axis=1)].astype(int).T
    return np.asarray(picture[rows, columns])
