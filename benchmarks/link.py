"""The link on loopback and through a simulated radio, and the cost of writing results."""

import multiprocessing
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from edge.formats.results import write_results
from edge.formats.tables import read_table
from edge.link.pairing import pair
from edge.link.publisher import Publisher
from edge.link.subscriber import Subscriber
from edge.records.health import Health
from edge.records.survey import Mosaic, Tree
from tests.edge.link.flights import SUMMARY, collect, evidence, footprint, tree
from tests.edge.link.relay import Relay, free_address

RADIO_BITS_PER_S = 57_600
FRAMES = 40


def block(views: int = 1) -> list[Tree]:
    return [tree(number, "healthy" if number % 10 else "suspect", views) for number in range(1000, 4750)]


def fly(publisher: Publisher, frame_s: float, published: dict[int, float]) -> None:
    """Each frame updates 30 trees and 8 previews and raises 3 alerts, whose times go in `published`.

    Half way, all 3,750 trees of `block` change at once.
    """
    moved = block(views=2)
    for frame in range(FRAMES):
        time.sleep(frame_s)
        numbers = range(8 * frame, 8 * frame + 30)
        alerts = {*published, *numbers[-3:]}
        seen = [tree(number, "suspect" if number in alerts else "healthy", frame + 1) for number in numbers]
        updates = [*seen, *map(evidence, numbers[-8:]), footprint(frame), SUMMARY]
        published.update(dict.fromkeys(numbers[-3:], time.time()))
        publisher.publish(updates)
        publisher.report(Health(time_s=frame))
        if frame == FRAMES // 2:
            publisher.publish(moved)


def alert_delays_s(folder: Path, bits_per_s: int | None, frame_s: float) -> list[float]:
    address, published, arrived = free_address(), {}, {}

    def has_all(event: object) -> bool:
        if isinstance(event, Tree) and event.status == "suspect" and event.id in published:
            arrived.setdefault(event.id, time.time())
        return len(arrived) == 3 * FRAMES

    with (
        Publisher(address, folder / "keys") as publisher,
        Relay(address, bits_per_s) as relay,
        Subscriber(relay.address, folder / "keys") as subscriber,
    ):
        publisher.begin(folder / f"alerts-{bits_per_s}", "benchmark")
        publisher.publish(block())
        collect(subscriber, Tree)
        threading.Thread(target=fly, args=(publisher, frame_s, published)).start()
        collect(subscriber, has_all, timeout_s=300)
    return [arrived[number] - published[number] for number in published]


def join_late_s(address: str, keys: Path, count: int) -> float:
    start = time.perf_counter()
    with Subscriber(address, keys) as subscriber:
        collect(subscriber, lambda event: isinstance(event, Tree) and event.id == count - 1)
        assert len(subscriber.trees) == count
        return time.perf_counter() - start


def late_joiner_s(folder: Path, count: int) -> float:
    address = free_address()
    station = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with station, Publisher(address, folder / "keys") as publisher:
        publisher.begin(folder / f"late-{count}", "benchmark")
        publisher.publish(map(tree, range(count)))
        publisher.end()
        return float(
            np.median([station.submit(join_late_s, address, folder / "keys", count).result() for _ in range(5)])
        )


def publishing_us(folder: Path) -> tuple[float, float]:
    """Processor time for an update, in frames of 30: on the loop's thread, and on all threads together."""
    frames = [[tree(8 * frame + number, views=frame) for number in range(30)] for frame in range(200)]
    with Publisher(free_address()) as publisher:
        publisher.begin(folder / "cost", "benchmark")
        loop, everything = time.thread_time(), time.process_time()
        for updates in frames:
            publisher.publish(updates)
            time.sleep(0.005)
        return (time.thread_time() - loop) * 1e6 / 6000, (time.process_time() - everything) * 1e6 / 6000


def results_ms(folder: Path, count: int) -> float:
    side = int(60 * count**0.5)  # A tree's share of the ground, at 5 cm a pixel.
    image = cv2.resize(np.random.default_rng(0).integers(0, 255, (side // 7, side // 7, 3), np.uint8), (side, side))
    mosaic = Mosaic(cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), 23.5, 114.4, 23.6, 114.5)
    trees, looks = list(map(tree, range(count))), list(map(evidence, range(count)))
    times = []
    for attempt in range(5):
        start = time.process_time()
        write_results(folder / f"results-{count}-{attempt}", trees, looks, SUMMARY, mosaic, image)
        times.append(time.process_time() - start)
    return 1000 * min(times)


def table_s(folder: Path) -> float:
    path = folder / "spectra.csv"
    spectra = np.random.default_rng(0).random((68_500, 125))
    np.savetxt(path, spectra, "%.4f", ",", header=",".join(map(str, range(450, 950, 4))), comments="")
    start = time.process_time()
    read_table(path).numbers(range(125))
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        pair(folder / "keys", ["station"])
        for name, rate, frame_s, target in (("loopback", None, 0.2, 0.2), ("57,600 bit/s", RADIO_BITS_PER_S, 1, 2)):
            median, most, worst = np.percentile(alert_delays_s(folder, rate, frame_s), [50, 99, 100])
            print(f"alerts, {name}: median {median:.3f} s, 99% {most:.3f} s, worst {worst:.3f} s (target {target} s)")
        print(f"late joiner, 10,000 trees: {late_joiner_s(folder, 10_000):.2f} s (target 2 s)")
        print(f"late joiner, 100,000 trees: {late_joiner_s(folder, 100_000):.2f} s")
        print("an update: {:.1f} µs on the loop, {:.1f} µs in all".format(*publishing_us(folder)))
        for count in (123, 1230):
            print(f"results folder, {count} trees: {results_ms(folder, count):.0f} ms of processor time")
        print(f"a 60 MB spectra table: {table_s(folder):.2f} s of processor time")


if __name__ == "__main__":
    main()
