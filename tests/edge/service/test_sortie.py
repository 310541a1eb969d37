"""Recording and mapping one flight with no devices, so that each turn of events is exact."""

import os
import time
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from edge.drivers.clocks import SteadyClock
from edge.formats.flight import read_flight, read_frame
from edge.formats.telemetry_log import read_log
from edge.formats.treemap import read_treemap
from edge.link.publisher import Publisher
from edge.pipeline.survey import Survey
from edge.service.mapper import Mapper
from edge.service.notices import Notices
from edge.service.outfit import Outfit
from edge.service.sortie import MARK_NAME, RESUME_WITHIN_S, Mark, Sortie, find_leftovers


@pytest.fixture(scope="module")
def source(small_flight):
    return read_flight(small_flight)


def begin(out, source, **aircraft):
    settings = msgspec.structs.replace(
        source.settings, aircraft=msgspec.structs.replace(source.settings.aircraft, **aircraft)
    )
    sortie = Sortie.begin(out, Outfit.of(settings, source.path, None), SteadyClock.from_wall())
    sortie.take_telemetry(read_log(source.telemetry), source.telemetry.read_bytes())
    sortie.keep_safe()
    return sortie


def frames(source):
    return [replace(read_frame(shot), clock="telemetry") for shot in source.shots]


def mapped(sortie):
    sortie.close()
    with Publisher() as publisher:
        Mapper(sortie, sortie.folder.parent, publisher, notices := Notices(), lambda: None).run(lambda: True)
    return notices.current()


def test_the_recording_holds_each_frame_exactly_with_the_references(tmp_path, source):
    sortie, given = begin(tmp_path, source), frames(source)[:3]
    for frame in given:
        sortie.take_frame(frame)
    recording = read_flight(sortie.folder)
    for frame, kept in zip(given, map(read_frame, recording.shots), strict=True):
        assert (kept.name, kept.pan, kept.time_s) == (frame.name, frame.pan, pytest.approx(frame.time_s, abs=1e-5))
        assert np.array_equal(kept.cube.values, frame.cube.values)
    references = Outfit.of(recording.settings, recording.path, None).references
    assert np.array_equal(references[1].values, sortie.outfit.references[1].values)


def test_a_shot_offered_twice_is_recorded_once_and_a_name_used_twice_replaces_nothing(tmp_path, source):
    sortie, (first, second) = begin(tmp_path, source), frames(source)[:2]
    for frame in (first, first, replace(second, name=first.name.upper()), replace(second, name="../a,b_PAN")):
        sortie.take_frame(frame)
    names = {each.shot.name for each in read_flight(sortie.folder).shots}
    assert names == {first.name, f"{first.name.upper()}-2", "___a_b-PAN"}


def test_on_a_low_disk_no_cube_is_recorded_and_trees_are_still_found(tmp_path, source):
    sortie = begin(tmp_path, source, min_free_gb=1e9)
    for frame in frames(source)[10:26]:
        sortie.take_frame(frame)
    mapped(sortie)
    assert not any((sortie.folder / "frames").iterdir())
    assert (sortie.folder / "telemetry.tlog").read_bytes() == source.telemetry.read_bytes()
    assert len(read_treemap(tmp_path / "trees.geojson")[0]) > 20


def test_if_scoring_fails_in_the_air_the_recording_is_mapped_after_landing(tmp_path, source, monkeypatch):
    sortie, add, calls = begin(tmp_path, source), Survey.add, iter(range(1000))
    monkeypatch.setattr(Survey, "add", lambda *given: 1 / (next(calls) - 20) and add(*given))
    for frame in frames(source):
        sortie.take_frame(frame)
    assert not mapped(sortie)
    trees, summary = read_treemap(tmp_path / "trees.geojson")
    assert summary.finished
    assert len(trees) >= 36  # Of 40.


def test_a_flight_with_no_frames_is_reported_and_not_tried_again(tmp_path, source):
    assert "No map" in mapped(begin(tmp_path, source))
    assert find_leftovers(tmp_path).maybe_flying is None


@pytest.mark.parametrize(("ago_s", "resumed"), [(30, True), (-86400, True), (2 * RESUME_WITHIN_S, False)])
def test_after_a_power_cut_time_runs_on_even_if_the_computer_forgot_the_date(tmp_path, ago_s, resumed):
    (folder := tmp_path / "flight").mkdir()
    seen_s = time.time() - ago_s
    (folder / MARK_NAME).write_bytes(msgspec.json.encode(Mark("an earlier boot", 0.0, seen_s)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: 20.0)  # Just booted.
        left = find_leftovers(tmp_path)
        assert left.clock() > seen_s
    assert (left.maybe_flying, left.over) == ((folder, []) if resumed else (None, [folder]))


def test_a_damaged_mark_means_a_flight_to_finish(tmp_path, source):
    sortie = begin(tmp_path, source)
    os.truncate(sortie.folder / MARK_NAME, 5)
    assert find_leftovers(tmp_path).over == [sortie.folder]
