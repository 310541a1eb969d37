"""Flights that telemetry does not show, on a clock that the camera turns."""

import itertools
import threading
from dataclasses import replace

import numpy as np
import pytest

from edge.drivers.telemetry.status import TelemetryStatus
from edge.formats.flight import read_flight, read_frame
from edge.records.telemetry import Position
from edge.service import intake
from edge.service.outfit import Outfit


class Devices:
    """The clock, a camera that takes a shot a second, and an autopilot that stands on the ground until it dies."""

    boot_s, fault = 0.0, None

    def __init__(self, frames, alive_s):
        self.now_s, self.stop = 1.8e9, threading.Event()
        self._frames, self._dies_s = enumerate(frames), self.now_s + alive_s

    def __call__(self):
        return self.now_s

    def next_frame(self, timeout_s):
        self.now_s += 1
        for number, frame in self._frames:
            return replace(frame, name=str(number), time_s=self.now_s, clock="telemetry")
        return self.stop.set()

    def poll(self):
        return [Position(self.now_s, 28.0, -81.0, 0.0)] if self.now_s < self._dies_s else []

    def records(self):
        return b""

    def status(self):
        return TelemetryStatus()


@pytest.fixture(scope="module")
def source(small_flight):
    return read_flight(small_flight)


@pytest.fixture(scope="module")
def passing(source):
    return [read_frame(shot) for shot in source.shots[10:22]]


def standing(frame, seconds):
    """With a sensor's noise, under clouds."""
    random, values = np.random.default_rng(0), frame.cube.values
    views = [random.poisson(values * light).astype(values.dtype) for light in (1.0, 0.6, 0.9)]
    frames = [replace(frame, cube=replace(frame.cube, values=view)) for view in views]
    return list(itertools.islice(itertools.cycle(frames), seconds))


def recorded(out, source, frames, alive_s=0):
    """The numbers of each flight's frames."""
    devices = Devices(frames, alive_s)
    outfit = Outfit.of(source.settings, source.path, None)
    intake.Intake(out, outfit, devices, devices, devices, None).run(devices.stop)
    return [[int(each.shot.name) for each in read_flight(folder).shots] for folder in sorted(out.iterdir())]


@pytest.mark.parametrize("alive_s", [0, 20])
def test_a_dead_autopilot_costs_no_frame_of_the_flight(tmp_path, source, passing, monkeypatch, alive_s):
    monkeypatch.setattr(intake, "STILL_S", 10.0)
    (flight,) = recorded(tmp_path, source, standing(passing[0], 60) + passing + standing(passing[-1], 30), alive_s)
    assert set(range(60, 72)) <= set(flight)
    assert flight[0] > 25 and flight[-1] < 85


def test_waiting_on_the_ground_for_a_fix_records_nothing(tmp_path, source, passing):
    assert not recorded(tmp_path, source, standing(passing[0], 30) + standing(passing[9], 30))


def test_a_moving_view_is_no_flight_while_telemetry_says_otherwise(tmp_path, source, passing):
    assert not recorded(tmp_path, source, passing, alive_s=100)


def test_a_view_that_never_rests_does_not_fill_the_disk(tmp_path, source, passing, monkeypatch):
    monkeypatch.setattr(intake, "BLIND_S", 10.0)
    (flight,) = recorded(tmp_path, source, passing * 5)
    assert len(flight) < 20
