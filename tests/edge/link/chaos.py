"""One seeded flight through the relay, with both ends in processes that are killed at random."""

import json
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from edge.formats.journal import JOURNAL_NAME, read_journal
from edge.formats.treemap import tree_properties
from edge.link.pairing import pair
from edge.records.survey import Tree
from ground.survey.orchard import Orchard
from ground.survey.store import Store
from tests.edge.link.chaos_aircraft import frames
from tests.edge.link.flights import wait_for
from tests.edge.link.relay import Relay, free_address

FAULTS = ("cut", "stall", "throttle", "kill aircraft", "cut power", "kill station")


def run(folder, seed):
    """Returns the faults, the maps of `watch --json` and of `station`, and the map as flown and journalled."""
    chance, faults = random.Random(seed), Counter()
    address, keys, journal, printed = free_address(), folder / "keys", folder / JOURNAL_NAME, folder / "watch.jsonl"
    store, said = folder / "survey.sqlite", folder / "station.txt"
    pair(keys, ["station"])

    def start_aircraft():
        command = [sys.executable, "-m", frames.__module__, address, keys, folder, str(seed)]
        return subprocess.Popen(command, stdin=subprocess.PIPE, cwd=Path(__file__).parents[3])

    def follow(path, name, *options):
        with path.open("w") as output:
            command = [sys.executable, "-m", "grovewatch", name, relay.address, "--keys", keys, *options]
            return subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)

    def start_ground():
        return follow(printed, "watch", "--json"), follow(said, "station", "--store", store, "--port", "0")

    with Relay(address) as relay:
        ground, aircraft = start_ground(), None
        try:
            wait_for(lambda: "Next" in said.read_text())
            aircraft = start_aircraft()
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
                    _kill(*ground)
                    ground = start_ground()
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
            with closing(Store(store)) as stored:
                wait_for(lambda: any(flight.over for flight in stored.flights()))
        finally:
            _kill(*ground, aircraft)
    lines = {line["id"]: line for line in map(json.loads, printed.read_text().splitlines()) if "id" in line}
    watched = {number: line for number, line in lines.items() if line["status"] != "retracted"}
    return faults, (watched, _stations_map(store)), flown


def _stations_map(path):
    """The trees that its page shows, under the aircraft's ids."""
    with closing(Store(path)) as store:
        (block,) = Orchard(store).blocks.values()
    fields = [name for name in Tree.__struct_fields__ if name != "id"]
    return _map(Tree(id=one.sighting, **{name: getattr(one, name) for name in fields}) for one in block.trees.values())


def _map(records):
    latest = {record.id: record for record in records if isinstance(record, Tree)}
    return {
        number: {"type": "tree", "lat": tree.lat, "lon": tree.lon} | tree_properties(tree)
        for number, tree in latest.items()
        if tree.status != "retracted"
    }


def _kill(*processes):
    for process in filter(None, processes):
        process.kill()
        process.communicate()
