"""One seeded flight through the relay, with both ends in processes that are killed at random.

Run as a module, it is the aircraft: `python -m tests.edge.link.chaos ADDRESS KEYS FOLDER SEED`.
"""

import json
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from edge.formats.journal import JOURNAL_NAME, read_journal
from edge.formats.treemap import tree_properties
from edge.link.pairing import pair
from edge.link.publisher import Publisher
from edge.records.survey import Tree
from tests.edge.link.flights import SUMMARY, evidence, footprint, tree, wait_for
from tests.edge.link.relay import Relay, free_address

FRAMES = 60
FAULTS = ("cut", "stall", "throttle", "kill aircraft", "cut power", "kill station")


def frames(seed):
    chance = random.Random(seed)
    statuses = ["healthy"] * 5 + ["suspect", "unsure", "retracted"]
    for frame in range(FRAMES):
        numbers = chance.sample(range(3 * frame, 3 * frame + 20), 8)
        trees = [tree(number, chance.choice(statuses), frame + 1) for number in numbers]
        yield [*trees, evidence(numbers[0]), footprint(frame), SUMMARY]


def fly(address, keys, folder, seed):
    """Resumes at the last frame in its journal, so all that came before can reach a station only from there."""
    with Publisher(address, Path(keys)) as publisher:
        done = max((tree.views for tree in publisher.begin(Path(folder), "chaos")), default=1) - 1
        for updates in list(frames(int(seed)))[done:]:
            publisher.publish(updates)
            time.sleep(0.03)
        publisher.end()
        sys.stdin.read()


def run(folder, seed):
    """Returns the faults, and the map as `watch --json` gave it, and the map as flown and journalled."""
    chance, faults = random.Random(seed), Counter()
    address, keys, journal, printed = free_address(), folder / "keys", folder / JOURNAL_NAME, folder / "watch.jsonl"
    pair(keys, ["station"])

    def start_aircraft():
        command = [sys.executable, "-m", __name__, address, keys, folder, str(seed)]
        return subprocess.Popen(command, stdin=subprocess.PIPE, cwd=Path(__file__).parents[3])

    def start_station():
        with printed.open("w") as output:
            command = [sys.executable, "-m", "grovewatch", "watch", relay.address, "--json", "--keys", keys]
            return subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)

    with Relay(address) as relay:
        station, aircraft = start_station(), start_aircraft()
        try:
            wait_for(lambda: '"tree"' in printed.read_text())
            for fault in chance.choices(FAULTS, k=5):
                faults[fault] += 1
                if fault == "cut":
                    relay.cut()
                elif fault == "stall":
                    relay.stall()
                elif fault == "throttle":
                    relay.bits_per_s = chance.choice([19_200, 57_600, 250_000])
                elif fault == "kill station":
                    _kill(station)
                    station = start_station()
                else:
                    _kill(aircraft)
                    if fault == "cut power":
                        with journal.open("ab") as file:
                            file.write(b'5f3a09c1 tree {"id":7,"la' + bytes(chance.randrange(4096)))
                    aircraft = start_aircraft()
                time.sleep(chance.uniform(0.05, 0.6))
                relay.resume()
            relay.bits_per_s = None
            flown = _map(update for updates in frames(seed) for update in updates)
            wait_for(lambda: _map(read_journal(journal).records.values()) == flown)
            wait_for(lambda: '"end"' in printed.read_text().rpartition('"type":"tree"')[2])
        finally:
            _kill(station)
            _kill(aircraft)
    lines = {line["id"]: line for line in map(json.loads, printed.read_text().splitlines()) if "id" in line}
    return faults, {number: line for number, line in lines.items() if line["status"] != "retracted"}, flown


def _map(records):
    latest = {record.id: record for record in records if isinstance(record, Tree)}
    return {
        number: {"type": "tree", "lat": tree.lat, "lon": tree.lon} | tree_properties(tree)
        for number, tree in latest.items()
        if tree.status != "retracted"
    }


def _kill(process):
    process.kill()
    process.communicate()


if __name__ == "__main__":
    fly(*sys.argv[1:])
