"""The pest figures: counts on real and simulated traps, a learned trap, and the backtests."""

import json

import numpy as np
import pytest

from sim.traps import Trap, render_trap
from tests.trainer.pests.made import count, retaken, save, save_labelled
from trainer.pests.counting.insects import find_insects
from trainer.pests.counting.photo import read_photo
from trainer.pests.learning.train import learn_trap, read_labelled

pytestmark = pytest.mark.accept

REAL = {"1": 5, "2": 5, "1221": 8, "1277": 7}


@pytest.mark.realdata
def test_real_photos_and_retaken_copies_are_counted_within_one(shared):
    random, errors = np.random.default_rng(9), []
    for name, truth in REAL.items():
        path = shared / f"data/pests/photos/{name}.jpeg"
        rgb, labelled = read_photo(path).rgb, read_labelled(path)
        print(f"{name}: {count(rgb)} of {truth}; {sum(map(bool, labelled.names))} lie in a box of their own")
        assert abs(count(rgb) - truth) <= 1
        errors += [abs(count(retaken(rgb, random)) - truth) for _ in range(25)]
    print(f"of {len(errors)} retaken copies, so many were off by 0, 1, …: {np.bincount(errors)}")
    assert np.mean(np.array(errors) <= 1) >= 0.95


def test_simulated_traps_are_counted_within_5_percent(tmp_path):
    random, errors = np.random.default_rng(9), {}
    for insects in (0, 0, 3, 10, 30, 60, 100, 200, 300):
        for kind in ("card", "dish") * 6:
            length = random.uniform(0.018, 0.05 if insects <= 60 else 0.028)
            photo = render_trap(Trap(insects, kind, int(random.integers(1000, 2**31)), insect_length=length))
            found = find_insects(read_photo(save(tmp_path / "trap.jpg", photo.rgb)).rgb).insects
            errors.setdefault(insects, []).append((len(found) - insects) / max(insects, 1))
    empty = errors.pop(0)
    for insects, each in errors.items():
        print(f"{insects} insects: mean error {np.abs(each).mean():.1%}, bias {np.mean(each):+.1%}")
    mean = np.abs(list(errors.values())).mean()
    print(f"mean error {mean:.1%}; counts on {len(empty)} empty traps: {empty}")
    assert mean <= 0.05
    assert not any(empty)


def test_a_simulated_trap_is_learned(tmp_path):
    for seed in range(20):
        save_labelled(tmp_path / f"{seed}.jpg", 1000 + seed)
    learned = learn_trap([read_labelled(path) for path in sorted(tmp_path.glob("*.jpg"))], "psyllid", lambda *_: None)
    print(learned)
    assert min(learned.card.validation["recall"], learned.card.validation["precision"]) >= 0.9


@pytest.mark.realdata
@pytest.mark.parametrize("name", ["potato_blight.txt", "Brownplanthopper.csv", "Yellowstemborer.csv"])
def test_real_tables_are_forecast_as_they_are(shared, grovewatch, tmp_path, name):
    result = json.loads(
        grovewatch("pests", "forecast", shared / "data/pests" / name, "--out", tmp_path, "--json").stdout
    )
    rmse = {method: round(errors["rmse"]) for method, errors in result["errors"].items()}
    print(name, rmse, f"covered {result['covered']:.0%} of {result['tested']}", result["forecast"])
    if name.endswith(".csv"):
        chosen = max(rmse["best so far, at each period"], rmse[result["forecast"]["method"]])
        assert chosen < min(rmse["last value"], rmse["seasonal mean"])
        assert 0.7 <= result["covered"] <= 0.9
