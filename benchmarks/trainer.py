"""The trainer's commands on a table of the citrus study's size and on ten times that, and SPA beside its definition.

    python -m benchmarks.trainer

The tables are made here, with classes that overlap: those that separate cleanly would flatter the SVM.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import duration, report, side_by_side
from tests.trainer.made_spectra import cells, orchard, save
from tests.trainer.steps.plain_spa import plain_spa
from trainer.camera import CAMERA_NM
from trainer.samples import Samples
from trainer.steps.spa import select_bands

STUDY_ROWS, PIXELS_PER_TREE = 3400, 10
SOUND_SHARE = 0.25
"""Of a sick tree's pixels, which carry its label all the same."""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def main(scratch: Path) -> None:
    _spa(_table(STUDY_ROWS))
    costs = []
    for rows in (STUDY_ROWS, 10 * STUDY_ROWS):
        table, model = save(scratch / f"{rows}.csv", cells(_table(rows))), scratch / f"{rows}.onnx"
        costs.append(_run(f"train, {rows} spectra", "train", table, "--out", model))
        _run(f"predict, {rows} spectra", "predict", model, table, "--out", scratch / f"{rows} answers.csv")
    small, large = costs
    report(f"the default on {STUDY_ROWS} spectra of 125 bands, s", small.wall_s, at_most=60)
    report("  peak memory, MB", small.peak_mb, at_most=1000)
    report("  ten times as many take this many times as long", large.wall_s / small.wall_s, at_most=15)


def _table(rows: int) -> Samples:
    shape = {"trees": rows // PIXELS_PER_TREE // 2, "pixels": PIXELS_PER_TREE, "wavelengths_nm": CAMERA_NM[:125]}
    samples, sound = (orchard(classes, spread_nm=5, **shape) for classes in (("healthy", "sick"), ("healthy",) * 2))
    unaffected = np.random.default_rng(0).random((rows, 1)) < SOUND_SHARE
    return replace(samples, spectra=np.where(unaffected, sound.spectra, samples.spectra))


def _spa(samples: Samples) -> None:
    sick, held_out = (samples.labels == "sick")[:, None].astype(float), np.arange(len(samples.labels)) % 30 >= 20
    task = (samples.spectra, sick, held_out, 2, 10)
    with threadpool_limits(1):
        assert select_bands(*task).chains.tolist() == plain_spa(*task)[0], "the two do different jobs"
        seconds = side_by_side({"ours": lambda: select_bands(*task), "plain": lambda: plain_spa(*task)})
    print(f"SPA, 125 chains of 10 bands: {duration(seconds['ours'])}, a NumPy loop {duration(seconds['plain'])}")
    report("  times as fast", seconds["plain"] / seconds["ours"], at_least=20)


def _run(title: str, *arguments: object) -> Cost:
    """The whole command, with its imports and its report."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "grovewatch", *map(str, arguments)], stdout=subprocess.DEVNULL) as run:
        _, status, usage = os.wait4(run.pid, 0)
    assert status == 0, f"{title} failed"
    cost = Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
    print(f"{title}: {duration(cost.wall_s)}, {duration(cost.cpu_s)} of CPU, {cost.peak_mb:.0f} MB", flush=True)
    return cost


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
