import warnings
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from spectral.io import envi

from edge.errors import InputError
from edge.formats.envi import read_cube, write_cube
from edge.formats.envi_header import MAX_HEADER_BYTES, read_header
from edge.records.frame import Cube

VALUES = np.arange(3 * 4 * 5, dtype=np.uint16).reshape(3, 4, 5) + 300
NM = [450.0, 698.0, 762.0]
HEADER = "ENVI\nsamples = 5\nlines = 4\nbands = 3\ndata type = 12\ninterleave = bsq\nwavelength = {450, 698, 762}\n"


def saved(folder, header=HEADER, data=None, names=("x.hdr", "x.cue")):
    (folder / names[0]).write_bytes(header if isinstance(header, bytes) else header.encode())
    (folder / names[1]).write_bytes(VALUES.tobytes() if data is None else data)
    return folder / names[0]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("果园 one")


@pytest.mark.filterwarnings("ignore:line buffering")  # Spectral Python's own, on writing a cube of one byte
@given(
    arrays.arrays(st.sampled_from(["u1", "i2", "u2", "i4", "f4", "f8"]), arrays.array_shapes(min_dims=3, max_dims=3)),
    st.sampled_from(["bsq", "bil", "bip"]),
    st.sampled_from([0, 1]),
    st.booleans(),
)
def test_whatever_spectral_python_writes_is_read_bands_first(scratch, values, interleave, order, mapped):
    path = scratch / "theirs.hdr"
    envi.save_image(str(path), np.moveaxis(values, 0, -1), interleave=interleave, byteorder=order, force=True)
    cube = read_cube(path, mapped=mapped)
    np.testing.assert_array_equal(cube.values, values)
    assert cube.values.flags.c_contiguous
    assert cube.values.dtype.isnative


def test_a_written_cube_comes_back_whole_here_and_in_spectral_python(tmp_path):
    write_cube(tmp_path / "a.b.hdr", Cube(VALUES, np.array(NM), 10_000.0, 1.5))
    cube = read_cube(tmp_path / "a.b.cue")
    assert (cube.wavelengths_nm.tolist(), cube.reflectance_scale, cube.exposure_ms) == (NM, 10_000, 1.5)
    np.testing.assert_array_equal(cube.values, VALUES)
    theirs = envi.open(str(tmp_path / "a.b.hdr"), str(tmp_path / "a.b.cue"))
    np.testing.assert_array_equal(theirs.open_memmap(interleave="bsq"), VALUES)


@pytest.mark.parametrize(
    "header",
    [
        HEADER.upper(),
        "\ufeff" + HEADER.replace("\n", "\r\n"),
        "\n" + HEADER.replace("\n", "\n\n  "),
        HEADER.replace("{450, ", "{\n; the first\n450,\n").replace("762}", "762,\n}") + "; bands = 9\n",
        HEADER.replace("450, 698, 762", "0.45\t,0.698\t,0.762") + "wavelength units = nm",
        HEADER + "wavelength units = um",
        pytest.param(HEADER + "; longer than a pipe holds\n" * 5000, id="long"),
        HEADER + "曝光 = 5\n=====",
        HEADER.replace("bsq", "BSQ ; band sequential").replace("= 4", "= 4 ; rows"),
        (HEADER + "wavelength units = µm\ndescription = {Müller}").encode("latin-1"),
        (HEADER + "description = {柑橘}").encode("gbk"),
    ],
)
def test_a_header_as_others_write_it_gives_the_same_cube_without_warnings(tmp_path, header):
    with warnings.catch_warnings(action="error"):
        cube = read_cube(saved(tmp_path, header))
    assert cube.wavelengths_nm.tolist() == NM
    np.testing.assert_array_equal(cube.values, VALUES)


@pytest.mark.parametrize(
    "names",
    [("x.hdr", "x"), ("x.dat.hdr", "x.dat"), ("X.HDR", "X.RAW"), ("x_highres.hdr", "x.cub"), ("1.5 m.hdr", "1.5 m")],
)
def test_either_file_names_the_cube(tmp_path, names):
    saved(tmp_path, names=names)
    for name in names:
        np.testing.assert_array_equal(read_cube(tmp_path / name).values, VALUES)


def test_a_header_offset_is_skipped(tmp_path):
    path = saved(tmp_path, HEADER + "header offset = 7", b"1234567" + VALUES.tobytes())
    for mapped in (False, True):
        np.testing.assert_array_equal(read_cube(path, mapped=mapped).values, VALUES)


@pytest.mark.parametrize(
    ("extra", "values", "scale"),
    [
        ("", VALUES, None),
        ("z plot titles = {wavelength [µm]!N, reflectance [%*100]}", VALUES, 10_000),
        ("reflectance scale factor = 1000.0", VALUES, 1000),
        ("data type = 4", (VALUES / 1000).astype("f4"), 1),
        ("data type = 4", VALUES.astype("f4"), None),
    ],
)
def test_reflectance_is_told_from_counts(tmp_path, extra, values, scale):
    assert read_cube(saved(tmp_path, HEADER + extra, values.tobytes())).reflectance_scale == scale


