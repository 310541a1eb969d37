"""Finding crowns in one frame, with the line between crown and weed, and a crown's size, learned from the flight.

A crown is a dome: brightest within, darker at its rim even where it touches the next. Domes give one seed a tree.
Each seed then moves to the centre of the circle that fits the crown's free outline, which the sun does not shift.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Array, Floats
from edge.compiled import compiled
from edge.pipeline.sampling import bilinear
from edge.pipeline.small_systems import solve_small
from edge.pipeline.view import View

LEAST_CROWN_LEAFINESS = 0.55
"""Nothing below this is a canopy, however bare the rest of the frame: it is an NDVI of about 0.45."""

LEAFINESS_BINS = np.linspace(0.0, 3.2, 65)

MEMORY = 0.92
"""What is learned fades by this with each frame of new ground, so the field next door is soon forgotten."""

RADIUS_LIMITS_M = (0.35, 3.5)

LEAST_ROOM = 0.6
"""Of a crown's radius, however close the trees seem to stand."""

OUTLINE_RAYS = 20

HIDDEN_THICKNESS, HIDDEN_RADII = 0.6, (1.5, 3.2)
"""Canopy this thick beside the tops on either side, and this far from them, is another tree."""


@dataclass(frozen=True, slots=True)
class Crowns:
    """One frame's crowns; each array is (n,)."""

    spots: Array
    radius_px: Floats
    doubt_px: Floats
    """One standard deviation of the centre."""
    leafiness: Floats
    roundness: Floats
    """The share of the outline that lies on the circle or against a neighbour."""
    infrared: Floats
    """Mean reflectance, in this frame's light."""
    cores: Array
    """(lines, samples) the index of the crown that wholly fills each pixel, else -1."""

    def __len__(self) -> int:
        return len(self.spots)


