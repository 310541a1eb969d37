from dataclasses import replace

import pytest

from ground.survey.intake import open_results
from ground.survey.orchard import Orchard
from ground.survey.store import Store
from sim.flight import SimulatedFlight
from sim.score import score_map
from tests.accept.scenarios import field_scenarios
from tests.ground.flown import flown_again, fly, halves, identity_kept

pytestmark = pytest.mark.accept

SCENARIOS = field_scenarios(5)


def station_with(*folders):
    orchard = Orchard(Store(None))
    return orchard, *(open_results(orchard, folder) for folder in folders)


@pytest.mark.parametrize(
    ("name", "from_rows_deg"), [("field", 0), ("slope", 90), ("young_trees", 180), ("large_crowns", 225)]
)
def test_a_flight_whose_gnss_is_two_metres_off_finds_the_same_trees(tmp_path, name, from_rows_deg):
    """Along the rows of `field`, 2 m is exactly one tree."""
    scenario = SCENARIOS[name]
    truth = fly(scenario, tmp_path / "first")
    later_truth = fly(flown_again(scenario, truth, scenario.row_heading_deg + from_rows_deg), tmp_path / "later")
    orchard, first, later = station_with(tmp_path / "first", tmp_path / "later")
    kept = identity_kept(first, later, later_truth)
    print(f"\n{name}: {kept:.1%} of {later_truth.row.size} trees keep their identity")
    assert len(orchard.blocks) == 1
    assert kept >= 0.99


@pytest.mark.parametrize("name", ["field", "slope", "young_trees"])
def test_two_half_block_sorties_make_one_map(tmp_path, name):
    scenario = replace(SCENARIOS[name], rows=12)
    truths = [fly(half, tmp_path / str(number)) for number, half in enumerate(halves(scenario))]
    orchard, *sorties = station_with(tmp_path / "0", tmp_path / "1")
    (block,) = orchard.blocks.values()
    truth = replace(SimulatedFlight(scenario).truth(), gnss_bias_m=truths[0].gnss_bias_m)
    score = score_map(truth, block.trees.values())
    shared = sum(len(sortie.mapped()) for sortie in sorties) - len(block.trees)
    print(
        f"\n{name}: {score.found:.1%} of {score.trees} trees found, {shared} by both sorties;"
        f" {score.spurious:.1%} duplicates or ghosts; {score.numbered_right:.1%} numbered right"
    )
    assert shared > 0
    assert score.spurious == 0
    assert score.found >= 0.99
    assert {seen.record.numbering for sortie in sorties for seen in sortie.mapped()} == {"provisional"}
