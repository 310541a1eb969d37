"""`grovewatch fly` in a process of its own, with a subscriber listening, for tests and the benchmark."""

import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

from edge.formats.flight import read_flight, read_frame
from edge.formats.treemap import read_treemap
from edge.link.subscriber import Subscriber
from edge.records.health import Health
from edge.records.survey import Tree
from sim.rig.player import Rig

PATIENCE_S = 240

# The real clock is not a test's to set, so the process's view of it steps while a file exists.
WITH_STEPPING_CLOCK = """
import os, sys, time
step, true_time = sys.argv.pop(1), time.time
time.time = lambda: true_time() - 7200 * os.path.exists(step)
from grovewatch.main import main
main()
"""


def wait_for(condition, what=""):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline_s, f"gave up waiting {what}"
        time.sleep(0.02)
    return found


def free_port():
    """For UDP and TCP, and so is the next one."""
    while True:
        with socket.socket() as first, socket.socket() as second, socket.socket(type=socket.SOCK_DGRAM) as third:
            first.bind(("127.0.0.1", 0))
            port = first.getsockname()[1]
            try:
                second.bind(("127.0.0.1", port + 1))
                third.bind(("127.0.0.1", port))
            except (OSError, OverflowError):
                continue
            return port


class Aircraft:
    def __init__(self, folder, flight, model=None, settings=None, env=None, preamble=""):
        """`preamble` is Python to run in the process before the command."""
        self.flight, self.exports, self.out = flight, folder / "exports", folder / "flights 飞行"
        self.telemetry, self.link = f"udpin:127.0.0.1:{free_port()}", f"tcp://127.0.0.1:{free_port()}"
        self.clock_step = folder / "clock-step"
        self.lines, self.events = [], []
        """The log, and (monotonic seconds, event) from the link."""
        self.process, self._env, self._program = None, env, preamble + WITH_STEPPING_CLOCK
        self._arguments = ["fly", "--settings", settings or flight / "flight.toml", "--out", self.out]
        self._arguments += ["--camera", f"folder:{self.exports}", "--telemetry", self.telemetry, "--publish", self.link]
        self._arguments += ["--model", model] if model else []
        self._done = threading.Event()
        self._listener = threading.Thread(target=self._listen)

    def __enter__(self):
        self._listener.start()
        return self

    def __exit__(self, failure, *_):
        self.kill()
        self._done.set()
        self._listener.join()
        if failure:
            print(*self.lines, sep="")

    def start(self):
        command = [sys.executable, "-c", self._program, self.clock_step, *self._arguments]
        since = len(self.lines)
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=self._env
        )
        self._reader = threading.Thread(target=self.lines.extend, args=[self.process.stdout])
        self._reader.start()
        self.wait_for_log("INFO ready", since)

    def kill(self):
        if self.process:
            self.process.kill()
            self._reap()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self._reap() == 0
        assert not any("Traceback" in line for line in self.lines)

    def wait_for_log(self, text, since=0):
        wait_for(lambda: any(text in line for line in self.lines[since:]) or self.process.poll() is not None, text)
        assert self.process.poll() is None

    @contextmanager
    def playing(self, **options):
        """The rig plays beside the block, and to its end after it."""
        with Rig(self.flight, self.exports, self.telemetry, **options) as rig:
            player = threading.Thread(target=rig.play)
            player.start()
            try:
                yield rig
            except BaseException:
                rig.stop()
                raise
            finally:
                player.join()

    def heard(self, kind):
        return [event for _, event in self.events.copy() if isinstance(event, kind)]

    def published(self):
        """The last word on each tree."""
        return {tree.id: tree for tree in self.heard(Tree)}

    def reported(self, fault):
        """For each health report, whether it names this fault."""
        return [any(fault in each for each in health.faults) for health in self.heard(Health)]

    def assert_reported_and_cleared(self, fault):
        assert any(reports := self.reported(fault)), fault
        assert not all(reports[reports.index(True) :]), fault
        assert any(fault in line for line in self.lines)

    @property
    def recording(self):
        (folder,) = (path for path in self.out.iterdir() if path.is_dir())
        return folder

    def recorded_names(self):
        """Each is read, to show that it is whole."""
        return [read_frame(shot).name for shot in read_flight(self.recording).shots]

    def assert_map_holds(self, trees):
        """Each tree is on the final map under its id, near where it was, unless the link heard it withdrawn."""
        final, summary = read_treemap(self.out / "trees.geojson")
        assert summary.finished
        final = {tree.id: tree for tree in final}
        wait_for(lambda: {each.id for each in self.published().values() if each.status != "retracted"} == set(final))
        standing = [tree for tree in trees if tree.status in ("suspect", "healthy", "unsure")]
        kept = [tree for tree in standing if tree.id in final]
        assert len(kept) >= 0.9 * len(standing) > 0
        moves = [((final[tree.id].lat - tree.lat) * 111e3, (final[tree.id].lon - tree.lon) * 101e3) for tree in kept]
        assert max(abs(complex(*move) - complex(*moves[0])) for move in moves) < 1.9  # Less than a tree apart.

    def _reap(self):
        status = self.process.wait(PATIENCE_S)
        self._reader.join()
        self.process.stdout.close()
        return status

    def _listen(self):
        with Subscriber(self.link) as subscriber:
            while not self._done.is_set():
                self.events += [(time.monotonic(), event) for event in subscriber.poll(0.1)]