class CrownFinder:
    def __init__(self, spacing_hint_m: float | None = None) -> None:
        self.threshold = LEAST_CROWN_LEAFINESS
        """The leafiness that parts crowns from weeds and soil."""
        self.radius_m = 1.0
        self.spacing_m = spacing_hint_m or math.inf
        """From tree to tree, once rows have been found."""
        self._histogram = np.zeros(len(LEAFINESS_BINS) - 1)
        self._radius_evidence = 0.0

    @property
    def room_m(self) -> float:
        """The radius that a tree has to itself. In a hedge, crowns grow into each other."""
        return max(min(self.radius_m, self.spacing_m / 2), LEAST_ROOM * self.radius_m)

    def learn(self, view: View, pixel_m: float) -> None:
        self.threshold = _threshold(self._histogram, view.leafiness)
        canopy = (view.leafiness > self.threshold).view(np.uint8)
        inland = np.asarray(cv2.distanceTransform(canopy, cv2.DIST_L2, cv2.DIST_MASK_5), np.float32)
        radii_px = _inscribed_radii(inland, view.leafiness, self.threshold)
        radii_m = radii_px[radii_px * pixel_m >= RADIUS_LIMITS_M[0]] * pixel_m
        self._radius_evidence = MEMORY * self._radius_evidence + len(radii_m)
        if len(radii_m):
            seen_m = min(np.sort(radii_m)[len(radii_m) * 3 // 5], RADIUS_LIMITS_M[1])
            self.radius_m += (seen_m - self.radius_m) * len(radii_m) / self._radius_evidence

    def find(self, view: View, pixel_m: float) -> Crowns:
        radius_px, room_px = max(self.radius_m / pixel_m, 1.3), max(self.room_m / pixel_m, 1.3)
        domes = _domes(view.leafiness, view.infrared, self.threshold)
        fine = np.asarray(cv2.GaussianBlur(domes, (0, 0), 0.36 * room_px), np.float32)
        relief = fine - np.float32(0.7) * cv2.GaussianBlur(domes, (0, 0), 0.75 * room_px)
        seeds = _with_hidden(_seeds(relief, view.leafiness, self.threshold, room_px), fine, room_px)
        circles = _fit_circles(view.leafiness, self.threshold, seeds, radius_px, room_px)
        cores, means = _cores(view.leafiness, view.infrared, self.threshold, circles)
        lines, samples = cores.shape
        spots = (((lines - 1) / 2 - circles[:, 0]) + 1j * (circles[:, 1] - (samples - 1) / 2)) / samples
        return Crowns(spots, circles[:, 2], circles[:, 3], means[0], circles[:, 4], means[1], cores)


@compiled
def _threshold(histogram: Floats, leafiness: Floats) -> float:
    """Add a frame to the histogram, and find the valley below its topmost mode."""
    width, bins = LEAFINESS_BINS[1], len(histogram)
    fresh = np.zeros(bins)
    for value in leafiness.ravel():
        fresh[min(max(int(value / width), 0), bins - 1)] += 1
    for k in range(bins):
        histogram[k] = MEMORY * histogram[k] + fresh[k]
    top = max(_top_bin(histogram), _top_bin(fresh))
    # Mixed pixels at crowns' rims fill any valley a little; a slight pull picks the same place on a flat floor.
    best, lowest = 0.7 * top, np.inf
    for k in range(int(0.55 * top), min(int(0.76 * top) + 1, bins - 1)):
        count = histogram[max(k - 1, 0)] + 2 * histogram[k] + histogram[k + 1] + 1
        cost = count * (1 + 25 * (k / top - 0.7) ** 2)
        if cost < lowest:
            best, lowest = k + 0.5, cost
    return max(best * width, LEAST_CROWN_LEAFINESS)


@compiled
def _top_bin(histogram: Floats) -> int:
    """The bin that one pixel in a hundred exceeds."""
    above, k, total = 0.0, len(histogram), histogram.sum()
    while k > 1 and above < 0.01 * total:
        k -= 1
        above += histogram[k]
    return k


@compiled
def _edge(leafiness: Floats, threshold: float, line: float, sample: float, angle: float, reach: float) -> float:
    """How far along a ray the canopy ends: infinite if not within reach, NaN if the frame ends first."""
    down, right = math.cos(angle), math.sin(angle)
    step = max(0.5, reach / 12)
    distance, inside = 0.0, bilinear(leafiness, line, sample)
    while distance < reach:
        ahead = bilinear(leafiness, line + (distance + step) * down, sample + (distance + step) * right)
        if not ahead >= threshold:
            return distance + step * min(max(inside - threshold, 0.0) / (abs(inside - ahead) + 1e-9), 1.0) + 0 * ahead
        distance, inside = distance + step, ahead
    return math.inf


@compiled
def _is_peak(plane: Floats, line: int, sample: int) -> bool:
    value = plane[line, sample]
    for y in range(line - 1, line + 2):
        for x in range(sample - 1, sample + 2):
            if plane[y, x] > value or (plane[y, x] == value and (y, x) < (line, sample)):
                return False
    return True


@compiled
def _inscribed_radii(distances: Floats, leafiness: Floats, threshold: float) -> Floats:
    """Half the canopy's narrowest width at each of its thickest places: a crown's radius, hedgerow or not."""
    radii = []
    for line in range(1, distances.shape[0] - 1):
        for sample in range(1, distances.shape[1] - 1):
            if 1.2 < distances[line, sample] < 1e3 and _is_peak(distances, line, sample):
                narrowest, reach = math.inf, 2.0 * distances[line, sample] + 1
                for k in range(4):
                    width = _edge(leafiness, threshold, line, sample, k * math.pi / 4, reach)
                    width += _edge(leafiness, threshold, line, sample, (k + 4) * math.pi / 4, reach)
                    if width < narrowest:
                        narrowest = width
                if narrowest < math.inf:
                    radii.append(narrowest / 2 + 0.25)
    return np.array(radii)


@compiled
def _domes(leafiness: Floats, infrared: Floats, threshold: float) -> Floats:
    """Infrared brightness of the canopy alone. Its root keeps a dim crown from being lost beside a bright one."""
    domes = np.zeros(leafiness.shape, np.float32)
    for line in range(leafiness.shape[0]):
        for sample in range(leafiness.shape[1]):
            cover = min((leafiness[line, sample] / threshold - 0.85) / 0.3, 1.0)
            if cover > 0 and infrared[line, sample] > 0:
                domes[line, sample] = cover * math.sqrt(infrared[line, sample])
    return domes


@compiled
def _seeds(relief: Floats, leafiness: Floats, threshold: float, radius_px: float) -> Floats:
    """(n, 2) the tops of the domes; of two within a radius, the higher."""
    peaks = []
    for line in range(1, relief.shape[0] - 1):
        for sample in range(1, relief.shape[1] - 1):
            if leafiness[line, sample] > threshold and relief[line, sample] > 0 and _is_peak(relief, line, sample):
                peaks.append((-relief[line, sample], line, sample))
    peaks.sort()
    seeds, count = np.empty((len(peaks), 2)), 0
    for _, y, x in peaks:
        top = 2 * relief[y, x] + 1e-6
        line = y + 0.5 * (relief[y + 1, x] - relief[y - 1, x]) / (top - relief[y + 1, x] - relief[y - 1, x])
        sample = x + 0.5 * (relief[y, x + 1] - relief[y, x - 1]) / (top - relief[y, x + 1] - relief[y, x - 1])
        crowded = False
        for k in range(count):
            crowded |= (seeds[k, 0] - line) ** 2 + (seeds[k, 1] - sample) ** 2 < (1.1 * radius_px) ** 2
        if not crowded:
            seeds[count, 0], seeds[count, 1] = line, sample
            count += 1
    return seeds[:count]


@compiled
def _with_hidden(seeds: Floats, domes: Floats, radius_px: float) -> Floats:
    """A tree between two brighter ones has no top of its own: it is thick canopy midway between two distant tops."""
    for j in range(len(seeds)):
        for k in range(j):
            half = math.hypot(seeds[j, 0] - seeds[k, 0], seeds[j, 1] - seeds[k, 1]) / 2
            if not HIDDEN_RADII[0] < half / radius_px < HIDDEN_RADII[1]:
                continue
            line, sample = (seeds[j, 0] + seeds[k, 0]) / 2, (seeds[j, 1] + seeds[k, 1]) / 2
            top = min(bilinear(domes, seeds[j, 0], seeds[j, 1]), bilinear(domes, seeds[k, 0], seeds[k, 1]))
            hidden = bilinear(domes, line, sample) > HIDDEN_THICKNESS * top
            for other in seeds:
                hidden = hidden and math.hypot(other[0] - line, other[1] - sample) > 0.85 * half
            if hidden:
                seeds = np.vstack((seeds, np.array(((line, sample),))))
    return seeds


@compiled
def _fit_circles(leafiness: Floats, threshold: float, seeds: Floats, radius_px: float, room_px: float) -> Floats:
    """(n, 5) line, sample, radius, doubt and roundness of the crowns that are mostly within the frame."""
    lines, samples = leafiness.shape
    circles, outline, k = np.empty((len(seeds), 5)), np.empty((OUTLINE_RAYS, 2)), 0
    while k < len(seeds):
        free, unseen = _free_outline(leafiness, threshold, seeds, k, radius_px, outline)
        line, sample, radius, doubt, misfit = _fit_circle(outline[:free], seeds[k], radius_px)
        # A crown cut by the frame's edge was seeded off centre.
        circles[k] = line, sample, radius, doubt * (1 + 8 * unseen / OUTLINE_RAYS), 1 - misfit / OUTLINE_RAYS
        k += 1
        for j in range(k - 1):
            apart = math.hypot(circles[j, 0] - line, circles[j, 1] - sample)
            if apart < max(circles[j, 2], radius) * room_px / radius_px:
                seeds[j] = (seeds[j] + seeds[k - 1]) / 2  # A centre within another circle: one crown had two tops.
                seeds, k = np.vstack((seeds[: k - 1], seeds[k:])), j
                break
    count = 0
    for line, sample, radius, doubt, roundness in circles[:k]:
        margin = min(line, sample, lines - 1 - line, samples - 1 - sample)
        if margin > 0.6 * max(radius, radius_px) and radius > 0.25 * radius_px:
            circles[count] = line, sample, radius, doubt, roundness
            count += 1
    return circles[:count]


@compiled
def _free_outline(
    leafiness: Floats, threshold: float, seeds: Floats, k: int, radius_px: float, outline: Floats
) -> tuple[int, int]:
    """Fill `outline` with the canopy's edge where seed k is the nearest. Gives how many points, and how many unseen."""
    reach = 1.9 * radius_px
    near = [
        j
        for j in range(len(seeds))
        if j != k and math.hypot(seeds[j, 0] - seeds[k, 0], seeds[j, 1] - seeds[k, 1]) < 2 * reach
    ]
    free = unseen = 0
    for ray in range(OUTLINE_RAYS):
        angle = 2 * math.pi * ray / OUTLINE_RAYS
        distance = _edge(leafiness, threshold, seeds[k, 0], seeds[k, 1], angle, reach)
        unseen += math.isnan(distance)
        if distance < math.inf:
            line, sample = seeds[k, 0] + distance * math.cos(angle), seeds[k, 1] + distance * math.sin(angle)
            shared = False
            for j in near:
                shared |= math.hypot(seeds[j, 0] - line, seeds[j, 1] - sample) < distance
            if not shared:
                outline[free] = line, sample
                free += 1
    return free, unseen


@compiled
def _fit_circle(outline: Floats, seed: Floats, typical_px: float) -> tuple[float, float, float, float, float]:
    """(line, sample, radius, doubt, points off the circle), held near the seed where the outline says little."""
    line, sample, radius = seed[0], seed[1], typical_px
    noise = 0.15 + 0.04 * typical_px
    hold = (noise / (0.3 * typical_px)) ** 2
    doubt = misfit = 0.0
    for iteration in range(4):
        normal = np.zeros((3, 3))
        normal[0, 0] = normal[1, 1] = normal[2, 2] = hold
        right = np.array((hold * (seed[0] - line), hold * (seed[1] - sample), hold * (typical_px - radius)))
        misfit = 0.0
        for point in outline:
            distance = math.hypot(point[0] - line, point[1] - sample) + 1e-6
            slope = ((point[0] - line) / distance, (point[1] - sample) / distance, 1.0)
            weight = 1 / (1 + ((distance - radius) / (2 * noise)) ** 2) if iteration else 1.0
            misfit += 1 - weight
            for i in range(3):
                right[i] += weight * slope[i] * (distance - radius)
                for j in range(3):
                    normal[i, j] += weight * slope[i] * slope[j]
        doubt = noise * math.sqrt(1 / normal[0, 0] + 1 / normal[1, 1])
        step = solve_small(normal, right)
        line, sample, radius = line + step[0], sample + step[1], radius + step[2]
    return line, sample, radius, doubt, misfit


@compiled
def _cores(leafiness: Floats, infrared: Floats, threshold: float, circles: Floats) -> tuple[Array, Floats]:
    """Pixels well inside each circle, since at the rim soil mixes in and looks like disease; and (2, n) their means."""
    lines, samples = leafiness.shape
    cores, depth = np.full((lines, samples), -1, np.int32), np.full((lines, samples), np.inf)
    for k in range(len(circles)):
        y, x, radius = circles[k, 0], circles[k, 1], circles[k, 2]
        core = max(min(radius - 0.5, 0.85 * radius), 0.75)
        for line in range(max(math.ceil(y - core), 0), min(int(y + core) + 1, lines)):
            for sample in range(max(math.ceil(x - core), 0), min(int(x + core) + 1, samples)):
                out = math.hypot(line - y, sample - x) / core
                if (
                    out < min(1.0, depth[line, sample])
                    and leafiness[line, sample] > threshold
                    and infrared[line, sample] > 0
                ):
                    cores[line, sample], depth[line, sample] = k, out
    means, counts = np.zeros((2, len(circles))), np.zeros(len(circles))
    for line in range(lines):
        for sample in range(samples):
            crown = cores[line, sample]
            if crown >= 0:
                counts[crown] += 1
                means[0, crown] += (leafiness[line, sample] - means[0, crown]) / counts[crown]
                means[1, crown] += (infrared[line, sample] - means[1, crown]) / counts[crown]
    return cores, means
