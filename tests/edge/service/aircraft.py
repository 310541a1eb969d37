"""`grovewatch fly` in a process of its own, with a subscriber listening, for tests and the benchmark."""

import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np

from edge.formats.flight import read_flight, read_frame
from edge.formats.treemap import read_treemap
from edge.link.subscriber import Subscriber
from edge.pipeline.ground_grid import Grid
from edge.records.health import Health
from edge.records.survey import Tree
from sim.rig.player import Rig

PATIENCE_S = 240
COMMAND = "from grovewatch.main import main; main()"


def wait_for(condition, what=""):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline_s, f"gave up waiting {what}"
        time.sleep(0.05)
    return found


# Below the range that the system hands out, where any connection could take a port before `fly` has bound it.
_ports = iter(random.SystemRandom().sample(range(20_000, 32_000, 2), 1000))


def free_port():
    """For UDP and TCP, and so is the next one."""
    while True:
        port = next(_ports)
        with suppress(OSError):
            for kind, number in ((socket.SOCK_STREAM, port), (socket.SOCK_STREAM, port + 1), (socket.SOCK_DGRAM, port)):
                with socket.socket(type=kind) as probe:
                    probe.bind(("127.0.0.1", number))
            return port


class Aircraft:
    def __init__(self, folder, flight, model=None, *, settings=None, notify_socket="", preamble=""):
        """`preamble` is Python to run in the process before the command."""
        folder.mkdir(exist_ok=True)
        self.folder, self.flight = folder, flight
        self.exports, self.out = folder / "exports", folder / "flights 飞行"
        self.telemetry, self.link = f"udpin:127.0.0.1:{free_port()}", f"tcp://127.0.0.1:{free_port()}"
        self.lines, self.events = [], []
        """The log, and what came over the link."""
        self.process = self.rig = None
        self.preamble, self._env = preamble, os.environ | {"NOTIFY_SOCKET": str(notify_socket)}
        self.arguments = ["fly", "--settings", settings or flight / "flight.toml", "--out", self.out]
        self.arguments += ["--camera", f"folder:{self.exports}", "--telemetry", self.telemetry, "--publish", self.link]
        self.arguments += ["--model", model] if model else []
        self._done = threading.Event()
        self._listener = threading.Thread(target=self._listen)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.kill()
        self._done.set()
        if self._listener.is_alive():
            self._listener.join()
        if failure:
            print(*self.lines, sep="")

    def start(self):
        command = [sys.executable, "-c", f"{self.preamble}\n{COMMAND}", *self.arguments]
        since = len(self.lines)
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=self._env
        )
        self._reader = threading.Thread(target=self.lines.extend, args=[self.process.stdout])
        self._reader.start()
        self.wait_for_log("INFO ready", since)
        if not self._listener.is_alive():
            self._listener.start()

    def kill(self):
        if self.process:
            self.process.kill()
            self._reap()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self._reap() == 0
        assert not self.logged("Traceback")

    def logged(self, text, since=0):
        return any(text in line for line in self.lines[since:])

    def wait_for_log(self, text, since=0):
        wait_for(lambda: self.logged(text, since) or self.process.poll() is not None, text)
        assert self.process.poll() is None

    @contextmanager
    def playing(self, **options):
        """The rig plays beside the block. If its log ends on the ground, it stands there until the block is left."""
        with Rig(self.flight, self.exports, self.telemetry, **options) as self.rig:
            player = threading.Thread(target=self.rig.play)
            player.start()
            try:
                yield self.rig
            finally:
                self.rig.stop()
                player.join()

    def wait_until(self, log_s):
        wait_for(lambda: self.rig.now_s >= log_s, "for the rig")

    def heard(self, kind):
        return [event for event in self.events.copy() if isinstance(event, kind)]

    def published(self):
        """The last word on each tree that stands."""
        latest = {tree.id: tree for tree in self.heard(Tree)}
        return {tree.id: tree for tree in latest.values() if tree.status != "retracted"}

    def reports(self, fault):
        """For each health report, whether it names this fault."""
        return [any(fault in each for each in health.faults) for health in self.heard(Health)]

    @property
    def recording(self):
        (folder,) = (path for path in self.out.iterdir() if path.is_dir())
        return folder

    def recorded_names(self):
        """Each is read, to show that it is whole."""
        return [read_frame(shot).name for shot in read_flight(self.recording).shots]

    def final_map(self):
        trees, summary = read_treemap(self.out / "trees.geojson")
        assert summary.finished
        return {tree.id: tree for tree in trees}, summary

    def assert_kept(self, earlier):
        """The crew's last word on every tree is the final map's, and the `earlier` trees are on it under their ids.

        A few may have been withdrawn as duplicates, which the first check shows that the crew heard.
        """
        final, _ = self.final_map()
        assert {tree.id: tree.status for tree in self.published().values()} == {
            tree.id: tree.status for tree in final.values()
        }
        standing = [tree for tree in earlier.values() if tree.status != "missing"]
        assert sum(tree.id in final for tree in standing) >= 0.9 * len(standing) > 0

    def assert_in_place(self, earlier):
        """Refining shifts and turns the whole map. Beyond that, no id has moved halfway to the next tree."""
        final, _ = self.final_map()
        kept = [tree for tree in earlier.values() if tree.status != "missing" and tree.id in final]
        grid = Grid(kept[0].lat, kept[0].lon)
        then, now = (
            np.array([complex(*grid.to_metres(tree.lat, tree.lon)) for tree in trees])
            for trees in (kept, [final[tree.id] for tree in kept])
        )
        similarity = np.c_[then, np.ones(len(then))]
        assert np.abs(similarity @ np.linalg.lstsq(similarity, now)[0] - now).max() < 1.0
        assert np.abs(now - then).max() < 6.0  # GNSS is good to a few metres.

    def _reap(self):
        status = self.process.wait(PATIENCE_S)
        self._reader.join()
        self.process.stdout.close()
        return status

    def _listen(self):
        with Subscriber(self.link) as subscriber:
            while not self._done.is_set():
                self.events += subscriber.poll(0.1)
