import json
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.errors import InputError
from edge.formats.results import read_results, write_results
from edge.records.survey import Mosaic
from tests.edge.link.flights import SUMMARY, evidence, tree

SAMPLE = Path(__file__).parents[2] / "samples/results-1"
TREES = [tree(2, "suspect"), tree(1), tree(3, "retracted")]
MOSAIC = Mosaic(np.random.default_rng(0).integers(0, 255, (20, 30, 4), np.uint8), -23.502, -46.603, -23.5, -46.6)


@pytest.fixture
def folder(tmp_path):
    looks = [evidence(number, 100 * number) for number in (1, 2, 3)]
    write_results(tmp_path / "果园 1", TREES, looks, SUMMARY, MOSAIC, MOSAIC.image[..., :3])
    return tmp_path / "果园 1"


def test_results_come_back_without_retracted_trees(folder):
    results = read_results(folder)
    assert [(one.id, one.status, one.probability) for one in results.trees] == [
        (one.id, one.status, one.probability) for one in (TREES[1], TREES[0])
    ]
    assert results.summary == SUMMARY
    assert [look.tree_id for look in results.evidence] == [1, 2]
    for look in results.evidence:
        written = evidence(look.tree_id, 100 * look.tree_id)
        assert np.array_equal(look.patch, written.patch)
        assert np.array_equal(look.spectrum, written.spectrum)
        assert (look.thumbnail_jpeg, look.pixel_m) == (written.thumbnail_jpeg, written.pixel_m)
    mosaic = results.mosaic
    assert np.array_equal(mosaic.image, MOSAIC.image)
    assert (mosaic.south, mosaic.west, mosaic.north, mosaic.east) == pytest.approx(
        (-23.502, -46.603, -23.5, -46.6), abs=1e-9
    )


def test_the_map_puts_longitude_first_and_names_the_corner_on_every_tree(folder):
    features = json.loads((folder / "trees.geojson").read_text())["features"]
    assert features[0]["geometry"]["coordinates"] == pytest.approx([tree(1).lon, tree(1).lat], abs=1e-8)
    assert [(one["properties"]["corner"], one["properties"]["class"]) for one in features] == [
        ("northeast", "healthy"),
        ("northeast", "diseased"),
    ]


@pytest.mark.skipif(not shutil.which("gdalinfo"), reason="needs GDAL's programs")
def test_gdal_puts_the_mosaic_in_its_place(folder):
    corners = json.loads(subprocess.check_output(["gdalinfo", "-json", folder / "mosaic.png"]))["cornerCoordinates"]
    assert corners["upperLeft"] + corners["lowerRight"] == pytest.approx([-46.603, -23.5, -46.6, -23.502], abs=1e-7)


def test_writing_again_leaves_nothing_of_the_earlier_run(folder):
    write_results(folder, [], [], SUMMARY, None, None)
    assert [path.name for path in folder.iterdir()] == ["trees.geojson"]
    assert read_results(folder).trees == []


def test_a_newer_folder_is_refused_by_name(folder):
    (folder / "trees.geojson").write_text('{"grovewatch": {"version": 2, "summary": 0}, "features": [0]}')
    with pytest.raises(InputError, match="newer tree map, version 2"):
        read_results(folder)


@pytest.mark.parametrize("name", ["trees.geojson", "evidence.npy", "mosaic.png", "mosaic.pgw"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_file_cut_short_is_named(folder, name, share, capfd):
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=name):
        read_results(folder)
    assert not capfd.readouterr().err


@settings(max_examples=200)
@given(st.sampled_from(sorted(path.name for path in SAMPLE.iterdir())), st.integers(0, 400), st.binary(max_size=4))
def test_a_mangled_file_is_refused_or_read(tmp_path_factory, name, at, inserted):
    folder = shutil.copytree(SAMPLE, tmp_path_factory.mktemp("mangled") / "results")
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[:at] + inserted + content[at + len(inserted) :])
    with suppress(InputError):
        assert len(read_results(folder).trees) == 2


def test_the_stored_sample_of_version_1_opens_with_its_journal():
    results = read_results(SAMPLE)
    assert (results.flight.name, [one.frame for one in results.footprints]) == ("sample", ["f0"])
    assert [(one.id, one.row, one.tree, one.status) for one in results.trees] == [
        (1, 1, 2, "healthy"),
        (2, 1, 3, "suspect"),
    ]
    assert results.evidence[1].spectrum.tolist() == [0.125, 0.25, 0.5]
    assert results.mosaic.north == pytest.approx(23.502)
