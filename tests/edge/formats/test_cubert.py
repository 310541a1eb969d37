from datetime import datetime
from pathlib import Path

import pytest

from edge.formats.cubert import find_shots, shot_name, shot_time

FOLDER = Path("frames")
EXPORT = ["A1.cub", "A1.cue", "A1.hdr", "A1.jpg", "A1_PAN.tiff", "A1_highres.hdr"]


def names(shot):
    return [path and path.name for path in (shot.header, shot.data, shot.pan, shot.highres_header)]


def test_a_full_export_is_one_shot():
    (shot,) = find_shots(FOLDER, [*EXPORT, "._A1.hdr", "notes.txt"])
    assert (shot.name, names(shot)) == ("A1", ["A1.hdr", "A1.cue", "A1.jpg", "A1_highres.hdr"])
    assert {shot_name(file) for file in EXPORT} == {"A1"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["A1.HDR", "A1", "A1_pan.TIF"], ["A1.HDR", "A1", "A1_pan.TIF", None]),
        (["A1.dat.hdr", "A1.dat", "A1.png"], ["A1.dat.hdr", "A1.dat", "A1.png", None]),
        (["A1.cub", "A1_highres.hdr"], ["A1_highres.hdr", "A1.cub", None, "A1_highres.hdr"]),
        (["A1.hdr", "A1.cub", "A1_highres.hdr"], ["A1.hdr", None, None, "A1_highres.hdr"]),
    ],
)
def test_other_and_unfinished_exports_are_one_shot_too(files, expected):
    (shot,) = find_shots(FOLDER, files)
    assert (shot.name, names(shot)) == ("A1", expected)


def test_the_time_comes_from_the_highres_header(tmp_path):
    header = "ENVI\nsamples = 1\nlines = 1\nbands = 1\ndata type = 12\ninterleave = bsq\n"
    (tmp_path / "A1.hdr").write_text(header)
    assert shot_time(find_shots(tmp_path)[0]) is None
    (tmp_path / "A1_highres.hdr").write_text(header + "description = {\n Date: 03/04/2026, \n Time: 11:05:09.10 A, }")
    assert shot_time(find_shots(tmp_path)[0]) == datetime.fromisoformat("2026-03-04T11:05:09.1")
