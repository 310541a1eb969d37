"""A block of trees on sloping ground. Places are metres east, north and up from the block's centre."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from edge.arrays import Floats, Ints, Mask
from sim.scenario import Scenario
from sim.spectra import leaf_level

LOBES = 6
"""Boughs that bulge from a crown's dome, so that no two outlines are alike."""
SQUASH = 0.85
"""A crown's height over its width."""
TRUNK_M = 0.3
TEXTURE_SIZE = 512


@dataclass(frozen=True)
class Orchard:
    """Arrays have one entry a tree, unless they say otherwise."""

    row: Ints
    tree: Ints
    """Both from 1; 0 for a stray."""
    place_m: Floats
    """(n, 2)"""
    radius_m: Floats
    sick_fraction: Floats
    lobes: Floats
    """(n, 1 + LOBES, 4): east, north, up and radius of the squashed spheres that make each crown."""
    looks: Floats
    """(n, 6): leaf level where healthy and where sick, the sick sector's bearing and half-angle, brightness, wax."""
    gradient: Floats
    """(2,) the ground's rise for a metre east and a metre north."""
    textures: Floats
    """(3, size, size) noise that tiles, of unit spread: grain, patches and clouds."""
    weed_threshold: float
    """Weeds grow where the patches' noise exceeds it."""

    @property
    def diseased(self) -> Mask:
        return self.sick_fraction > 0


def bearing_axes(bearing_deg: float) -> Floats:
    """(2, 2): the unit vectors along a bearing and to its right, as (east, north)."""
    sin, cos = np.sin(np.radians(bearing_deg)), np.cos(np.radians(bearing_deg))
    return np.array([[sin, cos], [cos, -sin]])


def plant(scenario: Scenario) -> Orchard:
    layout, shapes, health, ground = np.random.default_rng([scenario.orchard_seed, 0]).spawn(4)
    row, tree, place = _lay_out(scenario, layout)
    radius = scenario.crown_m / 2 * shapes.uniform(0.78, 1.22, row.size)
    gradient = scenario.slope_percent / 100 * bearing_axes(scenario.uphill_deg)[0]
    diseased = health.permutation(row.size) < round(scenario.diseased_share * row.size)
    sick_fraction = np.where(diseased, health.uniform(0.4, 1.0, row.size), 0.0)
    return Orchard(
        row=row,
        tree=tree,
        place_m=place,
        radius_m=radius,
        sick_fraction=sick_fraction,
        lobes=_grow(place, place @ gradient, radius, shapes),
        looks=_colour(sick_fraction, health),
        gradient=gradient,
        textures=np.array([_noise(ground, *shape) for shape in ((0.6, 60, 3), (1.35, 60, 2), (1.5, 170, 30))]),
        weed_threshold=float(np.clip(-ndtri(scenario.weed_cover), -9, 9)),
    )


def _lay_out(scenario: Scenario, random: np.random.Generator) -> tuple[Ints, Ints, Floats]:
    row, tree = np.indices((scenario.rows, scenario.trees_per_row)).reshape(2, -1) + 1
    standing = random.permutation(row.size) >= round(scenario.gap_share * row.size)
    row, tree = row[standing], tree[standing]
    steps = np.c_[tree - (scenario.trees_per_row + 1) / 2, row - (scenario.rows + 1) / 2]
    # Strays stand on alternate sides, about a row and a half out, where no row could be.
    count = scenario.stray_trees
    along = ((np.arange(count) + random.uniform(0.2, 0.8, count)) / max(count, 1) - 0.5) * (scenario.trees_per_row - 1)
    across = (-1) ** np.arange(count) * ((scenario.rows - 1) / 2 + random.uniform(1.35, 1.65, count))
    steps = np.r_[steps, np.c_[along, across]]
    place = steps * [scenario.tree_spacing_m, scenario.row_spacing_m] @ bearing_axes(scenario.row_heading_deg)
    place += random.normal(0, scenario.planting_error_m, place.shape)
    return np.pad(row, (0, count)), np.pad(tree, (0, count)), place


def _grow(place: Floats, ground_m: Floats, radius: Floats, random: np.random.Generator) -> Floats:
    shape = (radius.size, LOBES)
    bearing = (np.arange(LOBES) + random.uniform(-0.35, 0.35, shape) + random.random((radius.size, 1))) / LOBES
    reach = random.uniform(0.45, 0.62, shape)
    lobes = np.zeros((radius.size, 1 + LOBES, 4))
    lobes[:, 0, 3] = 0.92
    lobes[:, 1:, 0] = reach * np.sin(2 * np.pi * bearing)
    lobes[:, 1:, 1] = reach * np.cos(2 * np.pi * bearing)
    lobes[:, 1:, 2] = random.uniform(-0.1, 0.3, shape)
    lobes[:, 1:, 3] = random.uniform(0.42, 0.55, shape)
    lobes *= radius[:, None, None]
    lobes[..., :3] += np.c_[place, ground_m + TRUNK_M + SQUASH * radius][:, None]
    return lobes


def _colour(sick_fraction: Floats, random: np.random.Generator) -> Floats:
    """The palest healthy trees and the mildest sick ones overlap, as they do in a real block."""
    count = sick_fraction.size
    healthy = random.lognormal(0, 0.15, count)
    sick = healthy * np.minimum(random.lognormal(np.log(0.3), 0.25, count), 0.55)
    sector = random.uniform(-np.pi, np.pi, count)
    brightness, wax = random.normal(1, 0.08, count), random.gamma(2, 0.003, count)
    return np.column_stack([leaf_level(healthy), leaf_level(sick), sector, np.pi * sick_fraction, brightness, wax])


def _noise(random: np.random.Generator, falloff: float, largest: float, smallest: float) -> Floats:
    """Noise whose amplitude falls with frequency, between two wavelengths in texels."""
    frequency = np.hypot(np.fft.fftfreq(TEXTURE_SIZE)[:, None], np.fft.rfftfreq(TEXTURE_SIZE))
    amplitude = np.hypot(frequency, 1 / largest) ** -falloff * np.exp(-((frequency * smallest) ** 2))
    amplitude[0, 0] = 0
    noise = np.fft.irfft2(amplitude * np.exp(2j * np.pi * random.random(frequency.shape)))
    return np.asarray(noise / noise.std(), np.float32)
