import numpy as np
import pytest

from edge.errors import InputError
from edge.formats.envi import write_cube
from edge.formats.patches import read_patches
from edge.formats.results import write_results
from edge.pipeline.calibration import Calibration
from edge.records.frame import Cube
from edge.records.survey import Evidence, Summary, Tree
from tests.trainer.made_spectra import save
from trainer.extract.run import extract_file
from trainer.tables.labelled import read_samples

NM = np.array([550.0, 698, 762])
IMAGE = np.random.default_rng(0).uniform(0.1, 0.6, (10, 12, 3)).round(3).astype(np.float32)
REGION = ["cube", "line", "sample", "lines", "samples", "label"]


@pytest.fixture
def extract(tmp_path):
    for name, factor in (("a", 1), ("b", 0.5)):
        write_cube(tmp_path / f"{name}.hdr", Cube(np.ascontiguousarray(factor * IMAGE.transpose(2, 0, 1)), NM, 1.0))
    trees = [Tree(id=n, lat=1, lon=1, status="healthy", row=2, tree=n, numbering="final", crown_m2=3) for n in (1, 2)]
    evidence = [Evidence(n, NM, IMAGE[0, 0], IMAGE[:9, :9] / n, 0.35, b"jpeg") for n in (1, 2)]
    write_results(tmp_path / "results", trees, evidence, Summary(method="made"), None, None)

    def run(source, rows, out="out.csv", **options):
        extract_file(
            tmp_path / source, save(tmp_path / "l.csv", rows), tmp_path / out, Calibration.of_reflectance(), **options
        )
        return read_patches(tmp_path / out) if out.endswith(".npz") else read_samples(tmp_path / out)

    return run


def test_points_give_their_pixels(extract):
    samples = extract("a.hdr", [["y", "x", "Label", "tree"], [2, 11, "Healthy", "p"], [9, 0, "hlb", "q"]])
    assert samples.spectra == pytest.approx(IMAGE[[2, 9], [11, 0]])
    assert (samples.labels.tolist(), samples.groups.tolist()) == (["healthy", "hlb"], ["p", "q"])


def test_a_regions_pixels_form_one_group_or_one_mean(extract):
    rows = [REGION, ["a", 1, 2, 2, 3, "healthy"], ["B.hdr", 0, 0, 1, 2, "hlb"]]
    samples = extract(".", rows)
    assert samples.spectra == pytest.approx(np.vstack([IMAGE[1:3, 2:5].reshape(-1, 3), IMAGE[0, :2] / 2]))
    assert len(set(samples.groups[:6])) == 1 and len(set(samples.groups)) == 2
    assert extract(".", rows, mean=True).spectra[0] == pytest.approx(IMAGE[1:3, 2:5].mean(axis=(0, 1)), abs=1e-5)


def test_a_region_is_tiled_and_a_point_is_the_middle_of_its_patch(extract):
    patches = extract("a.hdr", [REGION, ["a", 2, 2, 8, 8, "healthy"]], "out.npz", size=4)
    assert len(patches) == 4 and len(set(patches.groups)) == 1
    assert (patches.reflectance[1] == IMAGE[2:6, 6:10]).all()
    patches = extract("a.hdr", [["line", "sample", "label"], [4, 5, "healthy"]], "out.npz", size=3)
    assert (patches.reflectance[0] == IMAGE[3:6, 4:7]).all()


def test_a_flights_trees_give_their_inner_crowns_or_their_patches(extract):
    rows = [["Block", "Row No.", "Tree No.", "Label"], ["A", 2, 2, "hlb"], ["a", 2, 1, "healthy"]]
    samples = extract("results", rows)
    assert samples.groups.tolist() == ["r2t2"] * 9 + ["r2t1"] * 9
    assert samples.spectra[:9] == pytest.approx(IMAGE[3:6, 3:6].reshape(-1, 3) / 2)
    patches = extract("results", rows, "out.npz", size=5)
    assert (patches.reflectance[1] == IMAGE[2:7, 2:7]).all() and patches.pixel_m == 0.35


@pytest.mark.parametrize(
    ("source", "rows", "message"),
    [
        ("a.hdr", [REGION, ["a", 8, 0, 3, 1, "hlb"]], "line 2 reaches outside a.hdr"),
        (".", [REGION, ["c", 0, 0, 1, 1, "hlb"]], "line 2, column 'cube'"),
        ("a.hdr", [REGION, ["a", 0.5, 0, 1, 1, "hlb"]], "line 2, column 'line'"),
        ("a.hdr", [["line", "label"], [0, "hlb"]], "no column is headed 'sample'"),
        ("results", [["block", "row", "tree", "label"], ["A", 2, 1, "hlb"], ["B", 2, 2, "hlb"]], "maps one block"),
        ("results", [["row", "tree", "label"], [3, 1, "hlb"]], "line 2.*row 3 was not seen"),
        ("results", [["row", "tree", "label"], [2, 1, "hlb"], [2, 1, "healthy"]], "line 3.*another label"),
    ],
)
def test_a_place_that_cannot_be_cut_is_named(extract, source, rows, message):
    with pytest.raises(InputError, match=message):
        extract(source, rows)
