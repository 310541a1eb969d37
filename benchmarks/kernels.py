"""Raw counts to scores on one core, beside NumPy, onnxruntime and each model's own library.

    python -m benchmarks.kernels [FLIGHT]

The flight gives the frame and, in its training.csv, the models. Without one it is the reference flight at ../shared,
or a simulated one where that is absent. Every rival's scores are checked against the kernel's before it is timed.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import cycle
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.rivals import NumpyRival, svm_operator
from benchmarks.timing import best_of, duration, report, side_by_side
from edge.arrays import Floats
from edge.formats.envi import read_cube
from edge.formats.flight import read_flight, read_references
from edge.formats.model import Model
from edge.pipeline.bands import match_bands
from edge.pipeline.calibration import Calibration
from edge.pipeline.scoring import canopy_mask, make_scorer
from edge.pipeline.scoring.scorer import CANOPY_NM
from edge.records.frame import Cube
from trainer.options import Options
from trainer.search.kinds import KINDS
from trainer.tables.labelled import read_samples
from trainer.train import Trained, train_model

REFERENCE_FLIGHT = Path(__file__).parents[2] / "shared/flights/field"
SIDES = (50, 410, 1000)
TWO_BANDS_NM = (698.0, 762.0)

Rivals = dict[str, Callable[[], Floats]]


def main(folder: Path) -> None:
    flight = read_flight(folder)
    references = read_references(flight.settings, folder)
    assert references, "the benchmark starts from raw counts"
    headers = [timed.shot.header for timed in flight.shots]
    cubes = (read_cube(headers[len(headers) // 2]), *references)
    samples = read_samples(folder / "training.csv")
    _reading(headers, *cubes)
    for kind in ("lr", "svm"):
        _two_bands(train_model(samples, Options(kind=kind, bands="698,762")), cubes)
    for kind in KINDS:
        _each_kind(train_model(samples, Options(kind=kind, bands="all")), *cubes)


def _reading(headers: list[Path], cube: Cube, dark: Cube, white: Cube) -> None:
    calibration, paths = Calibration.from_references(dark, white, 0.99), cycle(headers)
    groups = [np.arange(first, first + 6) for first in range(10, 110, 20)]
    print(f"The frame is {canopy_mask(calibration, cube).mean():.0%} canopy.")
    for label, call in {
        "read a cube from the page cache": lambda: read_cube(next(paths)),
        "mean planes, 5 groups of 6 bands": lambda: calibration.mean_planes(cube, groups),
        "window of 7×7, every band": lambda: calibration.window(cube, slice(3, 10), slice(5, 12)),
    }.items():
        report(f"{label}, µs", 1e6 * best_of(call))


def _two_bands(trained: Trained, cubes: tuple[Cube, ...]) -> None:
    model = trained.model
    for side in SIDES:
        cube, dark, white = (_tiled(each, side) for each in cubes)
        calibration = Calibration.from_references(dark, white, 0.99)
        numpy = NumpyRival(model.card.wavelengths_nm, calibration, cube)
        rivals: Rivals = {"onnxruntime": partial(numpy.through, _by_graph(model))}
        targets = {}
        if model.card.kind == "lr":
            rivals["NumPy"] = partial(numpy.logistic, model)
            targets = {"NumPy": 5, "onnxruntime": 10}
        elif side == SIDES[0]:
            rivals["onnxruntime's SVM operator"] = partial(numpy.through, svm_operator(model))
            targets = dict.fromkeys(rivals, 500)
        for name, ratio in _race(f"{trained.winner}, {side}×{side}", model, calibration, cube, rivals).items():
            report(f"  times as fast as {name}", ratio, at_least=targets.get(name))


def _each_kind(trained: Trained, cube: Cube, dark: Cube, white: Cube) -> None:
    model, calibration = trained.model, Calibration.from_references(dark, white, 0.99)
    for_graph = NumpyRival(model.card.wavelengths_nm, calibration, cube)
    for_library = NumpyRival(tuple(trained.problem.wavelengths_nm), calibration, cube)
    alerts = model.card.alerts.astype(np.float32)
    rivals: Rivals = {
        "onnxruntime": partial(for_graph.through, _by_graph(model)),
        "its library": lambda: for_library.through(lambda spectra: trained.pipeline.predict_proba(spectra) @ alerts),
    }
    ratios = _race(str(trained.winner), model, calibration, cube, rivals)
    report("  times as fast as the faster", min(ratios.values()), at_least=2)


def _race(title: str, model: Model, calibration: Calibration, cube: Cube, rivals: Rivals) -> dict[str, float]:
    """Each rival's time over the kernel's."""
    scorer = make_scorer(model, calibration, cube)
    scores = scorer.score(cube).ravel()
    theirs = np.array([rival() for rival in rivals.values()])
    difference, masked_otherwise = np.nanmax(np.abs(theirs - scores)), np.mean(np.isnan(theirs) != np.isnan(scores))
    assert difference < 0.005 and masked_otherwise < 0.001, f"{title}: a rival does another job"
    seconds = side_by_side({"kernel": lambda: scorer.score(cube), **rivals})
    times = ", ".join(f"{name} {duration(each)}" for name, each in seconds.items())
    print(f"{title}: {times}; scores agree to {difference:.0e}")
    return {name: seconds[name] / seconds["kernel"] for name in rivals}


def _by_graph(model: Model) -> Callable[[Floats], Floats]:
    alerts = model.card.alerts.astype(np.float32)
    return lambda spectra: model.run(spectra) @ alerts


def _tiled(cube: Cube, side: int) -> Cube:
    """Repeated to a larger size, without the bands that no rival reads: with them, the references take a gigabyte."""
    bands = np.sort(match_bands([*CANOPY_NM, *TWO_BANDS_NM], cube.wavelengths_nm, cube.source))
    _, lines, samples = cube.values.shape
    values = cube.values[np.ix_(bands, np.arange(side) % lines, np.arange(side) % samples)]
    return replace(cube, values=values, wavelengths_nm=_shared(tuple(cube.wavelengths_nm[bands])))


@cache
def _shared(wavelengths_nm: tuple[float, ...]) -> Floats:
    """One array for frames and references, as there is when they are read from files with one header."""
    return np.array(wavelengths_nm)


if __name__ == "__main__":
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        chosen = Path(sys.argv[1]) if sys.argv[1:] else REFERENCE_FLIGHT
        if not sys.argv[1:] and not chosen.is_dir():
            chosen = Path(scratch, "flight")
            subprocess.run([sys.executable, "-m", "grovewatch", "simulate", chosen], check=True, capture_output=True)
        main(chosen)
