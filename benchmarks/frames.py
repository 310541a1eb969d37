"""What a frame costs on one core: beside the stock script, over a long flight, and over a large block.

python -m benchmarks.frames [stock] [long] [large]

All are timed with the imports done and numba's cache loaded, as the stock script times itself.
"""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import report
from edge.formats.flight import read_flight, read_frame
from edge.formats.model import Model, read_model
from edge.formats.telemetry_log import read_log
from edge.pipeline.survey import Survey
from edge.pipeline.warm_up import warm_up
from edge.records.frame import Frame
from edge.service.outfit import Outfit
from edge.service.replay import replay
from sim.flight import SimulatedFlight
from sim.folder import simulate
from sim.scenario import FIELD, seeded
from tests.accept.scenarios import large_block, long_flight
from tests.flights import survey_of, train_two_bands

SHARED = Path(__file__).parents[2] / "shared"
ROUNDS = 5


def beside_the_stock_script(scratch: Path) -> None:
    flight, script = SHARED / "flights/field", SHARED / "tools/stock_script.py"
    if not script.exists():
        print("The stock script and its flight are not at ../shared.")
        return
    model, frames = read_model(train_two_bands(flight, scratch / "stock.onnx")), len(read_flight(flight).shots)
    stock_s, map_s, whole_s = [], [], []
    for _ in range(ROUNDS):
        done = subprocess.run([sys.executable, script, flight, scratch / "stock", "--register"], capture_output=True)
        stock_s.append(json.loads(done.stdout)["ms_per_frame"] * frames / 1e3)
        map_s.append(_to_the_map(flight, model))
        started_s = time.perf_counter()
        replay(flight, scratch / "results", model, overwrite=True)
        whole_s.append(time.perf_counter() - started_s)
    report("stock_script.py --register, ms a frame", min(stock_s) / frames * 1e3)
    report("From a frame's files to the updated map, ms", min(map_s) / frames * 1e3)
    report("  times as fast", min(stock_s) / min(map_s), at_least=20)
    report("Replay with every output written, ms a frame", min(whole_s) / frames * 1e3)
    report("  times as fast", min(stock_s) / min(whole_s), at_least=10)


def _to_the_map(flight: Path, model: Model) -> float:
    """Seconds to read each frame and update the map, and to refine it at the end; not to cut pictures."""
    recording = read_flight(flight)
    survey = Survey(recording.settings, Outfit.of(recording.settings, flight, model).calibration, model)
    survey.observe(read_log(recording.telemetry))
    total_s = 0.0
    for shot in recording.shots:
        started_s = time.perf_counter()
        survey.add(read_frame(shot))
        total_s += time.perf_counter() - started_s
        survey.develop()
    started_s = time.perf_counter()
    survey.finish()
    return total_s + time.perf_counter() - started_s


def over_a_long_flight(scratch: Path) -> None:
    flight = SimulatedFlight(long_flight(seed=1))
    survey, costs_s, resident = survey_of(flight, _model(scratch)), [], []
    for cost_s in _costs(survey, flight.frames()):
        costs_s.append(cost_s)
        if len(costs_s) % (len(flight) // 10) == 0:
            resident.append((len(survey.trees()), _resident_mb()))
    tenths = [float(np.mean(tenth)) for tenth in np.array_split(costs_s, 10)]
    report(f"First tenth of {len(flight)} frames, ms a frame", 1e3 * tenths[0])
    report("  last tenth over first", tenths[-1] / tenths[0], at_most=1.2)
    report("  slowest frame, ms", 1e3 * max(costs_s))
    report("  memory growth, kB a tree", 1e3 * float(np.polyfit(*np.array(resident).T, 1)[0]))


def over_a_large_block(scratch: Path) -> None:
    """Each block is replayed by the command, which gives its peak memory; and here, which gives a frame's cost."""
    model, scenarios = _model(scratch), (seeded(replace(FIELD, rows=9, trees_per_row=37), 1), large_block(seed=1))
    blocks = {scratch / f"{scenario.rows} by {scenario.trees_per_row}": scenario for scenario in scenarios}
    frames = {folder: len(simulate(folder, scenario)) for folder, scenario in blocks.items()}
    costs_s = dict.fromkeys(blocks, np.inf)
    for folder in [*blocks] * ROUNDS:
        started_s = time.process_time()
        replay(folder, scratch / "block results", model, overwrite=True)
        costs_s[folder] = min(costs_s[folder], (time.process_time() - started_s) / frames[folder])
    for folder, cost_s in costs_s.items():
        report(f"Replay of {folder.name} trees with every output, ms a frame", 1e3 * cost_s)
        command = ["replay", folder, "--model", scratch / "model.onnx", "--out", folder / "results"]
        report("  peak memory of the command, MB", _peak_mb(command), at_most=500)
    small_s, large_s = costs_s.values()
    report("  a frame of the large block over one of the small", large_s / small_s, at_most=1.2)


def _costs(survey: Survey, frames: Iterable[Frame]) -> Iterator[float]:
    for frame in frames:
        started_s = time.process_time()
        survey.add(frame)
        survey.develop()
        yield time.process_time() - started_s


def _model(scratch: Path) -> Model:
    if not (path := scratch / "model.onnx").exists():
        simulate(scratch / "nursery", replace(FIELD, rows=2, trees_per_row=5))
        train_two_bands(scratch / "nursery", path)
    return read_model(path)


def _resident_mb() -> float:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def _peak_mb(arguments: list[object]) -> float:
    """A child inherits its parent's peak, so the command reports its own."""
    code = "import atexit, sys; from grovewatch.main import main\n"
    code += "atexit.register(lambda: print(open('/proc/self/status').read(), file=sys.stderr)); main()"
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return int(done.stderr.split("VmHWM:")[1].split()[0]) / 1e3


if __name__ == "__main__":
    parts = {"stock": beside_the_stock_script, "long": over_a_long_flight, "large": over_a_large_block}
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    warm_up()
    with TemporaryDirectory() as folder, threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part](Path(folder))
