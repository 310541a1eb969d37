"""What a trap photo and a backtest cost on one core, in the process and as whole commands."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2

from benchmarks.timing import best_of, report
from sim.traps import Trap, render_trap
from tests.trainer.pests.made import save, save_labelled, save_table, weekly_records
from trainer.pests.tally import Counting, count_photos

# The command is the child of a small process: a child of this one would start with this one's peak memory.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def command(label: str, *arguments: object, most_s: float | None = None, most_mb: float | None = None) -> None:
    line = [sys.executable, "-c", MEASURE, sys.executable, "-m", "grovewatch", "pests", *map(str, arguments)]
    seconds, megabytes = min(tuple(map(float, subprocess.check_output(line).split())) for _ in range(2))
    report(f"{label}: the whole command, s of CPU", seconds, at_most=most_s)
    report(f"{label}: peak MB", megabytes, at_most=most_mb)


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for insects in (30, 300):
            photo = save(folder / f"{insects}.jpg", render_trap(Trap(insects, seed=7, size_px=(4000, 3000))).rgb)
            seconds = best_of(partial(count_photos, [photo], Counting(0.25), None, lambda done, total: None), 2)
            report(f"12 megapixels, {insects} insects: from file to count, s", seconds, at_most=0.5)
            command(f"12 megapixels, {insects} insects", "count", photo, most_mb=500)
        for photos in (5, 50):
            for seed in range(photos):
                save_labelled(folder / "boxed" / f"{seed}.jpg", seed)
            model = ("--out", folder / "m.onnx", "--overwrite")
            command(f"train on {photos} photos", "train", folder / "boxed", "--target", "psyllid", *model)
        for years in (2, 20):
            table = save_table(folder / "weeks.csv", "year,week,count,rain", weekly_records(years))
            command(
                f"forecast {years} years of weeks", "forecast", table, "--out", folder / "out", "--overwrite", most_s=30
            )


if __name__ == "__main__":
    main()
