"""The README's field day, through the real commands, the rig and a browser. Each step follows the last one's advice."""

import csv
import json
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect

from sim.scenario import MONTH_S
from sim.truth import read_truth
from tests.edge.service.aircraft import PATIENCE_S, free_port, wait_for
from tests.ground.page.browser import LAPTOP, chromium

pytestmark = pytest.mark.accept

ORCHARD = "--seed 4 --set rows=12 --set trees_per_row=12 --set log_lead_s=5"
SORTIES = {
    "first": "--set diseased_share=0.15 --set part=0,0.55",
    "second": "--set diseased_share=0.15 --set part=0.45,1 --set flight_seed=5",
    "later": "--set diseased_share=0.25 --set flight_seed=6 --set gnss_bias_m=1.8,0.8",
}
RIG_SPEED = 3
SETTINGS = """
[camera]
source = "folder:exports"

[aircraft]
telemetry = "udpin:127.0.0.1:{port}"
"""
MAIN = """
import signal, time
now = time.time
time.time = lambda: now() + {}
from grovewatch.main import main
main()
"""
ROUTINE = re.compile("INFO (waiting|flying|catching up):|To the pilot")


class Computer:
    """A working folder, and a calendar that can be put forward."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.ahead_s = folder, 0

    @contextmanager
    def running(self, command):
        """Until the block is left, which is Ctrl-C."""
        program = Program(self, command)
        try:
            yield program
            program.process.send_signal(signal.SIGINT)
            program.finish()
        finally:
            program.process.kill()

    def run(self, command):
        with self.running(command) as program:
            return program.finish()


class Program:
    def __init__(self, computer, command):
        self.command, self.lines = command, []
        name, *arguments = shlex.split(command)
        assert name == "grovewatch"
        self.process = subprocess.Popen(
            [sys.executable, "-u", "-c", MAIN.format(computer.ahead_s), *arguments], cwd=computer.folder, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
        self._reader = threading.Thread(target=self.lines.extend, args=[self.process.stdout])
        self._reader.start()

    def says(self, text, times=1):
        def said():
            return [line for line in self.lines.copy() if text in line][times - 1 :]

        wait_for(lambda: said() or not self._reader.is_alive(), text)
        assert said(), "".join(self.lines)
        return said()[0]

    def press_enter(self):
        print(file=self.process.stdin, flush=True)

    def finish(self):
        status = self.process.wait(PATIENCE_S)
        if not self.process.stdout.closed:
            self._reader.join()
            self.process.stdout.close()
            print(f"$ {self.command}", *(line.rstrip() for line in self.lines if not ROUTINE.search(line)), sep="\n  ")
        assert status == 0
        return "".join(self.lines)


def advice(said, verb):
    """The command that the last line names."""
    return re.search(rf"grovewatch {verb}\b[^`]*", said.splitlines()[-1])[0]


def write_outline(path, truth):
    (south, west), (north, east) = truth.lat_lon.min(axis=0), truth.lat_lon.max(axis=0)
    ring = " ".join(f"{lon},{lat}" for lon, lat in ((west, south), (east, south), (east, north), (west, north)))
    path.write_text(f"<kml><Polygon><outerBoundaryIs><LinearRing><coordinates>{ring}</coordinates>"
                    "</LinearRing></outerBoundaryIs></Polygon></kml>")  # fmt: skip


def calibrate_and_check(aircraft, command, rig):
    """Returns what `check` said."""
    with aircraft.running(command) as calibrate:
        with aircraft.running(f"{rig} --hold dark") as capped:
            capped.says("On the ground")
            calibrate.says("Cap the lens")
            calibrate.press_enter()
            calibrate.says("white panel")
        with aircraft.running(f"{rig} --hold white") as uncapped:
            uncapped.says("On the ground")
            calibrate.press_enter()
            return aircraft.run(advice(calibrate.finish(), "check"))


def fly(aircraft, flying, rig, page, number):
    with aircraft.running(f"{rig} --speed {RIG_SPEED} --linger 8") as playing:
        wait_for(lambda: "Live" in page.inner_text("#link") and "Camera" in page.inner_text("#health"))
        assert "To the pilot: 'GW" in playing.finish()
    flying.says("is finished", number)
    expect(page.locator("#link")).to_contain_text("Landed")


def fetch_results(aircraft, laptop, page):
    shutil.copytree(
        aircraft.folder / "flights", laptop.folder / "flights", ignore=shutil.ignore_patterns("frames"),
        dirs_exist_ok=True,
    )  # fmt: skip
    assert "running" in laptop.run("grovewatch station flights")
    expect(page.locator("img.mosaic")).to_be_visible()


def print_sheet(page, path):
    """The (row, tree) of each stop, and why it is one."""
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Print the walk sheet").click()
    sheet = popup.value
    expect(sheet.locator("body")).to_contain_text("Row 1, tree 1 is at the southwest corner. Numbers are final.")
    assert sheet.pdf(path=path).startswith(b"%PDF")
    rows = [row.locator("td").all_inner_texts() for row in sheet.locator("tr:has(td.why)").all()]
    sheet.close()
    return {(int(row), int(tree)): why.splitlines()[0] for row, tree, _, why, *_ in rows}


def give_verdict(page, number, why, *, diseased):
    page.get_by_role("button", name="Spot checks" if why == "Spot check" else "Suspects").click()
    page.get_by_role("button").filter(has=page.get_by_text("Row {}, tree {}".format(*number), exact=True)).click()
    page.get_by_label("Diseased" if diseased else "Healthy", exact=True).check()
    if diseased:
        page.get_by_role("button", name="Huanglongbing", exact=True).click()
    page.get_by_role("button", name="Save verdict").click()


def diseased_by_number(truth):
    """As a crew counts on foot, from the southwest corner."""
    corners = [(row, tree) for row in (1, truth.row.max()) for tree in (1, truth.tree.max())]
    row, tree = min(
        corners, key=lambda at: truth.lat_lon[(abs(truth.row - at[0]) + abs(truth.tree - at[1])).argmin()].sum()
    )
    numbers = zip((abs(truth.row - row) + 1).tolist(), (abs(truth.tree - tree) + 1).tolist(), strict=True)
    return dict(zip(numbers, truth.diseased.tolist(), strict=True))


def exported_trees(laptop, name):
    laptop.run(f"grovewatch export csv --out {name}")
    with (laptop.folder / name).open(encoding="utf-8-sig") as file:
        return {(int(row["row"]), int(row["tree"])): row for row in csv.DictReader(file) if row["status"] != "missing"}


def test_a_whole_field_day_and_the_next_a_month_later(tmp_path):
    bench, aircraft, laptop = (Computer(tmp_path / name) for name in ("bench", "aircraft", "crew's laptop 果园"))
    for name, switches in {**SORTIES, "whole": "--set diseased_share=0.15"}.items():
        bench.run(f"grovewatch simulate {name} {ORCHARD} {switches}")
    truth, later_truth = (read_truth(bench.folder / name / "truth.csv") for name in ("whole", "later"))
    sick, sick_later = diseased_by_number(truth), diseased_by_number(later_truth)
    telemetry_port, link_port = free_port(), free_port()
    telemetry, settings = f"udpin:127.0.0.1:{telemetry_port}", aircraft.folder / "aircraft.toml"
    settings.write_text(SETTINGS.format(port=telemetry_port))

    def rig(flight):
        return f"grovewatch rig {bench.folder / flight} --camera exports --telemetry {telemetry}"

    def on_loopback(text):
        return re.sub(r"(0\.0\.0\.0|AIRCRAFT):5555", f"127.0.0.1:{link_port}", text)

    write_outline(laptop.folder / "block.kml", truth)
    planned = laptop.run("grovewatch plan block.kml")
    assert json.loads((laptop.folder / "plans" / "sortie-01.plan").read_bytes())["mission"]["items"]

    paired = on_loopback(laptop.run(advice(planned, "pair")))
    shutil.copytree(laptop.folder / "keys" / "aircraft", aircraft.folder / "keys")
    shutil.copytree(laptop.folder / "keys" / "station", laptop.folder / "station")
    settings.write_text(settings.read_text() + "".join(re.findall(r"(?m)^ +\w+ = .*\n", paired)))
    station_command = re.search("`(grovewatch station .*)`", paired)[1]
    calibrate_command = advice(paired, "calibrate")

    checked = calibrate_and_check(aircraft, calibrate_command, rig("first"))

    with chromium() as browser:
        page, faults = browser.new_page(**LAPTOP), []
        page.on("pageerror", faults.append)

        @contextmanager
        def out_in_the_orchard(checked):
            with ExitStack() as stack:
                station = stack.enter_context(laptop.running(f"{station_command} --port 0"))
                page.goto(station.says("Next: open").split()[-1])
                flying = stack.enter_context(aircraft.running(advice(checked, "fly")))
                assert f"station tcp://127.0.0.1:{link_port}" in flying.says("INFO ready")
                yield station, flying

        with out_in_the_orchard(checked) as (station, flying):
            for number, name in enumerate(("first", "second"), 1):
                fly(aircraft, flying, rig(name), page, number)
                page.screenshot(path=tmp_path / f"{name}.png")
            fetch_results(aircraft, laptop, page)
            expect(page.locator("#corner")).to_contain_text("provisional. If this is the whole block, say so")
            assert flying.says("Numbers are provisional", 2)
            page.get_by_role("button", name="Block", exact=True).click()
            expect(page.locator("#flights li")).to_have_count(2)
            page.get_by_role("button", name="This is the whole block").click()
            page.get_by_role("button", name="Trees", exact=True).click()
            expect(page.locator("#corner")).to_contain_text("Numbers are final")
            page.screenshot(path=tmp_path / "whole.png")
            walk = print_sheet(page, tmp_path / "sheet.pdf")
            for number, why in walk.items():
                give_verdict(page, number, why, diseased=sick[number])
            expect(page.get_by_role("button", name="Inspected")).to_contain_text(str(len(walk)))
            expect(page.locator("#trees h2")).to_have_text("0 suspects to inspect")

        first = exported_trees(laptop, "first.csv")
        exported = laptop.run(advice(station.finish(), "export"))
        laptop.run(advice(exported, "train"))
        shutil.copy(laptop.folder / "model.onnx", aircraft.folder)
        settings.write_text(settings.read_text().replace("[aircraft]", '[aircraft]\nmodel = "model.onnx"'))

        aircraft.ahead_s = laptop.ahead_s = MONTH_S
        checked = calibrate_and_check(aircraft, f"{calibrate_command} --overwrite", rig("later"))
        assert re.search("go +model", checked)
        with out_in_the_orchard(checked) as (station, flying):
            with laptop.running(station_command.replace("station", "watch", 1)) as watch:
                fly(aircraft, flying, rig("later"), page, 1)
                watch.says("The flight has ended")
            fetch_results(aircraft, laptop, page)
            expect(page.locator("#corner")).to_contain_text("newly suspect")
            page.screenshot(path=tmp_path / "later.png")
            later_walk = print_sheet(page, tmp_path / "later.pdf")
        assert faults == []

    later = exported_trees(laptop, "later.csv")
    for kind, name in (("geojson", "a.geojson"), ("kml", "a.kml"), ("gpx", "a.gpx"), ("geotiff", "a.tif")):
        laptop.run(f"grovewatch export {kind} --out {name}")
        subprocess.run(
            ["gdalinfo" if kind == "geotiff" else "ogrinfo", laptop.folder / name], check=True, capture_output=True
        )
    for kind, name in (("plan", "revisit.plan"), ("sheet", "sheet.html"), ("patches", "patches.npz")):
        laptop.run(f"grovewatch export {kind} --out {name}")

    caught = {number for number, why in walk.items() if why == "Suspect" and sick[number]}
    flagged = {number for number, why in later_walk.items() if why != "Spot check"}
    newly = {number for number, why in later_walk.items() if why == "Newly suspect"}
    diseased = {number for number, ill in sick_later.items() if ill}
    fallen = {number for number in diseased if not sick[number]}
    kept = sum(number in later and later[number]["id"] == row["id"] for number, row in first.items())
    print(
        f"\nTwo sorties, no model: {len(first.keys() & sick.keys())} of {len(sick)} trees at their numbers,"
        f" {len(first.keys() - sick.keys())} others; {len(caught)} of {sum(sick.values())} diseased flagged;"
        f" {len(walk)} verdicts.\nA month later: {kept} trees keep their id; {len(flagged & diseased)} of"
        f" {len(diseased)} diseased flagged, and {len(flagged - diseased)} others; {len(newly & fallen)} of"
        f" {len(fallen)} that fell ill are newly suspect."
    )
    assert len(first.keys() ^ sick.keys()) <= 0.02 * len(sick)
    assert len(caught) >= 0.5 * sum(sick.values())
    assert kept >= 0.99 * len(first)
    assert len(flagged & diseased) >= 0.7 * len(diseased)
    assert len(flagged - diseased) <= 0.05 * len(sick)
    assert len(newly & fallen) >= 0.5 * len(fallen) > 0
    assert all(first[number]["status"] == "healthy" for number in newly)
    assert {number for number, row in later.items() if row["verdict"]} == walk.keys()
