"""Pan images, reduced as they are decoded: a quarter of the width costs a fraction of the whole."""

import cv2
import numpy as np

from edge.arrays import Image


def decode_pan(encoded: bytes) -> Image | None:
    """(rows, columns) grey levels at a quarter of the size, or None if the bytes are not an image."""
    if not encoded:
        return None
    pan = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_4 | cv2.IMREAD_ANYDEPTH)
    if pan is None:
        return None
    if pan.dtype != np.uint8:
        pan = cv2.convertScaleAbs(pan, alpha=255 / max(float(pan.max()), 1e-9))
    return np.asarray(pan, np.uint8)
