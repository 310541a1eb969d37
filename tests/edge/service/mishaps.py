"""What can go wrong in a flight, how to bring it about, and what `fly` must then have done."""

import os
import resource
from collections.abc import Callable
from dataclasses import dataclass

from edge.formats.flight import read_flight
from edge.records.flight import Flight
from edge.records.health import Health
from edge.records.survey import Footprint, Summary, Tree
from tests.edge.service.aircraft import Aircraft, wait_for

# A test may neither set the computer's clock nor slow its processor, so both happen within the process, while a file
# exists. The frame's cost is the only thing changed in the service's own code.
SWITCHES = """
import os, time
from edge.pipeline.survey import Survey
true_time, add = time.time, Survey.add
time.time = lambda: true_time() - 7200 * os.path.exists({folder!r} + "/stepped")
Survey.add = lambda *given: time.sleep(0.8 * os.path.exists({folder!r} + "/slow")) or add(*given)
"""


def kill(craft):
    craft.kill()
    craft.start()


def cut_the_power(craft):
    """Every file that is appended to ends in half a record."""
    craft.kill()
    for path in (craft.recording / "frames.csv", craft.recording / "telemetry.tlog", craft.out / ".exports-taken"):
        os.truncate(path, path.stat().st_size - 7)
    with (craft.recording / "journal.log").open("ab") as journal:  # A record is published only once it is whole.
        journal.write(b'\n5f3a9c01 tree {"id":9')
    craft.start()


def step_the_clock(craft):
    (craft.folder / "stepped").touch()


def fill_the_disk(craft):
    """Every write fails, until that has been reported and another tree has come over the link."""
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(craft.process.pid, resource.RLIMIT_FSIZE, (0, unlimited))
    wait_for(lambda: any(craft.reports("Disk")), "for the report")
    known = {tree.id for tree in craft.heard(Tree)}
    wait_for(lambda: craft.published().keys() - known, "for a tree while the disk is full")
    resource.prlimit(craft.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))


def overload(craft):
    (craft.folder / "slow").touch()
    wait_for(lambda: any(craft.reports("Overload")), "for the report")
    (craft.folder / "slow").unlink()


@dataclass(frozen=True)
class Mishap:
    report: str
    """In a health report."""
    rig: str = ""
    """The rig's fault, with a place for its start."""
    act: Callable[[Aircraft], None] = lambda craft: None
    logs: tuple[str, ...] = ()
    loses_cubes: bool = False


MISHAPS = {
    "kill": Mishap("Restarted", act=kill, logs=("resuming",)),
    "torn write": Mishap("Restarted", act=cut_the_power, logs=("half-written shots", "damaged lines")),
    "camera stall": Mishap("Camera: no frame for", "camera-stall@{}+26"),
    "camera unplugged": Mishap("no such file", "camera-unplugged@{}+22"),
    "corrupt frame": Mishap("Bad frame", "corrupt-frame@{}"),
    "telemetry lost": Mishap("No telemetry", "telemetry-loss@{}+20"),
    "autopilot reboot": Mishap("rebooted", "autopilot-reboot@{}"),
    "frozen GNSS": Mishap("frozen", "frozen-gnss@{}+24"),
    "clock step": Mishap("Clock: it stepped -7200 s", act=step_the_clock),
    "full disk": Mishap("Disk", act=fill_the_disk, loses_cubes=True),
    "overload": Mishap("Overload", act=overload, logs=("catching up on",)),
}


@dataclass(frozen=True)
class Moment:
    """What the crew had heard, and the disk held, just before a mishap."""

    reports: int
    trees: dict[int, Tree]
    recorded: set[str]


class Ordeal:
    """One flight through some mishaps, each at its second of the log, until it has landed and has been mapped."""

    def __init__(self, folder, flight, model, schedule, **rig_options):
        self.before = {}
        faults = [MISHAPS[name].rig.format(at_s) for name, at_s in schedule.items() if MISHAPS[name].rig]
        preamble = SWITCHES.format(folder=str(folder)) if {"clock step", "overload"} & schedule.keys() else ""
        with Aircraft(folder, flight, model, preamble=preamble) as craft:
            self.craft = craft
            craft.start()
            with craft.playing(faults=faults, linger_s=240, **rig_options):
                for name, at_s in schedule.items():
                    craft.wait_until(at_s - 8)
                    reports = len(craft.heard(Health))
                    trees = wait_for(craft.published, "for the first trees")
                    recorded = {each.shot.name for each in read_flight(craft.recording).shots}
                    self.before[name] = Moment(reports, trees, recorded)
                    craft.wait_until(at_s)
                    MISHAPS[name].act(craft)
                craft.wait_for_log("is finished")
                wait_for(lambda: any(summary.finished for summary in craft.heard(Summary)), "for the last summary")
                wait_for(lambda: not any(craft.reports(text)[-1] for text in ("Restarted", "Overload", "Bad frame")))
            craft.stop()

    def assert_rode_out(self, name):
        craft, mishap, before = self.craft, MISHAPS[name], self.before[name]
        reports = craft.reports(mishap.report)[before.reports :]
        assert any(reports), "it was not reported"
        assert all(map(craft.logged, (mishap.report, *mishap.logs)))
        assert not all(reports[reports.index(True) :]), "the report never cleared"

        recorded, written = craft.recorded_names(), craft.rig.exports.written
        assert before.recorded <= set(recorded)
        assert recorded[-1] == written[-1]
        assert mishap.loses_cubes or recorded == written

        craft.assert_kept(before.trees)
        craft.assert_in_place(before.trees)
        assert len({flight.id for flight in craft.heard(Flight)}) == 1
        last_placed = max(footprint.frame for footprint in craft.heard(Footprint))
        assert written.index(last_placed) > 0.8 * len(written), "frames after it did not reach the map"
