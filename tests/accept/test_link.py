from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.edge.link import chaos

pytestmark = pytest.mark.accept


def test_a_hundred_flights_through_a_bad_radio_end_with_the_aircrafts_map(tmp_path):
    with ThreadPoolExecutor(2) as pool:  # A run mostly waits.
        runs = list(pool.map(lambda seed: chaos.run(tmp_path / str(seed), seed), range(100)))
    wrong = [seed for seed, (_, maps, flown) in enumerate(runs) if maps != (flown, flown)]
    faults = sum((faults for faults, _, _ in runs), Counter())
    print(f"\n{len(runs) - len(wrong)} of {len(runs)} right in `watch` and `station`, through {dict(faults)}")
    assert not wrong
