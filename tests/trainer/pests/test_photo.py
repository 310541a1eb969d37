import datetime
import io
import struct
import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from edge.errors import InputError
from tests.capped import capped
from tests.trainer.pests.made import count, row_of, save
from trainer.pests.counting.photo import read_photo


def exif(taken="2026:05:17 09:30:00", orientation=1):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    return tags


def test_exif_turns_the_photo_and_its_date_outranks_the_name(tmp_path):
    Image.fromarray(row_of(2)).save(tmp_path / "2020-01-01.jpg", exif=exif(orientation=6))
    photo = read_photo(tmp_path / "2020-01-01.jpg")
    assert (photo.rgb.shape, photo.date) == ((1600, 1200, 3), datetime.date(2026, 5, 17))


@pytest.mark.parametrize(
    ("name", "dated"),
    [
        ("IMG_20260517_093000", True),
        ("IMG20260517093000", True),
        ("诱捕器 2026-05-17", True),
        ("IMG-20260517-WA0003", True),
        ("IMG_2026", False),
        ("20261317", False),
        ("mmexport1720260517123", False),
    ],
)
def test_a_camera_with_no_clock_leaves_the_date_to_the_name(tmp_path, name, dated):
    Image.new("RGB", (200, 150), "white").save(tmp_path / f"{name}.jpg", exif=exif("0000:00:00 00:00:00"))
    assert read_photo(tmp_path / f"{name}.jpg").date == (datetime.date(2026, 5, 17) if dated else None)


@pytest.mark.parametrize(
    ("mode", "suffix"), [("L", "jpg"), ("CMYK", "jpg"), ("RGBA", "png"), ("P", "png"), ("RGB", "webp")]
)
def test_every_kind_of_picture_gives_the_same_count(tmp_path, mode, suffix):
    Image.fromarray(row_of(3)).convert(mode).save(tmp_path / f"trap.{suffix}")
    assert count(read_photo(tmp_path / f"trap.{suffix}").rgb) == 3


def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path):
    Image.fromarray(row_of(3)[..., 0].astype(np.uint16) * 257).save(tmp_path / "trap.png")
    assert count(read_photo(tmp_path / "trap.png").rgb) == 3


def test_half_a_photo_is_refused_and_not_half_counted(tmp_path):
    path = save(tmp_path / "trap.jpg", row_of(3))
    path.write_bytes(path.read_bytes()[:15000])
    with pytest.raises(InputError, match="damaged"):
        read_photo(path)


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_a_huge_picture_is_refused_by_its_header(tmp_path, grovewatch, side):
    content = bytearray(save(tmp_path / "huge.png", row_of(1)).read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    assert "120 megapixels" in grovewatch("pests", "count", tmp_path / "huge.png", status=2, **capped()).stderr


@given(
    st.sampled_from(["JPEG", "PNG", "TIFF", "WEBP"]),
    st.dictionaries(st.integers(0, 300), st.integers(0, 255), max_size=4),
)
@example("JPEG", {56: 1})
def test_a_damaged_photo_is_read_or_refused(tmp_path_factory, kind, damage):
    buffer = io.BytesIO()
    Image.fromarray(row_of(3)[::8, ::8]).save(buffer, kind, exif=exif(orientation=6).tobytes())
    content = bytearray(buffer.getvalue())
    for place, value in damage.items():
        content[place % len(content)] = value
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content)
    with suppress(InputError):
        assert max(read_photo(path).rgb.shape) == 1600
