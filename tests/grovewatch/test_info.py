import json

import pytest

from edge.formats.envi import write_cube
from tests.edge.made_models import make_model, orchard, photograph


def test_a_cube_is_described_with_or_without_its_data(grovewatch, tmp_path):
    write_cube(tmp_path / "a.hdr", photograph(orchard())[0])
    facts = json.loads(grovewatch("info", tmp_path / "a.cue", "--json").stdout)
    assert [facts[key] for key in ("lines", "samples", "bands", "first_nm", "last_nm")] == [12, 16, 138, 450, 998]
    assert facts["values"] == "raw counts"
    (tmp_path / "a.jpg").write_bytes(b"the pan image")
    assert "a picture" in grovewatch("info", tmp_path / "a.jpg", status=2).stderr
    (tmp_path / "a.cue").write_bytes(b"short")
    assert "truncated" in grovewatch("info", tmp_path / "a.hdr", status=2).stderr
    (tmp_path / "a.cue").unlink()
    assert "data file beside" in grovewatch("info", tmp_path / "a.hdr").stdout


def test_a_models_text_stays_text(grovewatch, tmp_path):
    (tmp_path / "m.onnx").write_bytes(make_model(classes=("healthy", "[red]\x1b[2Jsick")).graph)
    printed = grovewatch("info", tmp_path / "m.onnx").stdout
    assert "698, 762" in printed
    assert "[red] [2Jsick" in printed


def test_what_is_absent_or_unknown_is_refused(grovewatch, tmp_path):
    assert "no such file" in grovewatch("info", tmp_path / "a.hdr", status=2).stderr
    (tmp_path / "a.txt").write_text("words")
    assert "not a kind of file" in grovewatch("info", tmp_path / "a.txt", status=2).stderr


@pytest.mark.realdata
def test_logs_and_flights_go_to_their_own_readers(grovewatch, shared):
    for name in ("quad_auto_2014.tlog", "copter32_dataflash_2014.bin"):
        assert json.loads(grovewatch("info", shared / "data/telemetry" / name, "--json").stdout)["positions"] > 100
    assert json.loads(grovewatch("info", shared / "flights/field", "--json").stdout)["frames"] == 52
