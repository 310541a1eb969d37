import io
import json
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import InputError
from edge.formats.outline import MAX_BYTES, MAX_CORNERS, read_outline
from tests.capped import capped
from tests.edge.made_mavlink import damaged

CORNERS = [[23.4995, 114.4694], [23.4995, 114.4704], [23.5001, 114.4704], [23.5001, 114.4694]]
RING = [[lon, lat, 0] for lat, lon in CORNERS + CORNERS[:1]]
POLYGON = {"type": "Polygon", "coordinates": [RING]}
FEATURE = {"type": "Feature", "properties": {"name": "北坡"}, "geometry": POLYGON}
COORDINATES = "<coordinates>\n" + "\n".join(", ".join(map(str, point)) for point in RING) + "</coordinates>"
KML = '<?xml version="1.0" encoding="UTF-8"?><kml xmlns="http://www.opengis.net/kml/2.2">{}</kml>'
POLYGON_KML = KML.format(
    f"<Polygon><outerBoundaryIs><LinearRing>{COORDINATES}</LinearRing></outerBoundaryIs></Polygon>"
)
CSV = "lat,lon\n" + "".join(f"{lat},{lon}\n" for lat, lon in CORNERS)


def zipped(text):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("doc.kml"), text, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def plan(items=(), fences=()):
    return {"fileType": "Plan", "mission": {"items": items}, "geoFence": {"polygons": fences}}


FORMS = {
    "bare.geojson": POLYGON,
    "北坡 block.GEOJSON": {"type": "FeatureCollection", "features": [FEATURE]},
    "multi.json": {"type": "MultiPolygon", "coordinates": [[RING, RING[:3]]]},
    "walked.geojson": {"type": "LineString", "coordinates": RING},
    "polygon.kml": POLYGON_KML,
    "path.kml": KML.format(f"<LineString>{COORDINATES}</LineString>"),
    "earth.kmz": zipped(POLYGON_KML),
    "survey.plan": plan(items=[{"command": 22}, {"polygon": CORNERS}]),
    "fence.plan": plan(fences=[{"inclusion": True, "polygon": CORNERS}, {"inclusion": False, "polygon": []}]),
    "plain.csv": CSV,
    "european.csv": "\ufeffBlock 7\r\n\r\n" + CSV.replace(",", ";").replace(".", ",").replace("\n", "\r\n\r\n").upper(),
    "named.txt": "Longitude (°)\t纬度\n" + "".join(f"{lon}\t{lat}\n" for lat, lon in CORNERS),
}


def as_bytes(content):
    return (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outlines")

    def save(content, name="block"):
        (folder / name).write_bytes(as_bytes(content))
        return folder / name

    return save


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_corners(saved, name):
    assert read_outline(saved(FORMS[name], name)).tolist() == CORNERS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"type": "FeatureCollection", "features": [FEATURE, FEATURE]}, "holds 2 outlines"),
        ({"type": "Point", "coordinates": RING[0]}, "holds no outlines"),
        ({"type": "Polygon", "coordinates": [CORNERS]}, "not swapped"),
        ("x,y\n241600,2601000\n241700,2601000\n241700,2601100\n", "WGS 84"),
        (CSV.replace("23.5001,114.4704", ",114.4704"), "corner 3 is blank"),
        (CSV.replace("lon", "east"), "headed 'lon'"),
        ("lat,lon\n1,2\n1,3\n", "has 2 corners"),
        ("lat,lon\n" + "".join(f"1,{step / 1e4}\n" for step in range(MAX_CORNERS + 1)), "has 2001 corners"),
        (plan() | {"geoFence": 7}, "not an outline"),
        (POLYGON_KML[:-9], "not an outline"),
        (zipped(POLYGON_KML)[:40] + bytes(9) + zipped(POLYGON_KML)[49:], "cannot be unpacked"),
        (zipped(POLYGON_KML)[:50] + zipped(POLYGON_KML)[51:], "cannot be unpacked"),
        (zipped(POLYGON_KML)[:-30], "cannot be unpacked"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_bad_outline_is_refused_by_its_cause(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read_outline(saved(content))


ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" " * (MAX_BYTES + 1), "larger than 4 MB"),
        (zipped(" " * (MAX_BYTES + 1)), "no KML of up to 4 MB"),
        ('{"features":' + "[" * 1_000_000, "not an outline"),
        (f'<!DOCTYPE kml [<!ENTITY e0 "grove">{ENTITIES}]><kml>&e10;</kml>', "not an outline"),
    ],
    ids=["large", "large when unpacked", "deep", "large when expanded"],
)
def test_a_huge_outline_is_refused_cheaply(grovewatch, saved, tmp_path, content, cause):
    assert cause in grovewatch("plan", saved(content), "--out", tmp_path, status=2, **capped(400, 10)).stderr


@given(st.sampled_from([as_bytes(form) for form in FORMS.values()]).flatmap(damaged))
def test_damage_gives_corners_or_a_refusal(saved, content):
    with suppress(InputError):
        corners = read_outline(saved(content))
        assert len(corners) >= 3
        assert (abs(corners) <= (90, 180)).all()
