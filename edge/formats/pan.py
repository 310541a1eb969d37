"""Pan images, reduced as they are decoded: a quarter of the width costs a fraction of the whole."""

from pathlib import Path

import cv2
import numpy as np

from edge.arrays import Array, Image
from edge.errors import InputError

PAN_WIDTH_PX = 250
"""Five pan pixels to one of the S185's spectral pixels: enough for matching, thumbnails and the mosaic."""


def read_pan(path: Path) -> Image:
    """(rows, PAN_WIDTH_PX) grey levels."""
    encoded = np.fromfile(path, np.uint8)
    pan = cv2.imdecode(encoded, cv2.IMREAD_REDUCED_GRAYSCALE_4 | cv2.IMREAD_ANYDEPTH) if encoded.size else None
    if pan is None:
        raise InputError(path, "it is not a whole image", "export the shot again")
    return reduce_pan(pan)


def reduce_pan(pan: Array) -> Image:
    """A grey image of any size and depth as the pipeline takes it."""
    rows, columns = pan.shape
    if columns != PAN_WIDTH_PX:
        pan = cv2.resize(pan, (PAN_WIDTH_PX, round(rows * PAN_WIDTH_PX / columns)), interpolation=cv2.INTER_AREA)
    if pan.dtype != np.uint8:
        pan = cv2.convertScaleAbs(pan, alpha=255 / max(float(pan.max()), 1e-9))
    return pan
