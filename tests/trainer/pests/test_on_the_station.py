"""What the commands write, as the station's page shows it."""

import datetime
import json
import re

import pytest
from playwright.sync_api import expect

from ground.station import running_station
from tests.ground.made import Grove
from tests.ground.page.browser import PATIENCE_MS, chromium
from tests.trainer.pests.made import row_of, save


def test_counts_and_forecasts_reach_the_pests_tab_as_the_commands_gave_them(tmp_path, grovewatch):
    days = [datetime.date(2026, 3, 2) + datetime.timedelta(weeks=week) for week in range(7)]
    photos = [save(tmp_path / "photos" / f"IMG_{day:%Y%m%d}.jpg", row_of(at + 1)) for at, day in enumerate(days)]
    block, results = tmp_path / "block", Grove().fly().write(tmp_path / "results")
    grovewatch("pests", "count", *photos, "--out", block)
    with running_station(tmp_path / "store", results=(results,)) as station, chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.goto(station.url)
        page.get_by_role("button", name="Pests").click()
        for target in ("count", "density"):
            options = "--target", target, "--out", block, "--overwrite", "--json"
            given = json.loads(grovewatch("pests", "forecast", block / "counts.csv", *options).stdout)["forecast"]
            page.get_by_label("Add a report").set_input_files([block / "counts.json", block / "forecast.json"])
            card = page.locator("#forecast")
            expect(card).to_contain_text(target, timeout=PATIENCE_MS)
            expect(card).to_contain_text(given["period"])
            expect(page.locator("#counts b")).to_have_text(list("7654321"))
            shown = re.findall(r"\d[\d.]*", " ".join(card.locator("p").all_inner_texts()))[:3]
            assert list(map(float, shown)) == pytest.approx([given[key] for key in ("value", "low", "high")], rel=0.06)
