import json
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs
from pyproj import Proj

from edge.errors import InputError
from edge.formats.treemap import write_treemap
from edge.records.survey import Summary, Tree
from sim.flight import SimulatedFlight
from sim.orchard import bearing_axes
from sim.scenario import FIELD
from sim.score import score_map
from sim.truth import read_truth, write_truth

PLANE = Proj(proj="aeqd", lat_0=FIELD.lat, lon_0=FIELD.lon, ellps="WGS84")


def truth_of(**switches):
    return SimulatedFlight(replace(FIELD, gnss_drift_m=0.0, **switches)).truth()


@pytest.fixture(scope="module")
def truth():
    return truth_of(rows=5, trees_per_row=20, gap_share=0.0, diseased_share=0.1)


def map_of(truth, factor=1.0, shift=0j, noise_m=0.0):
    """A map that is right but for a similarity and noise."""
    east, north = PLANE(*truth.lat_lon.T[::-1])
    places = (
        (east + 1j * north) * factor + shift + np.random.default_rng(0).normal(0, noise_m, (east.size, 2)) @ [1, 1j]
    )
    lon, lat = PLANE(places.real, places.imag, inverse=True)
    return [
        Tree(
            id=i,
            lat=float(lat[i]),
            lon=float(lon[i]),
            status="suspect" if truth.diseased[i] else "healthy",
            row=int(truth.row[i]) or None,
            tree=int(truth.tree[i]) or None,
            error_m=1.0,
        )
        for i in range(east.size)
    ]


def flawed(truth):
    """One healthy tree lost, one falsely flagged, one unsure, one misnumbered; one sick tree missed; one ghost."""
    trees, healthy, sick = map_of(truth, 1.01, 0.3j, 0.05), np.flatnonzero(~truth.diseased), truth.diseased.argmax()
    for i, status in zip((*healthy[:3], sick), ("missing", "suspect", "unsure", "healthy"), strict=True):
        trees[i] = structs.replace(trees[i], status=status)
    trees[healthy[3]] = structs.replace(trees[healthy[3]], tree=None)
    return [*trees, structs.replace(trees[50], id=1000, status="suspect", lat=trees[50].lat + 5e-6)]


@settings(max_examples=10)
@given(st.floats(0.96, 1.04), st.floats(-3, 3), st.floats(-0.7, 0.7), st.floats(-0.7, 0.7))
def test_gnss_drift_is_forgiven_in_shape_but_not_in_position(truth, scale, turn_deg, east_m, north_m):
    score = score_map(truth, map_of(truth, scale * np.exp(1j * np.radians(turn_deg)), complex(east_m, north_m)))
    assert (score.found, score.spurious, score.numbered_right, score.right) == (1, 0, 1, 100)
    assert score.shape_rms_m < 1e-3
    assert score.position_rms_m >= math.hypot(east_m, north_m) - 0.02


def test_each_flaw_is_counted(truth):
    score = score_map(truth, flawed(truth))
    assert (score.found, score.spurious, score.unsure, score.numbered_right) == (0.99, 0.01, 0.01, 0.98)
    assert (score.sick_flagged, score.false_alerts_per_100, score.right) == (0.9, 2, 96)
    assert score.shape_rms_m == pytest.approx(0.07, abs=0.015)


def test_a_map_one_tree_off_is_not_forgiven(truth):
    along = complex(*bearing_axes(FIELD.row_heading_deg)[0])
    score = score_map(truth, map_of(truth, shift=FIELD.tree_spacing_m * along))
    assert score.found <= 0.95 and score.numbered_right < 0.1 and score.sick_flagged < 0.5


def test_gnss_bias_is_taken_out_of_position_but_held_against_the_error_radius():
    truth = truth_of(gnss_bias_m=(3.0, -2.0))
    score = score_map(truth, map_of(truth, shift=3 - 2j))
    assert (score.found, score.inside_error_radius) == (1, 0)
    assert score.position_rms_m < 0.01


def test_numbers_may_start_at_another_corner_and_strays_have_none():
    truth = truth_of(stray_trees=2)
    trees = [structs.replace(tree, row=tree.row and FIELD.rows + 1 - tree.row) for tree in map_of(truth)]
    assert score_map(truth, trees).numbered_right == 1


def test_a_block_of_4000_trees_is_laid_on_from_its_middle_outwards():
    truth = truth_of(rows=32, trees_per_row=130)
    score = score_map(truth, map_of(truth, 1.012 * np.exp(0.01j), 0.4, 0.05))
    assert score.trees > 4000 and (score.found, score.numbered_right) == (1, 1)


def test_an_empty_map_finds_nothing(truth):
    score = score_map(truth, [])
    assert (score.found, score.sick_flagged) == (0, 0) and math.isnan(score.shape_rms_m)


@pytest.fixture
def files(truth, tmp_path):
    write_truth(tmp_path / "truth.csv", truth)
    write_treemap(tmp_path / "trees.geojson", flawed(truth), Summary(method="by hand"))
    return tmp_path


def test_the_command_takes_folders_and_refuses_a_flight_with_no_truth(grovewatch, files):
    assert json.loads(grovewatch("score", files, files, "--json").stdout)["found"] == 0.99
    (files / "truth.csv").unlink()
    assert "simulated" in grovewatch("score", files, files, status=2).stderr


@pytest.mark.realdata
def test_the_figures_agree_with_the_reference_scorer(grovewatch, files, shared):
    paths = files / "truth.csv", files / "trees.geojson"
    theirs = json.loads(subprocess.check_output([sys.executable, shared / "tools/score_flight.py", *paths]))
    ours = json.loads(grovewatch("score", *paths, "--json").stdout)
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs, abs=0.002)


def test_a_damaged_truth_is_refused_by_line(files):
    path = files / "truth.csv"
    path.write_bytes(path.read_bytes().replace(b"healthy", b"well"))
    with pytest.raises(InputError, match=r"line \d+.*neither healthy nor diseased"):
        read_truth(path)
