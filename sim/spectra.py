"""Modelled spectra. A scene is a weighted sum of these few materials, each under sunlight and under skylight."""

import numpy as np

from edge.arrays import Floats

WAVELENGTHS_NM = 450.0 + 4 * np.arange(138)

DRY_SOIL, DAMP_SOIL, GRASS, STRAW, WAX, FIRST_LEAF = range(6)
LEAF_LEVELS = 8
LEAST_CHLOROPHYLL = 0.12
CHLOROPHYLL_STEP = 1.45
"""Leaves come in levels of chlorophyll, each this many times the last; a healthy citrus leaf has 1."""
MATERIALS = FIRST_LEAF + LEAF_LEVELS

SKY_SHARE = 0.3
"""Of the light on open ground at 700 nm: the hazy sky of a humid citrus region."""


def _bell(centre_nm: float, width_nm: float) -> Floats:
    return np.exp(-0.5 * ((WAVELENGTHS_NM - centre_nm) / width_nm) ** 2)


def _below(edge_nm: float, width_nm: float) -> Floats:
    return np.asarray(1 / (1 + np.exp((WAVELENGTHS_NM - edge_nm) / width_nm)))


def foliage(chlorophyll: float) -> Floats:
    """(bands,) reflectance of a thick layer of leaves, by Kubelka and Munk's two-flux model.

    Less chlorophyll lifts the green and the yellow, and moves the red edge towards the blue.
    """
    pigment = (4 + 14 * _bell(630, 30) + 52 * _bell(682, 24)) * _below(679, 7.3) + 0.2 * _below(725, 14)
    blue = 22 * _below(503, 8)
    carotenoid = 8 * _below(500, 9)
    water = 0.012 + 0.025 * _bell(975, 28)
    absorption = chlorophyll * (pigment + blue) + carotenoid + water
    return np.asarray(0.02 + 0.5 * (1 + absorption - np.sqrt(absorption**2 + 2 * absorption)))


def leaf_level(chlorophyll: Floats) -> Floats:
    """Where these amounts of chlorophyll lie among the leaf materials, counted from FIRST_LEAF."""
    return np.asarray(np.log(chlorophyll / LEAST_CHLOROPHYLL) / np.log(CHLOROPHYLL_STEP))


def palette() -> Floats:
    """(2, MATERIALS, bands): what each material sends back of the sun's light and of the sky's.

    On open ground the two add up to its reflectance.
    """
    rise = (WAVELENGTHS_NM - 450) / 550
    soil = 0.06 + 0.035 * (1 - _below(565, 28)) + 0.15 * rise - 0.015 * _bell(900, 60)  # reddened by iron oxides
    leaves = [foliage(LEAST_CHLOROPHYLL * CHLOROPHYLL_STEP**level) for level in range(LEAF_LEVELS)]
    straw = 0.07 + 0.3 * rise**0.8 - 0.025 * _bell(675, 25)
    wax = 1.1 - 0.3 * rise
    reflectance = np.array([soil, 0.55 * soil + 0.02 * rise, 0.9 * foliage(0.55) + 0.01, straw, wax, *leaves])
    sky = SKY_SHARE * (WAVELENGTHS_NM / 700) ** -1.1
    lit = np.array([reflectance * (1 - sky), reflectance * sky])
    lit[1, FIRST_LEAF:] *= 0.85 + 0.5 * foliage(1.0)  # shade within a crown is partly light that other leaves passed on
    return lit.astype(np.float32)


def sensitivity() -> Floats:
    """(bands,) daylight times the sensor's response, from 0 to 1, with oxygen's and water's absorption bands."""
    air = 1 - 0.2 * _bell(762, 5) - 0.35 * _bell(940, 18)
    return np.asarray((0.1 + 0.9 * _bell(670, 135)) * air)
