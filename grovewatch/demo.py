"""The whole product on one simulated flight. This is the one place where the simulator, trainer and station meet."""

import shlex
import shutil
import signal
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from edge.errors import InputError
from edge.formats.results import MOSAIC_NAME, PICTURE_NAME, TREEMAP_NAME
from edge.link.replica import Ended
from edge.link.subscriber import Subscriber
from edge.link.watch import CrewView
from edge.records.survey import Summary, Tree
from edge.service.replay import replay
from grovewatch.progress import progress
from sim.folder import simulate
from sim.scenario import FIELD, seeded
from sim.score import Score, score_map
from sim.training import TRAINING_NAME
from sim.truth import Truth
from trainer.options import Options
from trainer.run import train_file
from trainer.summary import outcome

if TYPE_CHECKING:
    from ground.station import Station

LOOPBACK = "127.0.0.1"
MARKER_NAME = ".grovewatch-demo"
"""Shows that a folder is the demo's own, and that its flight, model, results and store may be replaced."""
STORE_NAME = "survey.sqlite"
"""The demo has a survey store of its own: verdicts on made-up trees must not mix with a grower's."""
LINK_DEADLINE_S = 60.0


def run_demo(out: Path, *, seed: int, speed: float, page: bool) -> None:
    """With `page`, it opens the station in a browser, and serves it until Ctrl-C."""
    _claim(out)
    flight, model, results = out / "flight", out / "model.onnx", out / "results"
    truth = _simulate(flight, seed)
    _train(flight / TRAINING_NAME, model)
    address = _free_address()
    print(f"\n3. Flying at {speed:g} times real time. The crew's end of {address} hears:", flush=True)
    with ExitStack() as stack:
        station = stack.enter_context(_page(out / STORE_NAME, address)) if page else None
        heard = stack.enter_context(_watching(address))

        def landed(_: Summary) -> None:
            try:
                trees = heard.result(LINK_DEADLINE_S)
            except TimeoutError as error:
                raise InputError(
                    address, "the flight's end was never heard", "let loopback through the firewall"
                ) from error
            _report(score_map(truth, trees), results)
            if station:
                station.open_results(results)
                _serve(station.url)

        replay(flight, results, model, publish=address, speed=speed, overwrite=True, on_finished=landed)
    program = "grovewatch" if shutil.which("grovewatch") else str(Path(sys.executable).with_name("grovewatch"))
    command = shlex.join([program, "station", str(results), "--store", str(out / STORE_NAME)])
    print(f"Next: see the map and the walk sheet with `{command}`.")


def _claim(out: Path) -> None:
    if not (out / MARKER_NAME).exists() and out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(out, "it holds files that the demo did not make", "choose another place with --out")
    out.mkdir(parents=True, exist_ok=True)
    (out / MARKER_NAME).touch()
    for earlier in out.glob(f"{STORE_NAME}*"):
        earlier.unlink()


def _simulate(flight: Path, seed: int) -> Truth:
    print("1. Simulating an orchard, and a flight with drifting GNSS, a wrong compass and passing cloud.", flush=True)
    with progress("Rendering") as report:
        simulated = simulate(flight, seeded(FIELD, seed), overwrite=True, progress=report)
    truth = simulated.truth()
    print(f"   {len(simulated)} frames over {truth.row.size} trees, {truth.diseased.sum()} of them diseased.")
    return truth


def _train(table: Path, model: Path) -> None:
    print("\n2. Training on labelled trees from another simulated orchard.", flush=True)
    for line in outcome(train_file(table, model, Options(kind="lr", bands="698,762", group="tree"))):
        print(f"   {line}")


def _free_address() -> str:
    """The link takes two ports in a row."""
    while True:
        with socket.create_server((LOOPBACK, 0)) as first, suppress(OSError, OverflowError):
            port = first.getsockname()[1]
            socket.create_server((LOOPBACK, port + 1)).close()
            return f"tcp://{LOOPBACK}:{port}"


@contextmanager
def _page(store: Path, address: str) -> Iterator["Station"]:
    from ground.station import running_station

    with running_station(store, address) as station:
        print(f"   The live map is at {station.url}", flush=True)
        threading.Thread(target=webbrowser.open, args=(station.url,), daemon=True).start()  # Some browsers block.
        yield station


@contextmanager
def _watching(address: str) -> Iterator[Future[list[Tree]]]:
    """Prints what `watch` would, and gives the map as it came over the link, once the flight has ended."""
    stop = threading.Event()

    def watch() -> list[Tree]:
        view = CrewView()
        with Subscriber(address, trees_only=True) as subscriber:
            while not stop.is_set():
                events = subscriber.poll(0.2)
                for line in view.lines(events):
                    print(f"   {line}", flush=True)
                if any(isinstance(event, Ended) for event in events):
                    stop.set()
            return list(subscriber.trees.values())

    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(watch)
        finally:
            stop.set()


def _report(score: Score, results: Path) -> None:
    caught, false_alerts = score.sick_flagged * score.diseased, score.false_alerts_per_100 * score.trees / 100
    print(
        f"\n4. Against the simulator's truth, it got {score.right} of {score.trees} trees right.",
        f"Found {score.found * score.trees:.0f}, to {score.shape_rms_m:.2f} m among their neighbours,"
        f" and gave {score.numbered_right * score.trees:.0f} the right row and tree number.",
        f"Flagged {caught:.0f} of the {score.diseased} diseased trees, and {false_alerts:.0f} of the others.",
        f"Pictures: {results / PICTURE_NAME} and {results / MOSAIC_NAME}",
        f"Map: {results / TREEMAP_NAME}\n",
        sep="\n   ",
        flush=True,
    )


def _serve(url: str) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(f"The page stays at {url} until you press Ctrl-C.", flush=True)
        while True:
            time.sleep(3600)
