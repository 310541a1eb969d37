"""The station as the crew meets it: the real command, an encrypted link, and the page in Chromium with no GPU."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page

from benchmarks.link import FRAMES, RADIO_BITS_PER_S, block, fly
from benchmarks.timing import report
from edge.link.pairing import pair
from edge.link.publisher import Publisher
from tests.edge.link.flights import SUMMARY, wait_for
from tests.edge.link.relay import Relay, free_address
from tests.ground.made import Grove
from tests.ground.page.browser import LAPTOP, chromium

PATIENCE_S = 300
NOTE_ARRIVALS = """async () => {
  const { state, subscribe } = await import("./state.js");
  Object.assign(window, { drawn: {}, state });
  subscribe(({ trees = [] }) => {
    const fresh = trees.filter((tree) => tree.status === "suspect" && !drawn[tree.sighting]);
    const size = state.trees.size;
    requestAnimationFrame(() => setTimeout(() => {  // Once the frame that shows them is painted.
      for (const tree of fresh) drawn[tree.sighting] ??= Date.now() / 1000;
      drawn[`${size} trees`] ??= Date.now() / 1000;
    }));
  });
}"""
NOTE_FRAMES = """() => {
  window.frames_ms = [];
  const note = (now) => frames_ms.push(now) && requestAnimationFrame(note);
  requestAnimationFrame(note);
}"""


@contextmanager
def crew(browser: Browser, bits_per_s: int | None = None) -> Iterator[tuple[Publisher, Relay, Page]]:
    """An aircraft in flight, and a page on a station that hears nothing until the relay resumes."""
    with tempfile.TemporaryDirectory() as scratch:
        keys, address = Path(scratch) / "keys", free_address()
        pair(keys, ["station"])
        with Publisher(address, keys) as publisher, Relay(address, bits_per_s) as relay:
            relay.stall()
            publisher.begin(Path(scratch) / "results", "benchmark")
            command = [sys.executable, "-m", "grovewatch", "station", relay.address, "--keys", str(keys), "--port", "0"]
            command += ["--store", str(Path(scratch) / "survey.sqlite")]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as station:
                try:
                    with browser.new_context(**LAPTOP) as context:
                        page = context.new_page()
                        page.goto(next(line for line in station.stdout if line.startswith("Next")).split()[-1])
                        page.evaluate(NOTE_ARRIVALS)
                        yield publisher, relay, page
                finally:
                    station.terminate()


def drawn_at_s(page: Page, what: int | str) -> float:
    wait_for(lambda: page.evaluate("what => what in drawn", what) or time.sleep(0.2), PATIENCE_S)
    return page.evaluate("what => drawn[what]", what)


def alert_delays_s(browser: Browser, bits_per_s: int | None, frame_s: float) -> list[float]:
    """From `publish` until the page has painted the alert. Over the radio, the block is still arriving meanwhile."""
    with crew(browser, bits_per_s) as (publisher, relay, page):
        trees, published = block(), {}
        publisher.publish([SUMMARY, *trees])
        relay.resume()
        drawn_at_s(page, trees[0].id if bits_per_s else f"{len(trees)} trees")
        fly(publisher, frame_s, published)
        assert len(published) == 3 * FRAMES
        return [drawn_at_s(page, number) - time_s for number, time_s in published.items()]


def join_late(publisher: Publisher, relay: Relay, page: Page, rows: int, trees: int) -> float:
    """Seconds from the link's opening until the page has painted every tree."""
    sortie = Grove(rows, trees).fly()
    publisher.publish([sortie.summary, *sortie.trees, *sortie.footprints])
    publisher.end()
    start_s = time.time()
    relay.resume()
    return drawn_at_s(page, f"{rows * trees} trees") - start_s


def pan(page: Page) -> tuple[float, float]:
    """The 95th percentile of the milliseconds between frames in a drag, and the processor's to paint after it."""
    meter = page.context.new_cdp_session(page)
    meter.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_ms() -> float:
        metrics = meter.send("Performance.getMetrics")["metrics"]
        return next(1000 * metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    page.mouse.move(400, 400)
    page.mouse.down()
    page.evaluate(NOTE_FRAMES)
    page.mouse.move(520, 320, steps=120)
    between_ms = np.diff(page.evaluate("frames_ms"))
    page.wait_for_timeout(200)  # Or the map glides on.
    before_ms = busy_ms()
    page.mouse.up()
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return float(np.percentile(between_ms, 95)), busy_ms() - before_ms


def main() -> None:
    with chromium() as browser:
        for name, rate, frame_s, target_s in (("loopback", None, 0.5, 0.2), ("57,600 bit/s", RADIO_BITS_PER_S, 1, 2)):
            median_s, most_s = np.percentile(alert_delays_s(browser, rate, frame_s), [50, 99])
            report(f"alert to the page, {name}, median, s", median_s)
            report(f"alert to the page, {name}, 99%, s", most_s, at_most=target_s)
        with crew(browser) as joined:
            report("late joiner, 10,000 trees on the page, s", join_late(*joined, 80, 125), at_most=2)
        with crew(browser) as (publisher, relay, page):
            report("late joiner, 50,000 trees on the page, s", join_late(publisher, relay, page, 160, 313))
            wait_for(lambda: page.evaluate("state.link.ended") or time.sleep(0.2), PATIENCE_S)
            between_ms, paint_ms = pan(page)
            report("panning 50,000 trees, between frames, 95%, ms", between_ms, at_most=34)
            report("panning 50,000 trees, processor time to paint on release, ms", paint_ms)


if __name__ == "__main__":
    main()
