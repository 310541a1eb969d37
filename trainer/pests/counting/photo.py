"""A photo as phones save it: any size, turned by its EXIF tag, and dated by EXIF or by its name."""

import datetime
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, ImageOps, UnidentifiedImageError
from PIL import Image as Pillow

from edge.arrays import Image
from edge.errors import InputError

WORKING_PX = 1600
"""Every photo is brought to this longer side, so a length in pixels is a share of the frame, whatever the camera."""
MAX_PIXELS = 120_000_000  # Above a 108-megapixel phone.
MIN_SIDE_PX = 100
MAX_ELONGATION = 8
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp", ".heic")
"""HEIC is not read, and is listed so that such a photo in a folder is named, not passed over."""

_DATE = re.compile(r"(?<!\d)(20\d\d)([-_:.]?)(\d\d)\2(\d\d)(?=\D|\d{6}(?!\d)|$)")


@dataclass(frozen=True)
class Photo:
    rgb: Image
    """(rows, columns, 3), upright, at the working size."""
    scale: float = 1.0
    """Working pixels to one of the file's."""
    date: datetime.date | None = None


def read_photo(path: Path) -> Photo:
    too_large = InputError(path, f"it has more than {MAX_PIXELS // 10**6} megapixels", "save it smaller")
    try:
        with warnings.catch_warnings(action="ignore"), Pillow.open(path, formats=FORMATS) as file:
            short, long = sorted(file.size)
            if short * long > MAX_PIXELS:
                raise too_large
            if short < max(MIN_SIDE_PX, long / MAX_ELONGATION):
                raise InputError(path, f"it is only {file.width} by {file.height} pixels", "give the whole photo")
            taken = file.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
            file.draft("RGB", (file.width * WORKING_PX // long or 1, file.height * WORKING_PX // long or 1))
            ImageOps.exif_transpose(file, in_place=True)
            rgb = _to_rgb(file)
    except Pillow.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise InputError(path, "it is not a JPEG, PNG, TIFF, WebP or BMP photo", "save it as JPEG") from error
    except InputError:
        raise
    except Exception as error:  # What Pillow raises for a damaged file shares no narrower base.
        cause = getattr(error, "strerror", None) or f"it is damaged ({error})"
        raise InputError(path, cause.lower(), "check the path, or copy the photo again") from error
    return Photo(to_working_size(rgb), WORKING_PX / long, _date_in(str(taken)) or _date_in(path.stem))


def to_working_size(rgb: Image) -> Image:
    while max(rgb.shape) >= 2 * WORKING_PX:  # Halving by area is quick, and what is left cannot alias much.
        rgb = np.asarray(cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    factor = WORKING_PX / max(rgb.shape)
    return np.asarray(cv2.resize(rgb, None, fx=factor, fy=factor), np.uint8)


def _to_rgb(picture: Pillow.Image) -> Image:
    if picture.mode.startswith("I;16"):  # Pillow would clip it at 255.
        picture = Pillow.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))


def _date_in(text: str) -> datetime.date | None:
    for year, _, month, day in _DATE.findall(text):
        with suppress(ValueError):
            return datetime.date(int(year), int(month), int(day))
    return None
