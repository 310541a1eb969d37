"""GDAL's own programs read each export, and find the trees where they stand."""

import csv
import io
import json
import subprocess

import pytest

from edge.errors import InputError
from ground.exports.catalogue import EXPORTS, Order
from ground.survey.edits import BlockEdit, edit_block
from ground.survey.intake import open_results
from ground.survey.walk import to_visit
from tests.ground.made import GRID, Grove, degrees, judge, tree_at

GROVE = Grove(9, 20)
NOTE = '=cmd() <img src=x onerror="alert(1)"> ]]> \x07 黄龙病'


@pytest.fixture
def export(orchard, tmp_path):
    """Two sorties, the second 2 m off, with awkward text wherever a user can type."""
    open_results(orchard, GROVE.fly(1, rows=(1, 6)).write(tmp_path / "south"))
    open_results(orchard, GROVE.fly(2, rows=(4, 9), bias=2j).write(tmp_path / "north"))
    block = orchard.latest_block()
    edit_block(orchard, block, BlockEdit(name="+<b>&", row_names={9: "@<i>"}))
    judge(orchard, tree_at(block, (1, 1)), "diseased", "-HLB", NOTE)

    def write(kind):
        path = tmp_path / f"export{EXPORTS[kind].suffix}"
        path.write_bytes(EXPORTS[kind].make(Order(orchard.store, [block]))[0])
        return path

    return write


def gdal(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def metres_from(number, lon, lat):
    return abs(complex(*GRID.to_metres(lat, lon)) - GROVE.place[number])


@pytest.mark.parametrize(("kind", "layer"), [("geojson", "export"), ("kml", "suspect"), ("gpx", "waypoints")])
def test_gdal_finds_each_suspect_at_its_place_with_its_number_and_corner(export, kind, layer):
    features = json.loads(gdal("ogr2ogr", "-f", "GeoJSON", "/vsistdout/", export(kind), layer))["features"]
    places = {}
    for feature in features:
        fields = {name.lower(): value for name, value in feature["properties"].items()}
        assert "southwest" in str(fields)
        assert "provisional" in str(fields)
        places[fields.get("name") or f"Row {fields['row_name']}, tree {fields['tree']}"] = feature["geometry"][
            "coordinates"
        ]
    for row, tree in GROVE.sick - {(1, 1)}:
        assert metres_from((row, tree), *places[f"Row {'@<i>' if row == 9 else row}, tree {tree}"][:2]) < 0.4


def test_gdal_finds_both_sorties_pictures_under_their_trees(export):
    path = export("geotiff")
    assert "Alpha" in gdal("gdalinfo", path)
    for number, colour in ((min(GROVE.sick), "200 0 0 255"), (max(GROVE.sick), "200 0 0 255")):
        lat, lon = degrees(GROVE.place[number])
        assert gdal("gdallocationinfo", "-valonly", "-wgs84", path, lon, lat).split() == colour.split()


def test_users_text_stays_text(export):
    first = next(csv.DictReader(io.StringIO(export("csv").read_text("utf-8-sig"))))
    assert (first["block"], first["cause"], first["note"]) == ("'+<b>&", "'-HLB", f"'{NOTE}")
    assert metres_from((1, 1), float(first["lon"]), float(first["lat"])) < 0.4
    assert json.loads(export("geojson").read_bytes())["features"][0]["properties"]["note"] == NOTE
    assert "&amp;lt;img" in export("kml").read_text()
    assert "<b>&" not in export("sheet").read_text()


def test_the_plan_passes_over_each_suspect_at_survey_height(export):
    items = json.loads(export("plan").read_bytes())["mission"]["items"]
    waypoints = [item["params"][4:] for item in items if item["command"] == 16]
    assert {height for _, _, height in waypoints} == {50}
    assert all(any(metres_from(number, lon, lat) < 0.4 for lat, lon, _ in waypoints) for number in GROVE.sick)


@pytest.mark.parametrize(("kind", "cause"), [("geotiff", "no mosaic"), ("spectra", "verdict"), ("patches", "verdict")])
def test_what_is_not_there_yet_is_named(orchard, kind, cause):
    GROVE.fly().arrive(orchard)
    with pytest.raises(InputError, match=cause):
        EXPORTS[kind].make(Order(orchard.store, [orchard.latest_block()]))


def test_with_nothing_left_to_inspect_the_gpx_is_refused_and_not_left_empty(export, orchard):
    for stop in to_visit(orchard.latest_block()):
        judge(orchard, stop.tree, "healthy")
    with pytest.raises(InputError, match="no tree is left"):
        export("gpx")
