"""Whole small flights. tests/accept/test_map.py has the same conditions at full size."""

from collections import deque
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from edge.errors import InputError
from edge.formats.model import read_model
from edge.pipeline.charting import TOO_DARK, TOO_HIGH
from edge.pipeline.placing import screening
from edge.pipeline.survey import CLOCK_ON_TRUST, STRANGE_FLIGHT
from edge.records.survey import Evidence, Tree
from edge.records.telemetry import Position
from sim.flight import SimulatedFlight
from sim.scenario import EXACT, FIELD
from sim.score import score_map
from tests.edge.pipeline.surveys import fly, liveness
from tests.flights import survey_of

BLOCK = replace(FIELD, rows=5, trees_per_row=12, pan=False, log_lead_s=5.0)


def flight_of(**switches):
    return SimulatedFlight(replace(BLOCK, **switches))


@pytest.fixture(scope="module")
def model(small_model):
    return read_model(small_model)


@pytest.fixture(scope="module")
def flown(model):
    return fly(flight_of(pan=True), model)


def test_gnss_that_is_wrong_by_a_tree_still_gives_each_tree_once(flown):
    flown.assert_mapped()
    assert flown.score.inside_error_radius == 1
    assert {tree.numbering for tree in flown.survey.trees()} == {"final"}


def test_sick_trees_are_flagged_under_a_passing_cloud(flown):
    assert flown.score.sick_flagged >= 0.85
    assert flown.score.false_alerts_per_100 <= 3


def test_alerts_come_while_the_tree_is_in_view_and_stand(flown):
    prompt, suspects, withdrawn, _ = liveness(flown)
    assert prompt == suspects > 0
    assert withdrawn == 0


@pytest.mark.parametrize("corner", ["southwest", "northeast"])
def test_alerts_carry_a_number_whether_the_flight_leaves_the_corner_or_nears_it(model, corner):
    flight = flight_of(rows=10, trees_per_row=16, diseased_share=0.25)
    settings = structs.replace(flight.settings, block=structs.replace(flight.settings.block, corner=corner))
    alerts = {tree.id: tree for _, tree in reversed(fly(flight, model, settings=settings).updates(Tree))}
    numbered = [tree.row is not None for tree in alerts.values() if tree.status == "suspect"]
    assert sum(numbered) >= 0.9 * len(numbered) > 20


def test_the_updates_add_up_to_the_map(flown):
    latest = {tree.id: tree for _, tree in flown.updates(Tree)}
    assert [tree for _, tree in sorted(latest.items()) if tree.status != "retracted"] == flown.survey.trees()


def test_an_id_stays_with_its_tree(flown):
    first = {}
    for _, tree in flown.updates(Tree):
        was = first.setdefault(tree.id, tree)
        assert 111_000 * np.hypot(tree.lat - was.lat, tree.lon - was.lon) < 2.0


def test_a_gap_keeps_its_number(flown):
    numbers = sorted((tree.row, tree.tree) for tree in flown.survey.trees())
    assert numbers == [(row, tree) for row in range(1, 6) for tree in range(1, 13)]
    assert sum(tree.status == "missing" for tree in flown.survey.trees()) == 60 - flown.score.trees > 0


def test_every_tree_has_its_evidence_on_the_link_and_in_the_results(flown):
    standing = {tree.id for tree in flown.survey.trees() if tree.status != "missing"}
    assert {each.tree_id for each in flown.survey.evidence()} == standing
    assert {each.tree_id for _, each in flown.updates(Evidence)} >= standing
    for each in flown.survey.evidence():
        infrared, red = np.interp([780, 670], each.wavelengths_nm, each.spectrum)
        assert 0.15 < infrared < 0.9 and red < infrared / 3
        assert each.patch.shape == (9, 9, len(each.wavelengths_nm)) and each.thumbnail_jpeg.startswith(b"\xff\xd8")


def test_the_mosaic_is_green_where_the_trees_are(flown):
    mosaic, trees = flown.survey.mosaic(), [tree for tree in flown.survey.trees() if tree.status == "healthy"]
    rows, columns = mosaic.image.shape[:2]
    for tree in trees:
        row = rows * (mosaic.north - tree.lat) / (mosaic.north - mosaic.south)
        column = columns * (tree.lon - mosaic.west) / (mosaic.east - mosaic.west)
        _, green, red, seen = mosaic.image[int(row), int(column)].tolist()
        assert seen and green > red


