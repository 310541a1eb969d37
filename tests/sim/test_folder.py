from dataclasses import replace

import numpy as np
import pytest

from edge.errors import InputError
from edge.formats.flight import read_flight, read_frame, read_references
from edge.formats.telemetry_log import read_log
from edge.records.telemetry import Position
from sim.flight import SimulatedFlight
from sim.folder import simulate
from sim.scenario import FIELD, with_switches
from sim.truth import read_truth
from tests.accept.scenarios import REAL_TRACK
from tests.flights import SMALL_EXACT, SMALL_FIELD

TINY = replace(SMALL_EXACT, rows=1, trees_per_row=3, pan=False, frames_per_s=0.2)


def test_the_folder_reads_back_as_the_flight_in_memory(small_flight):
    folder, flight = read_flight(small_flight), SimulatedFlight(SMALL_FIELD)
    stored, made = read_frame(folder.shots[9]), flight.frame(9)
    assert (len(folder.shots), stored.name, stored.clock, stored.pan) == (len(flight), made.name, "utc", made.pan)
    assert stored.time_s == pytest.approx(made.time_s, abs=1e-3)
    assert np.array_equal(stored.cube.values, made.cube.values)
    assert stored.cube.wavelengths_nm == pytest.approx(made.cube.wavelengths_nm)
    assert np.array_equal(read_references(folder.settings, small_flight)[1].values, flight.camera.white.values)
    truth = read_truth(small_flight / "truth.csv")
    assert truth.lat_lon == pytest.approx(flight.truth().lat_lon, abs=1e-8)
    assert truth.gnss_bias_m == pytest.approx(flight.truth().gnss_bias_m, abs=1e-3)
    assert np.array_equal(truth.diseased, flight.orchard.diseased)


@pytest.mark.parametrize(("name", "scenario"), [("small_flight", SMALL_FIELD), ("exact_flight", SMALL_EXACT)])
def test_the_log_holds_the_track_and_the_kind_of_fix(request, name, scenario):
    logged = [s for s in read_log(request.getfixturevalue(name) / "telemetry.tlog") if isinstance(s, Position)][-1]
    flown = [s for s in SimulatedFlight(scenario).samples() if isinstance(s, Position)][-1]
    assert (logged.lat, logged.lon) == pytest.approx((flown.lat, flown.lon), abs=1e-7)
    assert logged.time_s == pytest.approx(flown.time_s, abs=0.05)
    assert logged.rtk == scenario.rtk


@pytest.mark.parametrize("utc_offset_h", [8.0, -3.5])
def test_an_export_is_reflectance_with_local_times_and_no_references(tmp_path, utc_offset_h):
    raw = SimulatedFlight(TINY)
    simulate(tmp_path, replace(TINY, export=True, utc_offset_h=utc_offset_h))
    folder = read_flight(tmp_path)
    frame = read_frame(folder.shots[2])
    assert not (tmp_path / "frames.csv").exists() and folder.settings.calibration is None
    assert (frame.clock, frame.cube.reflectance_scale) == ("local", 10000)
    assert frame.time_s == pytest.approx(raw.frame(2).time_s + 3600 * utc_offset_h, abs=0.01)
    expected = raw.camera.reflectance(raw.frame(2).cube.values).clip(0)
    assert np.abs(frame.cube.values / 10000 - expected).max() < 1e-4


def test_only_a_simulated_flight_is_replaced_and_only_when_asked(tmp_path):
    simulate(tmp_path, replace(TINY, pan=True))
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        simulate(tmp_path, TINY)
    simulate(tmp_path, TINY, overwrite=True)
    assert not list(tmp_path.glob("frames/*.jpg")) and (tmp_path / "notes.txt").exists()
    (tmp_path / "truth.csv").unlink()
    with pytest.raises(InputError, match="not simulated"):
        simulate(tmp_path, TINY, overwrite=True)
    assert read_flight(tmp_path).shots


def test_switches_are_read_as_typed():
    changed = with_switches(FIELD, ["rows=3", "Pan = False", "tilt_deg=1, -0.5", "mount=fixed"])
    assert changed == replace(FIELD, rows=3, pan=False, tilt_deg=(1.0, -0.5), mount="fixed")


@pytest.mark.parametrize("switch", ["row=3", "rows=0", "rows", "crown_m=nan", "part=0.5", "weed_cover=70"])
def test_a_bad_switch_is_refused_by_name(switch):
    with pytest.raises(InputError, match=switch.partition("=")[0]):
        with_switches(FIELD, [switch])


def test_the_command_flies_a_log_and_keeps_it(grovewatch, exact_flight, tmp_path):
    log, out = exact_flight / "telemetry.tlog", tmp_path / "果园 1"
    done = grovewatch("simulate", out, "--telemetry", log, "--seed", 3, "--set", "pan=false")
    assert "grovewatch replay" in done.stdout.splitlines()[-1]
    assert (out / "telemetry.tlog").read_bytes() == log.read_bytes()
    assert read_truth(out / "truth.csv").row.size > 20


@pytest.mark.realdata
def test_a_real_copters_track_passes_over_trees(shared):
    flight = SimulatedFlight(SMALL_EXACT, read_log(shared / REAL_TRACK))
    assert flight.scenario.height_m == pytest.approx(20, abs=2)
    assert flight.truth().diseased.sum() > 5
