import io
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib import format as npy

from edge.errors import InputError
from edge.formats.patches import MAX_PATCHES, Patches, describe_patches, read_patches, write_patches
from tests.capped import capped

VALUES = np.random.default_rng(0).integers(5, 60, (4, 3, 2, 5)) / 100
NM = np.array([500.0, 550, 600, 700, 800])
LABELS = np.array(["healthy", "黄龙病", "healthy", "黄龙病"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "果园 patches.npz"


def save(path, writer=np.savez, **changes):
    """None leaves an array out."""
    arrays = {"patches": VALUES, "wavelengths_nm": NM, "labels": LABELS} | changes
    writer(path, **{name: array for name, array in arrays.items() if array is not None})
    return path


def with_pixel(value, values=VALUES):
    changed = values.copy()
    changed[2, 1, 0] = value
    return changed


def test_patches_come_back_as_written_with_their_blanks(path):
    write_patches(path, Patches(with_pixel(np.nan), NM, LABELS, np.array(list("aabb")), 0.35))
    read = read_patches(path)
    np.testing.assert_allclose(read.reflectance, with_pixel(np.nan), rtol=1e-6)
    assert (read.labels.tolist(), read.groups.tolist(), read.pixel_m) == (LABELS.tolist(), list("aabb"), 0.35)
    assert describe_patches(path)["labels"] == {"healthy": 2, "黄龙病": 2}


def test_a_dead_band_does_not_blank_every_pixel(path):
    write_patches(path, Patches(np.where(NM == 800, np.nan, VALUES), NM, LABELS))
    np.testing.assert_allclose(read_patches(path).reflectance, np.where(NM == 800, 0, VALUES), rtol=1e-6)


SAME = {
    "percent": {"patches": VALUES * 100},
    "ten thousand": {"patches": np.rint(VALUES * 10_000).astype(np.uint16)},
    "stated scale": {"patches": VALUES * 255, "reflectance_scale": 255},
    "half floats": {"patches": VALUES.astype(np.float16)},
    "big-endian, by columns": {"patches": np.asfortranarray(VALUES.astype(">f4"))},
    "compressed": {"writer": np.savez_compressed},
    "micrometres": {"wavelengths_nm": NM / 1000},
    "descending": {"patches": VALUES[..., ::-1], "wavelengths_nm": NM[::-1]},
    "as MATLAB's vectors": {"wavelengths_nm": NM[None], "labels": LABELS[:, None]},
    "padded bytes": {"labels": np.strings.encode(np.strings.add(LABELS, " \r\n"))},
    "capitals": {"labels": None, "Labels": LABELS},
    "an unused pickle": {"notes": np.array({"by": "me"})},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("changes", SAME.values(), ids=SAME)
def test_other_ways_of_saving_give_the_same_patches(path, changes):
    read = read_patches(save(path, **changes))
    np.testing.assert_allclose(read.reflectance, VALUES, rtol=1e-3)
    assert (read.wavelengths_nm.tolist(), read.labels.tolist()) == (NM.tolist(), LABELS.tolist())


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_a_pixel_saturated_in_any_band_is_blank(path, dtype):
    counts = with_pixel([500, 900, 700, 65535, 65535], np.rint(VALUES * 10_000))
    read = read_patches(save(path, patches=counts.astype(dtype)))
    np.testing.assert_allclose(read.reflectance, with_pixel(np.nan), rtol=1e-6)


def test_a_group_is_one_however_it_is_spelt(path):
    assert read_patches(save(path, groups=["T1", "t1 ", "t2", "T2"])).groups.tolist() == ["T1", "T1", "t2", "t2"]


@pytest.mark.parametrize("missing", ["nan", "?", "N/A"])
def test_a_missing_label_is_no_class(path, missing):
    with pytest.raises(InputError, match=r"labels\[3\] is empty"):
        read_patches(save(path, labels=[*LABELS[:3], missing]))


def test_numbered_classes_are_the_same_as_floats(path):
    assert read_patches(save(path, labels=np.array([1.0, 2, 1, 2]))).labels.tolist() == list("1212")


@pytest.mark.parametrize(("blank", "dtype"), [(0, np.uint16), (65535, np.uint16), (-9999, np.int16)])
def test_blank_pixels_are_masked(path, blank, dtype):
    read = read_patches(save(path, patches=with_pixel(blank, np.rint(VALUES * 10_000).astype(dtype))))
    np.testing.assert_allclose(read.reflectance, with_pixel(np.nan), rtol=1e-6)


FAULTS = {
    "ragged": {"patches": np.array([VALUES[0], VALUES[1, :2]], object)},
    "labels is pickled": {"labels": LABELS.astype(object)},
    r"patches\[2\] holds NaN.* line 1, sample 0": {"patches": with_pixel([0.1, np.nan, 0.1, 0.1, 0.1])},
    "infinity": {"patches": with_pixel(np.inf).astype(np.float16)},
    "no array called wavelengths_nm": {"wavelengths_nm": None},
    "no array called labels": {"labels": None},
    "4 wavelengths for 5 bands": {"wavelengths_nm": NM[:4]},
    "not its number": {"wavelengths_nm": np.arange(5)},
    "not distinct": {"wavelengths_nm": np.array([500, 500, 600, 700, np.nan])},
    r"the shape \(4, 5\)": {"patches": VALUES[:, 0, 0]},
    "does not hold numbers": {"patches": VALUES.astype(str)},
    "4 patches, and groups": {"groups": np.arange(3)},
    r"labels\[1\] is empty": {"labels": np.array(["a", " ", "b", "c"])},
    "every pixel in it is blank": {"patches": 0 * VALUES},
    "add reflectance_scale": {"patches": VALUES * 450},
    "pixel_m is not one positive number": {"pixel_m": [0.3, 0.3]},
    "reflectance_scale is not": {"reflectance_scale": 1e-300},
    "not a whole": {"labels": np.array([65, 66, 67, 0x7FFFFFFF], np.uint32).view("U1")},
    "1000 characters": {"labels": np.full(4, "x" * 1001)},
    "256 pixels a side": {"patches": np.ones((4, 257, 1, 5))},
    "limit of 200,000": {"patches": np.ones((MAX_PATCHES + 1, 1, 1, 1), np.uint8)},
}


@pytest.mark.parametrize(("cause", "changes"), FAULTS.items(), ids=list(FAULTS))
def test_a_faulty_file_is_refused_by_its_cause(path, cause, changes):
    with pytest.raises(InputError, match=cause):
        read_patches(save(path, **changes))


def test_labels_are_not_read_unless_wanted(path):
    assert read_patches(save(path, labels=LABELS.astype(object)), labelled=False).labels is None


@pytest.mark.parametrize(("count", "cause"), [(100_000, "passes the limit"), (10_000, "not a whole")])
def test_a_header_that_promises_gigabytes_is_refused_cheaply(path, grovewatch, count, cause):
    with zipfile.ZipFile(path, "w") as archive, archive.open("patches.npy", "w") as file:
        npy.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (count, 20, 20, 125)})
    assert cause in grovewatch("info", path, status=2, **capped()).stderr


def damaged(content, edits):
    changed = bytearray(content)
    for place, byte in edits:
        changed[place % len(changed)] = byte
    return bytes(changed)


EDITS = st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 255)), min_size=1, max_size=4)


@given(outer=st.just([]) | EDITS, inner=EDITS, member=st.sampled_from(["patches", "labels", "wavelengths_nm"]))
def test_damage_gives_sound_patches_or_a_refusal(tmp_path_factory, outer, inner, member):
    """Arrays are damaged before they are zipped too, or the checksum would catch everything."""
    path, content = tmp_path_factory.getbasetemp() / "damaged.npz", io.BytesIO()
    with zipfile.ZipFile(save(path)) as sound, zipfile.ZipFile(content, "w") as archive:
        for name in sound.namelist():
            edits = [(place % 160, byte) for place, byte in inner] if name.startswith(member) else []
            archive.writestr(name, damaged(sound.read(name), edits))
    path.write_bytes(damaged(content.getvalue(), outer))
    with suppress(InputError):
        read = read_patches(path)
        assert not np.isinf(read.reflectance).any()
        assert (len(read.labels.tolist()), len(read.wavelengths_nm)) == read.reflectance.shape[::3]
