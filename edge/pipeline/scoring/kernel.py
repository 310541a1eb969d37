"""The fused pass: calibrate, mask and score a block of pixels at a time, with no whole-frame temporaries.

A scoring kernel takes what changes with each frame, then what does not. `values` is (bands, lines, samples) and `out`
(lines, samples). `light` and `where` are (pixels,), or empty when not given. `dark`, `gain` and `saturation` are a
calibration's operands, `canopy` is the red and near-infrared bands, and `bands` the model's.

At 50×50, the call from Python costs as much as the pixels. So the frame is flattened here, and the caller makes `out`,
since handing a new array to Python is the dearest part of a call.
"""

import numpy as np

from edge.arrays import Array, Floats, Ints, Mask
from edge.compiled import compiled
from edge.formats.model_layers import Brightness
from edge.pipeline.counts import MASKED, Run, add_band, band_run, reflectance_at
from edge.pipeline.scoring.curve import NODES, UNLIT, UNSCORED
from edge.pipeline.scoring.steps import ONE, run, sigmoid

MIN_NDVI = np.float32(0.4)
"""Soil, roads and panels lie below 0.3 and yellowed leaves above 0.5. Grass passes too: crowns are found elsewhere."""

MIN_NEAR_INFRARED = np.float32(0.08)
"""Sunlit leaves reflect 0.3 or more. Below this is water or deep shade, where NDVI is noise."""

_LARGEST = np.float32(1e6)
"""No reflectance is this large. Unlike a test for NaN, a comparison with it also catches infinity."""

_HALF_SPAN, _LEAST_SUM = np.float32((NODES - 1) / 2), np.float32(2 * Brightness().floor)


@compiled
def _is_canopy(red: np.float32, infrared: np.float32, light: np.float32) -> np.bool_:
    return (infrared - red > MIN_NDVI * (infrared + red)) & (infrared > MIN_NEAR_INFRARED * light)


@compiled
def find_canopy(
    counts: Array, dark: Array, gain: Floats, saturation: float, canopy: Ints, light: Floats, start: int, size: int
) -> Mask:
    """(size,) which pixels from `start` on are sunlit leaves."""
    red, infrared = np.zeros(size, np.float32), np.zeros(size, np.float32)
    add_band(counts, dark, gain, saturation, canopy[0], start, 1.0, red)
    add_band(counts, dark, gain, saturation, canopy[1], start, 1.0, infrared)
    found, lights = np.empty(size, np.bool_), light[start:]
    for i in range(size):
        found[i] = _is_canopy(red[i], infrared[i], lights[i] if light.size else ONE)
    return found


@compiled
def _four_runs(counts: Array, dark: Array, gain: Floats, canopy: Ints, bands: Ints, start: int) -> tuple[Run, ...]:
    red, infrared = band_run(counts, dark, gain, canopy[0], start), band_run(counts, dark, gain, canopy[1], start)
    return red, infrared, band_run(counts, dark, gain, bands[0], start), band_run(counts, dark, gain, bands[1], start)


@compiled
def _two_band_pixel(
    runs: tuple[Run, ...], i: int, limit: np.float32, light: Floats, where: Mask
) -> tuple[np.float32, np.float32, np.float32, np.bool_]:
    """The model's two reflectances, the light, and whether the pixel is to be scored."""
    lit = light[i] if light.size else ONE
    canopy = _is_canopy(reflectance_at(runs[0], i, limit), reflectance_at(runs[1], i, limit), lit)
    x, y = reflectance_at(runs[2], i, limit), reflectance_at(runs[3], i, limit)
    return x, y, lit, (where[i] if where.size else canopy) & (abs(x) + abs(y) < _LARGEST * lit)


