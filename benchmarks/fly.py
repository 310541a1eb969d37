"""`fly` on one core, at 5 frames a second for 30 minutes, recording: python -m benchmarks.fly [MINUTES [SPEED]]

The rig plays a simulated flight in real time, or at SPEED times that for a quick look at memory.
It needs 14 GB of scratch space, which it gives back.
"""

import os
import re
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.timing import report
from edge.formats.flight import read_flight
from edge.formats.treemap import read_treemap
from edge.records.health import Health
from sim.folder import simulate
from sim.scenario import FIELD, seeded
from sim.score import score_results
from tests.edge.service.aircraft import Aircraft
from trainer.options import Options
from trainer.run import train_file

ROWS_A_MINUTE = 0.95  # Of 125 trees, at the usual speed and overlap.

# Pins the service to one core, and notes when the link sends what each frame changed: after the journal's fsync.
PROBE = """
import os, time
os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
from edge.link.server import Server
from edge.records.survey import Footprint
send = Server._send
def timed_send(self, records):
    send(self, records)
    now_s = time.monotonic()
    os.write(1, "".join(f"sent {r.frame} {now_s}\\n" for r, _ in records if isinstance(r, Footprint)).encode())
Server._send = timed_send
"""


def resident_mb(pid: int, field: str = "VmRSS") -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def cpu_s(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")


def measure(scratch: Path, flight: Path, model: Path, speed: float = 1.0) -> None:
    with Aircraft(scratch, flight, model, preamble=PROBE) as aircraft:
        aircraft.start()  # Fills the cache.
        aircraft.stop()
        started_s = time.monotonic()
        aircraft.start()
        report("ready, with a warm cache (s)", time.monotonic() - started_s, at_most=5)
        report("of which on the processor (s)", cpu_s(aircraft.process.pid))
        pid, memory_mb = aircraft.process.pid, []
        with aircraft.playing(speed=speed, linger_s=15) as rig:
            arrivals = rig.exports.whole_s
            while rig.now_s < rig.last_s - 1:
                time.sleep(1)
                if rig.now_s < rig.cues[-1].at_s:
                    memory_mb.append(resident_mb(pid))
                for name in list(arrivals)[-300:-200]:  # Saves scratch space; the folder still grows by names.
                    (aircraft.exports / f"{name}.cue").unlink(missing_ok=True)
        minutes, load = (rig.cues[-1].at_s - rig.cues[0].at_s) / 60 / speed, cpu_s(pid) / len(memory_mb)
        aircraft.wait_for_log("is finished")
        peak_mb = resident_mb(pid, "VmHWM")
        aircraft.stop()
    sendings = re.findall(r"^sent (\S+) (\S+)$", "".join(aircraft.lines), re.MULTILINE)
    sent = {name: float(when) for name, when in reversed(sendings)}
    delays_ms = np.array([1000 * (sent[name] - arrivals[name]) for name in arrivals if name in sent])
    tenths_mb = [float(np.median(tenth)) for tenth in np.array_split(memory_mb, 10)]
    print(f"{len(arrivals)} frames in {minutes:.1f} minutes; {len(delays_ms)} reached the map; {load:.0%} of a core")
    print(f"set aside: {read_treemap(aircraft.out / 'trees.geojson')[1].frames_set_aside}")
    report("frames not recorded", len(arrivals) - len(read_flight(aircraft.recording).shots), at_most=0)
    report("frames not scored in the air", max(each.frames_skipped for each in aircraft.heard(Health)), at_most=0)
    report("arrival to publication, median (ms)", float(np.median(delays_ms)))
    report("arrival to publication, 99th percentile (ms)", float(np.percentile(delays_ms, 99)), at_most=50)
    report("arrival to publication, longest (ms)", float(delays_ms.max()))
    report("resident memory in the air, most (MB)", max(memory_mb), at_most=400)
    report("resident memory, most, with the finishing (MB)", peak_mb, at_most=400)
    print("resident memory by tenth of the flight (MB):", *(f"{mb:.0f}" for mb in tenths_mb))
    print("99th percentile by tenth (ms):", *(f"{np.percentile(ms, 99):.0f}" for ms in np.array_split(delays_ms, 10)))
    print(score_results(flight, aircraft.out))


def prepare(scratch: Path, minutes: float) -> tuple[Path, Path]:
    """A flight, and a two-band model for it."""
    flight, model = scratch / "flight", scratch / "lr.onnx"
    rows = max(2, round(ROWS_A_MINUTE * minutes))
    simulate(flight, seeded(replace(FIELD, rows=rows, trees_per_row=125, frames_per_s=5.0), 11))
    train_file(flight / "training.csv", model, Options(kind="lr", bands="698,762"))
    return flight, model


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        minutes, speed = (*map(float, sys.argv[1:3]), *(30.0, 1.0)[len(sys.argv) - 1 :])
        measure(Path(scratch), *prepare(Path(scratch), minutes), speed)


if __name__ == "__main__":
    main()
