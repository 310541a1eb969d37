"""The aircraft that `chaos` kills: `python -m tests.edge.link.chaos_aircraft ADDRESS KEYS FOLDER SEED`."""

import random
import sys
import time
from pathlib import Path

from edge.link.publisher import Publisher
from tests.edge.link.flights import SUMMARY, evidence, footprint, tree

FRAMES = 60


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


if __name__ == "__main__":
    fly(*sys.argv[1:])