def test_the_rigs_errors_are_found_and_reported():
    switches = {
        "clock_error_s": -75.0,
        "compass_error_deg": 22.0,
        "tilt_deg": (1.5, -1.0),
        "pan_offset_px": (9.0, -6.0),
    }
    flown = fly(flight_of(rows=7, export=True, utc_offset_h=-3.0, log_lead_s=200.0, pan=True, rtk=True, **switches))
    flown.assert_mapped()
    found = flown.survey.summary().calibration
    assert found.clock_offset_s == pytest.approx(75, abs=0.1)
    assert found.utc_offset_h == -3
    assert found.height_error_m == pytest.approx(BLOCK.height_error_m, abs=1)
    assert found.yaw_deg == pytest.approx(-22, abs=1)
    assert (found.tilt_forward_deg, found.tilt_right_deg) == pytest.approx((1.5, -1.0), abs=0.4)
    assert found.pan_offset_px == pytest.approx((9, -6), abs=2)


@pytest.mark.parametrize(
    "switches",
    [
        {"mount": "fixed", "rotation_deg": -90.0, "row_heading_deg": 180.0},
        {"lat": -21.6, "lon": -48.4, "row_heading_deg": 290.0, "lane_turn_deg": 35.0},
    ],
    ids=["fixed and turned", "south and west"],
)
def test_exact_telemetry_puts_trees_in_their_places(switches):
    flown = fly(SimulatedFlight(replace(EXACT, rows=4, trees_per_row=9, pan=False, **switches)))
    flown.assert_mapped()
    assert flown.score.position_rms_m <= 0.15
    assert flown.score.median_error_m < 0.75


def test_a_hillside_is_not_flattened():
    flown = fly(flight_of(slope_percent=15.0, uphill_deg=70.0, trees_per_row=20))
    flown.assert_mapped()
    assert flown.survey.summary().calibration.slope_percent == pytest.approx(15, abs=1.5)


def test_large_touching_crowns_are_parted_among_weeds():
    flight = flight_of(rows=4, trees_per_row=8, crown_m=4.1, tree_spacing_m=4.0, row_spacing_m=6.0, weed_cover=0.7)
    fly(flight).assert_mapped(shape_rms_m=0.2)


def test_crowns_that_grow_into_each_other_are_parted_by_the_spacing_of_the_rest():
    score = fly(flight_of(crown_m=3.8, tree_spacing_m=3.0, row_spacing_m=6.0)).score
    assert score.found >= 0.96
    assert score.spurious == 0


def test_crowns_too_small_to_find_are_reported(flown):
    assert TOO_HIGH in fly(flight_of(crown_m=1.2, height_m=70.0)).survey.summary().warnings
    assert not flown.survey.summary().warnings


