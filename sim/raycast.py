"""The renderer's kernels: which crown each ray meets, whether the sun reaches that spot, and what grows there.

A ray through column `u` and row `v` runs from `eye` along `rays[0] + u * rays[1] + v * rays[2]`. A box is the
(top, bottom, left, right) of the pixels that a lobe, or its shadow, can touch.
"""

import math

import numpy as np

from edge.arrays import Floats, Ints
from edge.compiled import compiled
from sim.orchard import SQUASH, TEXTURE_SIZE
from sim.spectra import DAMP_SOIL, DRY_SOIL, FIRST_LEAF, GRASS, LEAF_LEVELS, STRAW, WAX

GROUND = -1
GRAIN, PATCHES, CLOUDS = range(3)
GRAIN_M, PATCH_M, CLOUD_M = 0.035, 0.22, 1.0
"""The size of a texel of each texture."""
FARTHEST = 1000.0
"""Where a ray that misses the ground ends."""


@compiled
def _noise(textures: Floats, which: int, x: float, y: float) -> float:
    left, top = math.floor(x), math.floor(y)
    across, down = x - left, y - top
    wrap = TEXTURE_SIZE - 1
    x0, x1, y0, y1 = left & wrap, (left + 1) & wrap, top & wrap, (top + 1) & wrap
    upper = textures[which, y0, x0] * (1 - across) + textures[which, y0, x1] * across
    lower = textures[which, y1, x0] * (1 - across) + textures[which, y1, x1] * across
    return float(upper * (1 - down) + lower * down)


@compiled
def _ramp(value: float) -> float:
    return min(1.0, max(0.0, value))


@compiled
def _ray(rays: Floats, u: int, v: int) -> tuple[float, float, float]:
    return (
        rays[0, 0] + u * rays[1, 0] + v * rays[2, 0],
        rays[0, 1] + u * rays[1, 1] + v * rays[2, 1],
        rays[0, 2] + u * rays[1, 2] + v * rays[2, 2],
    )


@compiled
def cast(
    eye: Floats, rays: Floats, size: int, gradient: Floats, lobes: Floats, boxes: Ints, textures: Floats
) -> tuple[Floats, Ints]:
    """How far along each ray the first surface lies, and the lobe that it belongs to, or GROUND. Both (size, size)."""
    depth = np.empty((size, size))
    owner = np.full((size, size), GROUND, np.int32)
    clearance = eye[2] - gradient[0] * eye[0] - gradient[1] * eye[1]
    for v in range(size):
        for u in range(size):
            dx, dy, dz = _ray(rays, u, v)
            depth[v, u] = clearance / max(gradient[0] * dx + gradient[1] * dy - dz, clearance / FARTHEST)
    for lobe in range(len(lobes)):
        x, y, z = lobes[lobe, 0] - eye[0], lobes[lobe, 1] - eye[1], (lobes[lobe, 2] - eye[2]) / SQUASH
        radius2 = lobes[lobe, 3] ** 2
        for v in range(boxes[lobe, 0], boxes[lobe, 1]):
            for u in range(boxes[lobe, 2], boxes[lobe, 3]):
                dx, dy, dz = _ray(rays, u, v)
                dz /= SQUASH
                length2, toward = dx * dx + dy * dy + dz * dz, dx * x + dy * y + dz * z
                inside = radius2 - (x * x + y * y + z * z) + toward * toward / length2
                if inside <= 0:
                    continue
                reach = toward / length2 - math.sqrt(inside / length2)
                if not 0 < reach < depth[v, u]:
                    continue
                # Near the rim a ray can slip between the leaves, which frays the outline.
                east, north = eye[0] + reach * dx, eye[1] + reach * dy
                if inside > 0.1 * radius2 * (1 - _noise(textures, GRAIN, east / GRAIN_M, north / GRAIN_M)):
                    depth[v, u], owner[v, u] = reach, lobe
    return depth, owner


@compiled
def sunlight(eye: Floats, rays: Floats, depth: Floats, owner: Ints, lobes: Floats, boxes: Ints, sun: Floats) -> Floats:
    """(size, size) the share of the sun that the other lobes let through to each surface."""
    lit = np.ones(depth.shape)
    length = math.sqrt(sun[0] ** 2 + sun[1] ** 2 + (sun[2] / SQUASH) ** 2)
    sx, sy, sz = sun[0] / length, sun[1] / length, sun[2] / SQUASH / length
    for lobe in range(len(lobes)):
        ox, oy, oz = lobes[lobe, 0] - eye[0], lobes[lobe, 1] - eye[1], lobes[lobe, 2] - eye[2]
        per_radius2 = 1 / lobes[lobe, 3] ** 2
        for v in range(boxes[lobe, 0], boxes[lobe, 1]):
            for u in range(boxes[lobe, 2], boxes[lobe, 3]):
                dx, dy, dz = _ray(rays, u, v)
                x, y, z = ox - depth[v, u] * dx, oy - depth[v, u] * dy, (oz - depth[v, u] * dz) / SQUASH
                toward = x * sx + y * sy + z * sz
                off_axis2 = (x * x + y * y + z * z - toward * toward) * per_radius2
                if toward > 0 and off_axis2 < 1 and owner[v, u] != lobe:
                    lit[v, u] *= 1 - 0.85 * _ramp(3 * (1 - off_axis2))
    return lit


