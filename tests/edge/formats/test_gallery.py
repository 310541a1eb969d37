from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs

from edge.errors import InputError
from edge.formats.gallery import read_gallery, write_gallery

SAMPLE = Path(__file__).parents[2] / "samples/gallery-1.npz"


def test_the_stored_sample_opens():
    gallery = read_gallery(SAMPLE)
    assert (gallery.card.version, gallery.card.bits, gallery.labels.tolist()) == (1, 64, ["healthy", "黄龙病"])
    assert (gallery.codes.tolist(), gallery.pictures.shape) == ([[0b1], [0b1111]], (2, 4, 4, 3))


def test_a_newer_version_is_refused_by_name(tmp_path):
    gallery = read_gallery(SAMPLE)
    write_gallery(tmp_path / "g", replace(gallery, card=structs.replace(gallery.card, version=2)))
    with pytest.raises(InputError, match="format version 2"):
        read_gallery(tmp_path / "g")


def test_a_damaged_gallery_is_refused(tmp_path):
    gallery, path = read_gallery(SAMPLE), tmp_path / "g.npz"
    faults = ({"codes": gallery.codes[:1]}, {"labels": np.arange(2)}, {"pictures": gallery.pictures[:, :0]})
    for fault in faults:
        write_gallery(path, replace(gallery, **fault))
        with pytest.raises(InputError, match="do not fit"):
            read_gallery(path)
    for cause, arrays in {"not a gallery": {"patches": [1]}, "card is faulty": {"card": [1]}}.items():
        np.savez(path, **arrays)
        with pytest.raises(InputError, match=cause):
            read_gallery(path)
    path.write_bytes(SAMPLE.read_bytes()[:-30])
    with pytest.raises(InputError, match="not a whole"):
        read_gallery(path)
