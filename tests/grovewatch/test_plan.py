import json

import pytest


@pytest.fixture
def block(tmp_path):
    (path := tmp_path / "北坡 block.csv").write_text(
        "lat,lon\n23.5,114.47\n23.5,114.472\n23.501,114.472\n23.501,114.47\n"
    )
    return path


def test_it_writes_a_plan_for_each_battery_and_says_what_comes_next(grovewatch, block, tmp_path):
    lines = grovewatch("plan", block, cwd=tmp_path).stdout.splitlines()
    assert sorted(path.name for path in (tmp_path / "plans").iterdir()) == ["sortie-01.plan", "sortie-02.plan"]
    assert "no terrain or obstacles" in lines[-2]
    assert lines[-1].startswith("Next:")


def test_earlier_plans_stay_unless_asked_and_then_none_is_left_over(grovewatch, block, tmp_path):
    command = ("plan", block, "--out", tmp_path / "plans", "--json")
    assert json.loads(grovewatch(*command).stdout)["batteries"] == 2
    assert "earlier results" in grovewatch(*command, status=2).stderr
    (settings := tmp_path / "aircraft.toml").write_text("[camera]\nfov_deg = 30\n")
    higher = ("--settings", settings, "--height", 130, "--max-height", 150, "--home", "23.4999, 114.4701")
    facts = json.loads(grovewatch(*command, *higher, "--overwrite").stdout)
    assert (facts["footprint_m"], facts["home"]) == (68.06, [23.4999, 114.4701])
    assert [str(path) for path in (tmp_path / "plans").iterdir()] == facts["plans"]


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [("--height", 20, "outside 30 to 120 m"), ("--overlap", 0.75, "from 55 to 95"), ("--home", "here", "no latitude")],
)
def test_a_bad_option_gets_one_line_and_no_plan(grovewatch, block, tmp_path, option, value, cause):
    assert cause in grovewatch("plan", block, option, value, cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "plans").exists()


@pytest.mark.realdata
def test_a_real_qgroundcontrol_survey_serves_as_the_outline(grovewatch, shared, tmp_path):
    survey = shared / "data/telemetry/qgroundcontrol_sample_with_survey.plan"
    facts = json.loads(grovewatch("plan", survey, "--out", tmp_path, "--json").stdout)
    assert (facts["area_ha"], facts["batteries"]) == (pytest.approx(0.186, abs=0.005), 1)
