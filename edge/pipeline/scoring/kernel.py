"""The fused pass: calibrate, mask and score a block of pixels at a time, while the block is in the cache.

The first four arguments are a calibration's operands. `canopy` is the red and near-infrared bands, and `bands` the
model's. `light` and `where` are (pixels,), or empty when not given.
"""

import numpy as np

from edge.arrays import Array, Floats, Ints, Mask
from edge.compiled import compiled
from edge.pipeline.counts import MASKED, add_band
from edge.pipeline.scoring.steps import run, sigmoid

MIN_NDVI = np.float32(0.4)
"""Soil, roads and panels lie below 0.3 and yellowed leaves above 0.5. Grass passes too: crowns are found elsewhere."""

MIN_NEAR_INFRARED = np.float32(0.08)
"""Sunlit leaves reflect 0.3 or more. Below this is water or deep shade, where NDVI is noise."""

_LOGISTIC_BLOCK = 4096
_LARGEST = np.float32(1e6)
"""No reflectance is this large. Unlike a test for NaN, a comparison with it also catches infinity."""


@compiled
def find_canopy(
    counts: Array, dark: Floats, gain: Floats, saturation: float, canopy: Ints, light: Floats, start: int, size: int
) -> Mask:
    """(size,) which pixels from `start` on are sunlit leaves."""
    red, infrared = np.zeros(size, np.float32), np.zeros(size, np.float32)
    add_band(counts, dark, gain, saturation, canopy[0], start, 1.0, red)
    add_band(counts, dark, gain, saturation, canopy[1], start, 1.0, infrared)
    _relight(red, light, start)
    _relight(infrared, light, start)
    found = np.empty(size, np.bool_)
    for i in range(size):
        found[i] = (infrared[i] - red[i] > MIN_NDVI * (infrared[i] + red[i])) & (infrared[i] > MIN_NEAR_INFRARED)
    return found


@compiled
def score_logistic(
    counts: Array, dark: Floats, gain: Floats, saturation: float,
    canopy: Ints, bands: Ints, numbers: Floats, light: Floats, where: Mask,
) -> Floats:  # fmt: skip
    """One weighted sum is cheaper to take at every pixel than the canopy is to pick out."""
    scores = np.empty(counts.shape[1], np.float32)
    bias = numbers[0]
    for start in range(0, scores.size, _LOGISTIC_BLOCK):
        block = scores[start : start + _LOGISTIC_BLOCK]
        wanted = (
            where[start:]
            if where.size
            else find_canopy(counts, dark, gain, saturation, canopy, light, start, block.size)
        )
        block[:] = 0
        for row, band in enumerate(bands):
            add_band(counts, dark, gain, saturation, band, start, float(numbers[1 + row]), block)
        _relight(block, light, start)
        for i in range(block.size):
            probability = sigmoid(block[i] + bias)
            block[i] = probability if wanted[i] & (abs(block[i]) < np.inf) else MASKED
    return scores


@compiled
def score_program(
    counts: Array, dark: Floats, gain: Floats, saturation: float,
    canopy: Ints, bands: Ints, steps: Ints, numbers: Floats, links: Ints, block_size: int, light: Floats, where: Mask,
) -> Floats:  # fmt: skip
    """Any program, run on the wanted pixels alone."""
    scores = np.full(counts.shape[1], MASKED, np.float32)
    for start in range(0, scores.size, block_size):
        size = min(block_size, scores.size - start)
        wanted = (
            where[start:] if where.size else find_canopy(counts, dark, gain, saturation, canopy, light, start, size)
        )
        chosen = _true_indices(wanted[:size])
        if not chosen.size:
            continue
        features, plane = np.empty((bands.size, chosen.size), np.float32), np.empty(size, np.float32)
        sound = np.ones(chosen.size, np.bool_)
        for row, band in enumerate(bands):
            plane[:] = 0
            add_band(counts, dark, gain, saturation, band, start, 1.0, plane)
            _relight(plane, light, start)
            _pick(plane, chosen, features[row], sound)
        probabilities, block = run(steps, numbers, links, features)[0], scores[start:]
        for i in range(chosen.size):
            block[chosen[i]] = probabilities[i] if sound[i] else MASKED
    return scores


@compiled
def _relight(plane: Floats, light: Floats, start: int) -> None:
    if light.size:
        here = light[start:]
        for i in range(plane.size):
            plane[i] /= here[i]


@compiled
def _true_indices(mask: Mask) -> Ints:
    """np.flatnonzero without a branch to mispredict at each crown's edge."""
    indices, count = np.empty(mask.size, np.uint32), np.uint64(0)
    for i in range(mask.size):
        indices[count] = i
        count += np.uint64(mask[i])
    return indices[: np.int64(count)]


@compiled
def _pick(plane: Floats, chosen: Ints, picked: Floats, sound: Mask) -> None:
    """Gather the chosen pixels. A masked one is noted in `sound`, and goes through the program as 0."""
    for i in range(chosen.size):
        picked[i] = plane[chosen[i]]
    for i in range(chosen.size):
        usable = abs(picked[i]) < _LARGEST
        sound[i] &= usable
        picked[i] = picked[i] if usable else np.float32(0)
