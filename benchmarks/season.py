"""Eight flights on one core and on two, and on a local Dask cluster: python -m benchmarks.season [ROWS]

Each run is the whole command, with its start-up. Each flight is a block of ROWS rows (30) of 125 trees.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from distributed import LocalCluster

from benchmarks.timing import report
from edge.formats.flight import read_flight
from edge.pipeline.warm_up import warm_up
from sim.folder import simulate
from sim.scenario import FIELD, seeded

FLIGHTS = 8
DIFFERENT = 2  # Rendering a flight takes longer than mapping it, so the others are these under other names.


def prepare(season: Path, rows: int) -> None:
    for number in range(FLIGHTS):
        if number < DIFFERENT:
            simulate(season / f"flight{number}", seeded(replace(FIELD, rows=rows, trees_per_row=125), number + 20))
        else:
            (season / f"flight{number}").symlink_to(season / f"flight{number % DIFFERENT}")


def run(season: Path, out: Path, cores: int, *options: str) -> float:
    """The seconds that it takes."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    command = [sys.executable, "-m", "grovewatch", "replay", str(season), "--out", str(out), *options]
    started_s = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, preexec_fn=lambda: os.sched_setaffinity(0, allowed))
    return time.perf_counter() - started_s


def maps(out: Path) -> list[bytes]:
    return [(out / f"flight{number}" / "trees.geojson").read_bytes() for number in range(FLIGHTS)]


def measure(season: Path, scratch: Path) -> None:
    warm_up()
    print(f"{FLIGHTS} flights, {sum(len(read_flight(flight).shots) for flight in season.iterdir())} frames")
    one_s, two_s = run(season, scratch / "one", 1), run(season, scratch / "two", 2)
    report("one core (s)", one_s)
    report("two cores (s)", two_s)
    report("two cores, times as fast as one", one_s / two_s, at_least=1.7)
    report("a second run, with all done (s)", run(season, scratch / "two", 2))
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        report("a Dask cluster of two workers (s)", run(season, scratch / "dask", 2, "--cluster", address))
    for name in ("two", "dask"):
        same = sum(ours == theirs for ours, theirs in zip(maps(scratch / "one"), maps(scratch / name), strict=True))
        report(f"maps equal to one core's, byte for byte: {name}", same, at_least=FLIGHTS)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        prepare(season := Path(scratch) / "season", int(sys.argv[1]) if sys.argv[1:] else 30)
        measure(season, Path(scratch))


if __name__ == "__main__":
    main()
