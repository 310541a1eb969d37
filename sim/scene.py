"""The orchard as a pinhole camera sees it. None of this geometry is shared with the pipeline."""

import itertools
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from edge.arrays import Floats, Ints
from sim import raycast
from sim.orchard import LOBES, SQUASH, Orchard, bearing_axes
from sim.scenario import Scenario

WIND_M_S = np.array([2.2, -1.3])
CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


@dataclass(frozen=True)
class View:
    """Where a camera is, and how it is turned."""

    eye_m: Floats
    """(3,) east, north, up."""
    axes: Floats
    """(3, 3): unit vectors to the image's top, to its right, and along the lens."""
    half_width: float
    """The tangent of half the field of view."""
    centre: tuple[float, float] = (0.5, 0.5)
    """Where the lens's axis meets the image, in widths right and down from its top left corner."""

    def project(self, points_m: Floats) -> Floats:
        """(..., 2) widths right and down from the image's top left corner, for (..., 3) points."""
        top, right, ahead = np.moveaxis((points_m - self.eye_m) @ self.axes.T, -1, 0)
        return np.asarray(
            np.stack([right, -top], -1) / (2 * self.half_width * np.maximum(ahead, 0.01))[..., None] + self.centre
        )

    def rays(self, size: int) -> Floats:
        """(3, 3): the ray through the first pixel's centre, and its change for a column and for a row."""
        top, right, ahead = self.axes
        column, row = 2 * self.half_width / size * np.array([right, -top])
        first = ahead + (0.5 - size * self.centre[0]) * column + (0.5 - size * self.centre[1]) * row
        return np.array([first, column, row])


def turned(axes: Floats, yaw_rad: float = 0.0, pitch_rad: float = 0.0, roll_rad: float = 0.0) -> Floats:
    """(forward, right, down) axes after turning right, then lifting the nose, then dropping the right side."""
    axes = axes.copy()
    for angle, first, second in ((yaw_rad, 0, 1), (pitch_rad, 2, 0), (roll_rad, 1, 2)):
        cos, sin = np.cos(angle), np.sin(angle)
        axes[first], axes[second] = cos * axes[first] + sin * axes[second], cos * axes[second] - sin * axes[first]
    return axes


FACING_NORTH = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])


class Scene:
    """Nothing is baked: a view costs the same in any size of block, and memory grows only with the trees."""

    def __init__(self, scenario: Scenario, orchard: Orchard) -> None:
        self._scenario, self._orchard = scenario, orchard
        self._index = KDTree(orchard.place_m)
        elevation = np.radians(scenario.sun_elevation_deg)
        self._sun = np.r_[np.cos(elevation) * bearing_axes(scenario.sun_azimuth_deg)[0], np.sin(elevation)]
        self._cloud_start_m = np.random.default_rng([scenario.flight_seed, 1]).uniform(0, 500, 2)
        tallest_m = 2.5 * float(orchard.radius_m.max())
        self._margin_m = tallest_m * (1 + 1 / np.tan(elevation))

    def paint(self, view: View, time_s: float, size: int, channel: Ints, gain: Floats, image: Floats) -> None:
        """Cast size × size rays, and add their light to `image` as `raycast.paint` does."""
        orchard, eye, rays = self._orchard, view.eye_m, view.rays(size)
        trees, depth, owner = self._cast(view, size)
        lobes = orchard.lobes[trees]
        casting = lobes.reshape(-1, 4)[: None if self._scenario.shadows else 0]
        boxes = _boxes(view, size, np.concatenate([_corners(casting), self._on_ground(_corners(casting))], axis=1))
        lit = raycast.sunlight(eye, rays, depth, owner, casting, boxes, self._sun)
        cloud = np.r_[self._scenario.cloud_depth, self._cloud_start_m + WIND_M_S * time_s]
        surfaces = (lobes, orchard.looks[trees], orchard.textures, orchard.weed_threshold)
        raycast.paint(eye, rays, depth, owner, lit, *surfaces, self._sun, cloud, channel, gain, image)

    def trees_at(self, view: View, size: int) -> Ints:
        """(size, size) the tree that each ray meets, or -1."""
        trees, _, owner = self._cast(view, size)
        return np.asarray(np.r_[trees, -1][owner // (1 + LOBES)])

    def near(self, view: View) -> Ints:
        """The trees that can show in a view, or throw a shadow into it."""
        rays = view.rays(1)
        corners = rays[0] + CORNERS[::2, :2] @ rays[1:] / 2
        upward = np.r_[-self._orchard.gradient, 1]
        spots = (view.eye_m + corners * (view.eye_m @ upward / np.maximum(-corners @ upward, 0.2))[:, None])[:, :2]
        middle = spots.mean(0)
        reach = np.linalg.norm(spots - middle, axis=1).max() + self._margin_m
        return np.array(self._index.query_ball_point(middle, reach, return_sorted=True), np.intp)

    def _cast(self, view: View, size: int) -> tuple[Ints, Floats, Ints]:
        orchard, trees = self._orchard, self.near(view)
        lobes = orchard.lobes[trees].reshape(-1, 4)
        boxes = _boxes(view, size, _corners(lobes))
        return trees, *raycast.cast(view.eye_m, view.rays(size), size, orchard.gradient, lobes, boxes, orchard.textures)

    def _on_ground(self, points_m: Floats) -> Floats:
        """Where the shadows of (..., 3) points fall."""
        upward = np.r_[-self._orchard.gradient, 1]
        return np.asarray(points_m - (points_m @ upward / max(self._sun @ upward, 0.1))[..., None] * self._sun)


def _corners(lobes: Floats) -> Floats:
    """(lobes, 8, 3) the corners of the box around each lobe."""
    return np.asarray(lobes[:, None, :3] + lobes[:, None, 3:] * (CORNERS * [1, 1, SQUASH]))


def _boxes(view: View, size: int, points_m: Floats) -> Ints:
    """(n, 4) top, bottom, left and right of the pixels around each of n sets of points."""
    pixels = view.project(points_m.transpose(1, 0, 2)) * size
    (left, top), (right, bottom) = pixels.min(0).T, pixels.max(0).T + 1
    return np.asarray(np.column_stack([top, bottom, left, right]).clip(0, size), np.int64)