def test_frames_far_darker_than_the_references_are_reported():
    flight = flight_of(export=True)
    frames = (replace(frame, cube=replace(frame.cube, values=frame.cube.values // 8)) for frame in flight.frames())
    assert TOO_DARK in fly(flight, frames=frames).survey.summary().warnings


def test_a_block_on_the_antimeridian_is_in_one_piece():
    flown = fly(flight_of(lat=-17.0, lon=180.0))
    flown.assert_mapped()
    assert 0 < flown.survey.mosaic().east - flown.survey.mosaic().west < 0.001


def test_a_tree_in_no_row_is_mapped_without_a_number():
    flown = fly(flight_of(stray_trees=2))
    flown.assert_mapped()
    assert sum(tree.row is None for tree in flown.survey.trees()) == 2


def test_bad_frames_are_set_aside_and_counted():
    flown = fly(flight_of(blurred_share=0.06, tilted_share=0.04, frames_per_s=0.9))
    flown.assert_mapped()
    summary, flight = flown.survey.summary(), flown.flight
    assert summary.frames_used + sum(summary.frames_set_aside.values()) == len(flight)
    assert summary.frames_set_aside[screening.TAKE_OFF] > 5
    faults = (
        summary.frames_set_aside.get(why, 0) for why in (screening.BLURRED, screening.TILTED, screening.UNMATCHED)
    )
    assert sum(faults) >= 0.7 * len(flight.blurred | flight.tilted)


def test_a_jump_of_gnss_makes_no_ghosts_and_a_frame_sent_twice_is_named():
    flight = flight_of(rows=7)
    frames = list(flight.frames())
    frames[11] = replace(frames[11], cube=frames[10].cube)
    samples = [
        structs.replace(sample, lat=sample.lat + 15 / 111_000)
        if isinstance(sample, Position) and 0 < sample.time_s - frames[26].time_s < 7
        else sample
        for sample in flight.samples()
    ]
    flown = fly(flight, frames=frames, samples=samples)
    flown.assert_mapped()
    assert screening.REPEATED in flown.survey.summary().frames_set_aside


def test_frames_in_a_telemetry_gap_are_placed_by_their_images():
    flight = flight_of(rows=7)
    lost_s = flight.frame(len(flight) // 2).time_s
    flown = fly(flight, samples=[sample for sample in flight.samples() if not 0 < sample.time_s - lost_s < 20])
    flown.assert_mapped()
    assert screening.NO_TELEMETRY not in flown.survey.summary().frames_set_aside


def test_the_map_holds_its_shape_in_flight_when_telemetry_comes_just_in_time_and_drops_out_in_turns():
    flight = flight_of(rows=9, trees_per_row=16, speed_m_s=4.0, frames_per_s=1.0)
    samples, survey, maps = deque(flight.samples()), survey_of(flight, samples=[]), []
    for number, frame in enumerate(flight.frames()):
        heard = [samples.popleft() for _ in range(len(samples)) if samples[0].time_s <= frame.time_s]
        survey.observe(sample for sample in heard if number % 12 > 3 or number < 20)
        survey.add(frame)
        maps.append({tree.id: complex(tree.lat, tree.lon) for tree in survey.trees()})
    survey.finish()
    final = {tree.id: complex(tree.lat, tree.lon) for tree in survey.trees()}
    assert score_map(flight.truth(), survey.trees()).numbered_right == 1
    moves_m = [111_000 * abs(place - final[key]) for told in maps for key, place in told.items() if key in final]
    assert max(moves_m) < 2.5


def test_part_of_a_block_stays_provisional():
    trees = fly(flight_of(rows=9, part=(0.0, 0.4))).survey.trees()
    assert {tree.numbering for tree in trees} == {"provisional"}


def test_ground_between_lanes_is_reported_as_missed_and_not_as_gaps(flown):
    strips = fly(flight_of(rows=14, side_overlap=-0.3, gap_share=0.0)).survey
    assert strips.summary().missed_m2 > 20
    assert not any(tree.status == "missing" for tree in strips.trees())
    assert flown.survey.summary().missed_m2 == 0


def test_without_a_model_the_odd_ones_out_are_flagged_and_it_says_so():
    flown = fly(flight_of(diseased_share=0.2))
    assert flown.score.sick_flagged >= 0.8
    assert flown.score.false_alerts_per_100 <= 3
    assert flown.survey.summary().method.startswith("No model")


def test_a_healthy_block_under_cloud_stays_quiet():
    flown = fly(flight_of(diseased_share=0.0, cloud_depth=0.8, light_drift=-0.25))
    assert not any(tree.status == "suspect" for _, tree in flown.updates(Tree))


def test_trees_unlike_the_training_set_are_unsure_and_the_flight_is_reported(model):
    flight = flight_of(export=True)
    askew = np.where(np.abs(flight.frame(0).cube.wavelengths_nm - 698) < 3, 5.0, 1.0)
    frames = (
        replace(frame, cube=replace(frame.cube, values=(frame.cube.values * askew[:, None, None]).astype(np.uint16)))
        for frame in flight.frames()
    )
    survey = fly(flight, model, frames=frames).survey
    assert {tree.status for tree in survey.trees()} <= {"unsure", "missing"}
    assert STRANGE_FLIGHT in survey.summary().warnings


def test_a_restart_gives_the_trees_their_ids_back(flown, model):
    frames, middle = list(flown.flight.frames()), len(flown.flight) // 2
    earlier = {tree.id: tree for number, tree in flown.updates(Tree) if number < middle}
    survey = survey_of(flown.flight, model, earlier=earlier.values())
    assert not [update for frame in frames[:middle] for update in survey.add(frame)]
    survey.rejoin()
    for frame in frames[middle:]:
        survey.add(frame)
    survey.finish()
    numbers = {tree.id: (tree.row, tree.tree) for tree in survey.trees()}
    assert len(earlier) > 20
    assert all(numbers[tree.id] == (tree.row, tree.tree) for tree in flown.survey.trees() if tree.id in earlier)


def test_frames_from_another_day_are_refused():
    with pytest.raises(InputError, match="no time zone or clock offset fits"):
        fly(flight_of(clock_error_s=3 * 86400.0))


def test_a_time_that_the_images_cannot_settle_is_refused_until_it_is_set():
    flight = flight_of(rows=3, trees_per_row=60, clock_error_s=12.0)
    mid_lane = [flight.frame(number) for number in range(50, 64)]
    with pytest.raises(InputError, match=r"fit the log alike.*camera\.clock_offset_s"):
        fly(flight, frames=mid_lane)
    settings = structs.replace(flight.settings, camera=structs.replace(flight.settings.camera, clock_offset_s=-12.0))
    assert fly(flight, frames=mid_lane, settings=settings).survey.summary().frames_used == len(mid_lane)


def test_a_clock_that_nothing_speaks_against_is_believed_with_a_warning():
    flight = flight_of(rows=3, trees_per_row=60)
    summary = fly(flight, frames=[flight.frame(number) for number in range(50, 55)]).survey.summary()
    assert summary.calibration.clock_offset_s == pytest.approx(0, abs=1)
    assert CLOCK_ON_TRUST in summary.warnings