@pytest.mark.parametrize(
    ("written", "time"),
    [
        ("08/15/2017, \n Time: 5:57:02.65 P, ", "2017-08-15T17:57:02.65"),
        ("08/15/2017, \n Time: 12:01:02.5 A, ", "2017-08-15T00:01:02.5"),
        ("08/15/2017, \n Time: 12:01:02 PM", "2017-08-15T12:01:02"),
        ("08/15/2017, \n Time: 13:01:02,25", "2017-08-15T13:01:02.25"),
        ("\n Time: ", None),
        ("19/19/2017, \n Time: 5:57:02.65 P", None),
    ],
)
def test_the_time_of_the_shot_is_read_from_the_description(tmp_path, written, time):
    header = read_header(saved(tmp_path, HEADER + "description = {\n Date: " + written + "}"))
    assert header.local_time == (time and datetime.fromisoformat(time))


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("", "not an ENVI header"),
        ("NROWS 4\nNCOLS 5", "not an ENVI header"),
        (HEADER.replace("lines = 4\n", ""), 'no "lines"'),
        (HEADER.replace("= 4", "= -4"), "not a whole number"),
        (HEADER.replace("bsq", "bup"), "interleave"),
        (HEADER.replace("= 12", "= 6"), "data type"),
        (HEADER + "byte order = 2", "byte order"),
        (HEADER + "reflectance scale factor = 1e-99", "out of range"),
        (HEADER + "file compression = 1", "compressed"),
        (HEADER.replace(", 762", ""), "2 wavelengths for 3 bands"),
        (HEADER.replace("450, 698, 762", "0,45, 0,698, 0,762"), "decimal commas"),
        (HEADER.replace("698", "nan"), "wavelengths"),
        (HEADER.replace("}", ""), "never closed"),
        (HEADER.replace("= 4", "= 4000000000"), "4 GB"),
        (HEADER + ";" * MAX_HEADER_BYTES, "256 kB"),
        (HEADER.replace("= 4", "= 5"), "truncated"),
        (HEADER.replace("= 5", "= 4"), "describes only"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_faulty_header_is_refused_with_its_cause(tmp_path, header, cause):
    with pytest.raises(InputError, match=cause):
        read_cube(saved(tmp_path, header))


def test_a_missing_half_is_named(tmp_path):
    saved(tmp_path, names=("a.hdr", "b.cue"))
    with pytest.raises(InputError, match="no data file"):
        read_cube(tmp_path / "a.hdr")
    with pytest.raises(InputError, match="no ENVI header"):
        read_cube(tmp_path / "b.cue")


def test_a_cube_outlives_its_file(tmp_path):
    cube = read_cube(saved(tmp_path))
    (tmp_path / "x.cue").write_bytes(b"")
    np.testing.assert_array_equal(cube.values, VALUES)


def test_a_rewritten_header_is_read_afresh(tmp_path):
    read_cube(saved(tmp_path))
    assert read_cube(saved(tmp_path, HEADER.replace("698", "702"))).wavelengths_nm[1] == 702


KEYS = ["bands", "lines", "data type", "byte order", "header offset", "wavelength", "bbl", "description", "interleave"]
SCRAPS = st.text("0123456789{},;=.-e \nabnp/:", max_size=24)


@settings(max_examples=300)
@given(st.sampled_from([*KEYS, "reflectance scale factor"]), SCRAPS, st.integers(0, len(HEADER)), st.binary(max_size=3))
def test_a_damaged_header_is_read_or_refused(scratch, key, value, at, noise):
    text = f"{HEADER}{key} = {value}".encode()
    try:
        cube = read_cube(saved(scratch, text[:at] + noise + text[at:]))
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert cube.wavelengths_nm.shape == cube.values.shape[:1]


@pytest.mark.realdata
def test_the_real_cubert_frame_has_its_panel_where_its_readme_says(shared):
    cube = read_cube(shared / "data/cubert_frame/Auto017.cue")
    assert cube.values[[0, 25, 87], 31, 24].tolist() == [6639, 9747, 10905]
    assert (cube.reflectance_scale, cube.wavelengths_nm[0], cube.wavelengths_nm[-1]) == (10_000, 450, 998)
    highres = read_header(shared / "data/cubert_frame/Auto017_highres.hdr")
    assert highres.wavelengths_nm[:2].tolist() == [0, 450]
    assert highres.bad_bands == (0, *range(126, 139))
    assert highres.local_time == datetime.fromisoformat("2017-08-15T17:57:02.65")


@pytest.mark.realdata
def test_other_writers_files_are_read_or_refused(shared):
    folder = shared / "data/envi"
    assert read_cube(folder / "headwall/darkReference").values.shape == (978, 1, 1600)
    assert read_header(folder / "headers/hylite_uppercase_BSQ.hdr").shape == (450, 31, 168)
    faults = {"arcgis_not_envi": "not an ENVI", "interleave_bup": "bup", "short_wavelengths": "wavelengths for 978"}
    for name, cause in faults.items():
        with pytest.raises(InputError, match=cause):
            read_header(folder / f"headers/plantcv_{name}.hdr")
