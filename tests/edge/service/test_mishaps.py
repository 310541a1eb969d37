"""Five flights side by side, at four times the pace. tests/accept/test_fly.py has each mishap alone, in real time."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from edge.formats.results import read_results
from edge.pipeline.warm_up import warm_up
from sim.folder import simulate
from sim.scenario import FIELD
from tests.edge.service.mishaps import MISHAPS, Ordeal

FLIGHTS = [
    ("rosettadrone", {"corrupt frame": 56, "camera stall": 60, "camera unplugged": 100}),
    ("ardupilot", {"autopilot reboot": 56, "telemetry lost": 70, "frozen GNSS": 102}),
    ("ardupilot", {"kill": 56, "torn write": 100}),
    ("dji2mav", {"full disk": 56}),
    ("ardupilot", {"clock step": 56, "overload": 57}),
]
"""The survey runs from second 21 of the log to second 140."""
HARMLESS = {"HEARTBEAT", "TIMESYNC", "COMMAND_LONG", "REQUEST_DATA_STREAM", "STATUSTEXT"}


@pytest.fixture(scope="module")
def ordeal(tmp_path_factory, small_model):
    """Gives the flight that met a mishap."""
    flight, flown = tmp_path_factory.mktemp("flight"), {}
    # Shots carry their own time. Stamped on arrival, a busy computer's pause of 2 s would misplace them by 16 m here.
    simulate(flight, replace(FIELD, frames_per_s=1.0, log_lead_s=5.0, export=True))
    warm_up()  # Or five services would compile the same code at once.
    with ThreadPoolExecutor(len(FLIGHTS)) as pool:
        for dialect, schedule in FLIGHTS:
            folder = tmp_path_factory.mktemp("aircraft")
            future = pool.submit(Ordeal, folder, flight, small_model, schedule, dialect=dialect, speed=4)
            flown |= dict.fromkeys(schedule, future)
    return lambda name: flown[name].result()


@pytest.mark.parametrize("name", MISHAPS)
def test_it_reports_it_recovers_and_keeps_every_frame_and_tree(ordeal, name):
    ordeal(name).assert_rode_out(name)


def test_frames_skipped_under_overload_are_scored_after_landing(ordeal):
    craft = ordeal("overload").craft
    _, summary = craft.final_map()
    assert "overload" not in summary.frames_set_aside
    assert summary.frames_used + sum(summary.frames_set_aside.values()) == len(craft.rig.exports.written)


def test_a_corrupt_frame_is_counted(ordeal):
    assert ordeal("corrupt frame").craft.final_map()[1].frames_set_aside["unreadable"] == 1


def test_a_flight_that_was_killed_leaves_whole_results(ordeal):
    recording = ordeal("kill").craft.recording
    results = read_results(recording)
    assert results.mosaic
    assert {each.tree_id for each in results.evidence} >= {
        each.id for each in results.trees if each.status == "suspect"
    }
    assert not (recording / "unfinished.json").exists()


def test_the_pilot_hears_of_suspects_and_faults_and_the_aircraft_of_nothing_else(ordeal):
    rig = ordeal("frozen GNSS").craft.rig
    assert any("suspect" in text for text in rig.status_texts)
    assert any("frozen" in text for text in rig.status_texts)
    assert all(set(ordeal(name).craft.rig.heard) <= HARMLESS for name in MISHAPS)
