"""Taking the light out of a photo: how dark each pixel is against the bare trap around it."""

import cv2
import numpy as np

from edge.arrays import Array

SMOOTHING_PX = 0.8
COARSE = 8
"""Light changes slowly, so it is estimated on a picture this many times smaller."""
WIDEST_CLUMP = 0.16
"""As a share of the frame. Anything dark that is wider than this every way is shade, or is not the trap."""


def darkness(rgb: Array) -> Array:
    """(rows, columns) uint8: 0 for the bare trap and anything brighter, such as glare; 255 for black.

    It is a ratio, so neither exposure nor uneven light changes it.
    """
    weights = (trap_colour(rgb) + 1) ** 2  # An insect shows most in the channels where the trap is brightest.
    grey = cv2.GaussianBlur(cv2.transform(rgb, weights[None] / weights.sum()), (5, 5), SMOOTHING_PX)
    coarse = cv2.medianBlur(shrink(grey, COARSE), 3)
    # A closing fills in what is small and dark, and keeps the edges of the trap and of a shadow where they are.
    bare = cv2.morphologyEx(coarse, cv2.MORPH_CLOSE, disc(WIDEST_CLUMP * max(coarse.shape) / 2))
    return cv2.bitwise_not(cv2.divide(grey, cv2.resize(bare, grey.shape[::-1]), scale=255))


def trap_colour(rgb: Array) -> Array:
    """(3,) the median of the brighter half of the photo's middle."""
    rows, columns, _ = rgb.shape
    step = max(rows, columns) // 100
    middle = rgb[rows // 4 : -rows // 4 : step, columns // 4 : -columns // 4 : step].reshape(-1, 3)
    brightness = middle.sum(axis=1)
    return np.asarray(np.median(middle[brightness >= np.median(brightness)], axis=0), np.float32)


def shrink(picture: Array, times: int) -> Array:
    return cv2.resize(picture, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA)


def disc(radius_px: float) -> Array:
    reach = int(radius_px)
    down, across = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    return np.asarray(down**2 + across**2 <= radius_px**2, np.uint8)
