"""Simulated flights, mapped by the aircraft's own code, and a station's blocks judged against their truth."""

import itertools
import shutil
from dataclasses import replace

import numpy as np
from msgspec import structs

from edge.service.replay import replay
from sim.flight import SimulatedFlight
from sim.folder import simulate
from sim.scenario import month_later
from sim.score import score_map

BATTERY_CHANGE_S = 1200


def fly(scenario, folder, model=None):
    """Returns the truth, and leaves a results folder."""
    recording = folder.with_name(f"{folder.name}-recording")
    truth = simulate(recording, scenario).truth()
    replay(recording, folder, model)
    shutil.rmtree(recording)
    return truth


def flown_again(scenario, truth, bearing_deg):
    """A month later, with a mean GNSS error 2 m from that in `truth`, whatever the drift adds."""
    later = replace(month_later(scenario), gnss_bias_m=(0.0, 0.0))
    step_m = 2 * np.array([np.sin(np.radians(bearing_deg)), np.cos(np.radians(bearing_deg))])
    bias_m = truth.gnss_bias_m + step_m - SimulatedFlight(later).truth().gnss_bias_m
    return replace(later, gnss_bias_m=tuple(bias_m.tolist()))


def halves(scenario):
    """Two sorties that both fly the block's middle tenth."""
    second = {"flight_seed": scenario.flight_seed + 1, "start_s": scenario.start_s + BATTERY_CHANGE_S}
    return replace(scenario, part=(0.0, 0.55)), replace(scenario, part=(0.45, 1.0), **second)


def identity_kept(first, later, later_truth):
    """The share of the true trees that `later` found, and that the station took for the same tree of `first`."""
    earlier = {seen.tree_id: seen.record for seen in first.mapped()}

    def as_numbered_then(seen):
        then = earlier.get(seen.tree_id)
        return structs.replace(seen.record, row=then and then.row, tree=then and then.tree)

    return score_map(later_truth, map(as_numbered_then, later.mapped())).numbered_right


def diseased_numbers(block, truth):
    """What a crew would find, counting from the block's corner."""
    places = {tree.number: (tree.lat, tree.lon) for tree in block.trees.values()}
    ways = itertools.product(*((count, count.max() + 1 - count) for count in (truth.row, truth.tree)))

    def misfit(numbers):
        return np.nanmean(np.abs([places.get(number, (np.nan, np.nan)) for number in numbers] - truth.lat_lon))

    numbers = min((list(zip(rows.tolist(), trees.tolist(), strict=True)) for rows, trees in ways), key=misfit)
    return set(itertools.compress(numbers, truth.diseased))