@compiled
def score_logistic(
    values: Array, light: Floats, where: Mask, out: Floats,
    dark: Array, gain: Floats, saturation: float, canopy: Ints, bands: Ints, numbers: Floats,
) -> None:  # fmt: skip
    """The citrus study's model: it is cheaper to take at every pixel than the canopy is to pick out.

    `numbers` is the bias, the two bands' weights, and the brightness floor if the model divides by brightness. The
    sigmoid is a loop of its own, since a short loop has more of a large frame's reads from memory under way at once.
    """
    counts, scores, limit = values.reshape(len(values), out.size), out.ravel(), np.float32(saturation)
    bias, weight_x, weight_y, floor = numbers[0], numbers[1], numbers[2], numbers[-1]
    for start in range(0, scores.size, dark.shape[1]):
        runs, block = _four_runs(counts, dark, gain, canopy, bands, start), scores[start : start + dark.shape[1]]
        lights, wheres = light[start:], where[start:]
        for i in range(block.size):
            x, y, lit, wanted = _two_band_pixel(runs, i, limit, lights, wheres)
            divisor = max((x + y) * np.float32(0.5), floor * lit) if numbers.size > 3 else lit
            log_odds = (weight_x * x + weight_y * y) / divisor + bias
            block[i] = log_odds if wanted else MASKED
    for i in range(scores.size):
        probability = sigmoid(scores[i])
        scores[i] = MASKED if np.isnan(scores[i]) else probability


@compiled
def score_curve(
    values: Array, light: Floats, where: Mask, out: Floats,
    dark: Array, gain: Floats, saturation: float, canopy: Ints, bands: Ints, curve: Floats,
) -> None:  # fmt: skip
    """A model that `curve.trace` has traced. Finding the entries vectorises, so reading them is a loop of its own."""
    counts, scores, limit = values.reshape(len(values), out.size), out.ravel(), np.float32(saturation)
    entries = scores.view(np.uint32)  # Each waits where its score will go.
    for start in range(0, scores.size, dark.shape[1]):
        runs, block = _four_runs(counts, dark, gain, canopy, bands, start), entries[start : start + dark.shape[1]]
        lights, wheres = light[start:], where[start:]
        for i in range(block.size):
            x, y, lit, wanted = _two_band_pixel(runs, i, limit, lights, wheres)
            node = (x - y) / (x + y + abs(x - y)) * _HALF_SPAN + (_HALF_SPAN + np.float32(0.5))
            entry = node if x + y > _LEAST_SUM * lit else np.float32(UNLIT)
            block[i] = np.int32(entry if wanted else np.float32(UNSCORED))
    for i in range(scores.size):
        scores[i] = curve[entries[i]]


@compiled
def score_program(
    values: Array, light: Floats, where: Mask, out: Floats,
    dark: Array, gain: Floats, saturation: float, canopy: Ints, bands: Ints,
    steps: Ints, numbers: Floats, links: Ints, block_size: int,
) -> None:  # fmt: skip
    """Any program, run on the wanted pixels alone."""
    counts, scores = values.reshape(len(values), out.size), out.ravel()
    scores[:] = MASKED
    for start in range(0, scores.size, block_size):
        size = min(block_size, scores.size - start)
        wanted = (
            where[start:] if where.size else find_canopy(counts, dark, gain, saturation, canopy, light, start, size)
        )
        chosen = _true_indices(wanted[:size])
        if not chosen.size:
            continue
        features, plane = np.empty((bands.size, chosen.size), np.float32), np.empty(size, np.float32)
        for row, band in enumerate(bands):
            plane[:] = 0
            add_band(counts, dark, gain, saturation, band, start, 1.0, plane)
            for i in range(chosen.size):
                features[row, i] = plane[chosen[i]]
        sound = _relight(features, light[start:], chosen)
        probabilities, block = run(steps, numbers, links, features)[0], scores[start:]
        for i in range(chosen.size):
            block[chosen[i]] = probabilities[i] if sound[i] else MASKED


@compiled
def _true_indices(mask: Mask) -> Ints:
    """np.flatnonzero without a branch to mispredict at each crown's edge."""
    indices, count = np.empty(mask.size, np.uint32), np.uint64(0)
    for i in range(mask.size):
        indices[count] = i
        count += np.uint64(mask[i])
    return indices[: np.int64(count)]


@compiled
def _relight(features: Floats, light: Floats, chosen: Ints) -> Mask:
    """Divide by the light, and say which pixels are masked in no band. The rest go through the program as 0."""
    factor, sound = np.ones(chosen.size, np.float32), np.ones(chosen.size, np.int32)
    for i in range(chosen.size if light.size else 0):
        factor[i] = ONE / light[chosen[i]]
    for row in range(len(features)):
        for i in range(chosen.size):
            value = features[row, i] * factor[i]
            usable = abs(value) < _LARGEST
            sound[i] &= usable
            features[row, i] = value if usable else np.float32(0)
    return sound.astype(np.bool_)
