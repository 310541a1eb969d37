import datetime
import re
from urllib.parse import urlsplit

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from edge.formats.pests import Forecast, PestReport, TrapCount, write_pest_report
from edge.link.publisher import Publisher
from edge.records.health import Health
from ground.station import running_station
from tests.edge.link.relay import free_address
from tests.ground.made import ALONG, MONTH_S, START_S, Grove
from tests.ground.page.browser import PHONE

MARKUP = "<img src=x onerror=alert(1)>"
COUNT_NOTES = "const start = OscillatorNode.prototype.start; window.notes = 0;" \
    "OscillatorNode.prototype.start = function (at) { notes += 1; start.call(this, at); }; 0"  # fmt: skip


@pytest.fixture
def grove():
    grove = Grove(gaps=0)
    grove.sick = {(2, 7), (2, 12), (5, 3)}
    grove.crown_m2[2, 5] = 0.0
    return grove


@pytest.fixture
def results(grove, tmp_path):
    return (grove.fly().write(tmp_path / "results"),)


def give_verdict(page, tree, finding, cause=None, note=None):
    page.get_by_role("button", name=tree).click()
    page.get_by_label(finding, exact=True).check()
    for label, text in (("Cause", cause), ("Note", note)):
        if text:
            page.get_by_role("textbox", name=label).fill(text)
    page.get_by_role("button", name="Save verdict").click()


def test_an_alert_shows_and_sounds_and_a_lost_link_is_plain(visit, grove, tmp_path):
    address, sortie = free_address(), grove.fly()
    with running_station(tmp_path / "store", address) as station:
        page = visit(station)
        expect(page.locator("#link")).to_have_text("No aircraft yet")
        page.evaluate(COUNT_NOTES)
        page.locator("h1").click()
        expect(page.locator("#sound")).to_have_text("Sound on")
        with Publisher(address) as aircraft:
            aircraft.begin(tmp_path / "results", "flight")
            aircraft.publish([replace(sortie.summary, finished=False), *sortie.footprints[:9], *sortie.trees[:20]])
            expect(page.locator("#corner")).to_contain_text("20 trees")
            expect(page.locator("#link")).to_contain_text("Live")
            assert page.evaluate("notes") == 0
            aircraft.publish([*sortie.trees[20:30], *sortie.evidence()])
            page.get_by_role("button", name="Row 2, tree 7").click()
            assert page.evaluate("notes") > 0
            expect(page.locator("#tree")).to_contain_text("Second after the gap at 5")
            expect(page.locator("#spectrum .range")).to_be_visible()
            expect(page.locator(".facts img")).to_have_js_property("naturalWidth", 48)
            aircraft.report(Health(time_s=0, faults=(MARKUP,)))
            expect(page.locator("#banners")).to_contain_text(MARKUP)
        expect(page.locator("#link")).to_have_text(re.compile(r"Link lost · \d+ s"))
        expect(page.locator("#banners")).to_contain_text("out of date")
        expect(page.locator("#health")).to_be_empty()
    expect(page.locator("#link")).to_contain_text("No station")


def test_verdicts_survive_a_restart_even_those_given_while_it_lasts(visit, results, tmp_path):
    with running_station(tmp_path / "store", results=results) as station:
        page = visit(station)
        give_verdict(page, "Row 2, tree 7", "Diseased", MARKUP, f"</q>{MARKUP}")
        expect(page.locator("#trees h2")).to_have_text("2 suspects to inspect")
    give_verdict(page, "Row 5, tree 3", "Healthy")
    expect(page.locator("#banners")).to_contain_text("1 verdict kept on this device")
    with running_station(tmp_path / "store", port=urlsplit(station.url).port) as station:
        expect(page.locator("#trees h2")).to_have_text("1 suspect to inspect")
        page = visit(station)
        page.get_by_role("button", name="Row 2, tree 12").click()
        expect(page.locator("#alike li")).to_have_count(2)
        page.get_by_role("button", name="Back").click()
        page.get_by_role("button", name="Inspected").click()
        page.get_by_role("button", name="Row 2, tree 7").click()
        expect(page.locator("#history q")).to_have_text(f"</q>{MARKUP}")
        page.get_by_role("button", name="Withdraw").click()
        expect(page.locator("#trees h2")).to_have_text("2 suspects to inspect")