@compiled
def _ground(textures: Floats, x: float, y: float, weed_threshold: float) -> tuple[float, float, float, float]:
    """The weights of dry soil, damp soil, grass and straw at one spot."""
    grain = _noise(textures, GRAIN, x / GRAIN_M, y / GRAIN_M)
    weeds = _ramp(0.5 + 2.5 * (_noise(textures, PATCHES, x / PATCH_M, y / PATCH_M) + 0.08 * grain - weed_threshold))
    wetness = _noise(textures, PATCHES, 0.71 * y / PATCH_M + 200, 0.71 * x / PATCH_M)
    weeds *= 0.92
    damp, straw = _ramp(0.4 + 0.11 * wetness), _ramp(0.16 - 0.08 * wetness)
    soil, sward = (1 - weeds) * (1 + 0.04 * grain), weeds * (1 + 0.09 * grain)
    return soil * (1 - damp), soil * damp, sward * (1 - straw), sward * straw


@compiled
def _leaf_level(looks: Floats, tree: int, east: float, north: float, mottle: float) -> float:
    """Chlorophyll at a spot on a crown, given from its trunk: a sick sector fades into the rest, leaf by leaf."""
    level = looks[tree, 0]
    if looks[tree, 3] > 0:
        turn = abs((math.atan2(east, north) - looks[tree, 2] + math.pi) % (2 * math.pi) - math.pi)
        level += (looks[tree, 1] - level) * _ramp(0.5 + 3 * (looks[tree, 3] - turn) - 0.2 * mottle)
    return float(min(LEAF_LEVELS - 1.001, max(0.0, level + 0.3 * mottle)))


@compiled
def paint(
    eye: Floats,
    rays: Floats,
    depth: Floats,
    owner: Ints,
    lit: Floats,
    lobes: Floats,
    looks: Floats,
    textures: Floats,
    weed_threshold: float,
    sun: Floats,
    cloud: Floats,
    channel: Ints,
    gain: Floats,
    image: Floats,
) -> None:
    """Add each ray's light to its pixel of `image`, (rows, columns, channels), whose pixels may gather many rays.

    `lobes` is (trees, lobes, 4), and `cloud` is the clouds' depth and their drift east and north. Material `m` under
    sun (0) or sky (1) goes to `channel[light, m]`, times `gain[light, m]`.
    """
    size, per_tree = len(depth), lobes.shape[1]
    pixel_of = np.arange(size) * len(image) // size
    for v in range(size):
        for u in range(size):
            dx, dy, dz = _ray(rays, u, v)
            x, y, z = eye[0] + depth[v, u] * dx, eye[1] + depth[v, u] * dy, eye[2] + depth[v, u] * dz
            direct, diffuse = lit[v, u], 1.0
            if cloud[0] > 0:
                thickness = _noise(textures, CLOUDS, (x - cloud[1]) / CLOUD_M, (y - cloud[2]) / CLOUD_M)
                direct *= 1 - cloud[0] * _ramp(0.3 + 0.6 * thickness)
            if owner[v, u] == GROUND:
                materials = (DRY_SOIL, DAMP_SOIL, GRASS, STRAW)
                weights = _ground(textures, x, y, weed_threshold)
            else:
                tree, lobe = divmod(owner[v, u], per_tree)
                nx, ny, nz = x - lobes[tree, lobe, 0], y - lobes[tree, lobe, 1], (z - lobes[tree, lobe, 2]) / SQUASH
                # Leaves face every way, so a crown's far side dims less than a solid ball's would.
                direct *= 0.5 + 0.55 * (nx * sun[0] + ny * sun[1] + nz * sun[2]) / lobes[tree, lobe, 3]
                direct, diffuse = max(direct, 0.0), 0.8 + 0.2 * nz / lobes[tree, lobe, 3]
                leaves = looks[tree, 4] * max(0.2, 1 + 0.2 * _noise(textures, GRAIN, x / GRAIN_M, y / GRAIN_M))
                mottle = _noise(textures, GRAIN, 0.5 * y / GRAIN_M, 0.5 * x / GRAIN_M)
                level = _leaf_level(looks, tree, x - lobes[tree, 0, 0], y - lobes[tree, 0, 1], mottle)
                lower, above = FIRST_LEAF + int(level), level - int(level)
                materials = (lower, lower + 1, WAX, STRAW)
                weights = (leaves * (1 - above), leaves * above, looks[tree, 5], 0.01)
            row, column = pixel_of[v], pixel_of[u]
            for k in range(4):
                material = materials[k]
                image[row, column, channel[0, material]] += weights[k] * direct * gain[0, material]
                image[row, column, channel[1, material]] += weights[k] * diffuse * gain[1, material]