def test_a_tree_found_diseased_does_not_look_healthy_when_a_later_flight_misses_it(visit, grove, results, tmp_path):
    grove.sick.remove((2, 7))
    later = grove.fly(3, time_s=START_S + MONTH_S)
    with running_station(tmp_path / "store", results=results) as station:
        page = visit(station)
        give_verdict(page, "Row 2, tree 7", "Diseased", "Canker")
        expect(page.locator("#trees h2")).to_have_text("2 suspects to inspect")
        with station.desk.editing() as orchard:
            assert later.id_of((2, 7)) not in later.arrive(orchard).spot_checks
        page.get_by_role("button", name="Inspected").click()
        expect(page.locator("#trees .entries")).to_have_text("Row 2, tree 7Found diseased · last time: Canker")


def test_the_sheet_follows_the_growers_corner_and_names(visit, results, tmp_path):
    with running_station(tmp_path / "store", results=results) as station:
        page = visit(station)
        expect(page.locator("img.mosaic")).to_be_visible()
        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Block", exact=True).click()
        page.get_by_label("Block's name").fill(MARKUP)
        page.get_by_role("button", name="Save names").click()
        expect(page.locator("h1")).to_have_text(MARKUP)
        page.get_by_role("button", name="northwest").click()
        expect(page.locator("#corner")).to_contain_text("northwest")
        page.get_by_role("button", name="Export").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="GPX").click()
        assert "Row 5, tree 7" in download.value.path().read_text()
        with page.expect_popup() as popup:
            page.get_by_role("link", name="Walk sheet").click()
        sheet = popup.value
        expect(sheet.locator("h1")).to_have_text(f"{MARKUP}: 13 to inspect")
        expect(sheet.locator("body")).to_contain_text("Row 1, tree 1 is at the northwest corner. Numbers are final.")
        expect(sheet.get_by_role("row").filter(has_text="gap at 5").filter(has_text="Suspect").first).to_be_visible()
        origin, sketch = (sheet.locator(part).bounding_box() for part in ("#origin", "svg"))
        assert origin["x"] < sketch["x"] + sketch["width"] / 2
        assert origin["y"] < sketch["y"] + sketch["height"] / 2


def test_a_phone_gets_in_by_the_token_and_everything_fits(visit, results, tmp_path):
    forecast = Forecast(
        quantity="psyllids", period="week 41", value=31, low=12, high=58, method="SVR", beats_naive=True
    )
    counts = tuple(TrapCount(date=datetime.date(2026, 9, day), count=day, photo=MARKUP) for day in (1, 8, 15))
    write_pest_report(tmp_path / "pests.json", PestReport(counts=counts, forecast=forecast))
    with running_station(tmp_path / "store", results=results, phones=True) as station:
        page = visit(station, PHONE)
        assert "token" not in page.url
        page.get_by_role("button", name="Pests").tap()
        page.get_by_label("Add a report").set_input_files(tmp_path / "pests.json")
        expect(page.locator("#forecast")).to_contain_text("12 to 58")
        expect(page.locator("#counts tr")).to_have_count(3)
        for name in ("Pests", "Block", "Export", "Trees", "Row 2, tree 7"):
            page.get_by_role("button", name=re.compile(f"^{name}")).first.tap()
            boxes = [button.bounding_box() for button in page.locator("button:visible, output:visible").all()]
            assert all(box["x"] >= 0 and box["x"] + box["width"] <= 360.5 for box in boxes)
            assert all(button.bounding_box()["height"] >= 44 for button in page.locator("button:visible").all())
            assert page.evaluate("[...document.querySelectorAll('html, main')].every(e => e.scrollWidth <= 360)")


def test_an_unclear_fit_is_settled_on_the_page(visit, tmp_path):
    grove = Grove(9, 30, uniform=True)
    grove.sick = set()
    first = grove.fly(1).write(tmp_path / "first")
    grove.sick = {(5, 15)}
    later = grove.fly(2, rows=(3, 7), trees=(8, 22), bias=1.2 * ALONG, time_s=START_S + MONTH_S)
    with running_station(tmp_path / "store", results=(first, later.write(tmp_path / "later"))) as station:
        page = visit(station)
        expect(page.locator("#trees .entries")).to_contain_text("Unnumbered tree")
        page.get_by_label("Row 5, tree 15").check()
        page.get_by_role("button", name="Lay it so").click()
        expect(page.locator("#trees .entries")).to_have_text("Row 5, tree 15Newly suspect · 50% of the crown")
        expect(page.locator("#question")).to_be_hidden()
