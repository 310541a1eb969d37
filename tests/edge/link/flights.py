"""Made-up updates, and waiting for them."""

import random
import time

import numpy as np

from edge.records.survey import Evidence, Footprint, Summary, Tree

SUMMARY = Summary(method="Judged by a model", corner="northeast")


def tree(number, status="healthy", views=1):
    """Every digit is used, as in flight, so that it compresses no better than a real one."""
    chance = random.Random(number * 1000 + views).random
    return Tree(
        id=number,
        lat=23.5 + chance() / 500,
        lon=114.4 + chance() / 500,
        status=status,
        row=number // 100 + 1,
        tree=number % 100 + 1,
        probability=chance(),
        affected_fraction=chance(),
        crown_m2=3 * chance(),
        views=views,
        error_m=2 * chance(),
        class_name="diseased" if status == "suspect" else "healthy",
    )


def evidence(number, thumbnail_bytes=3000):
    chance = np.random.default_rng(number)
    spectrum, patch = chance.random(125, np.float32), chance.random((9, 9, 125), np.float32)
    return Evidence(
        number, np.arange(450.0, 950, 4), spectrum, patch, 0.35, chance.bytes(thumbnail_bytes) + b"\xff\xd9"
    )


def footprint(number):
    lat, lon = 23.5 + number / 30_000, 114.4
    corners = ((lat, lon), (lat, lon + 2e-4), (lat + 2e-4, lon + 2e-4), (lat + 2e-4, lon))
    return Footprint(frame=f"f{number}", time_s=number, lat=lat, lon=lon, height_m=50, heading_deg=0, corners=corners)


def collect(subscriber, until, timeout_s=60):
    """Every event up to the first that `until` accepts, or that is of that class, and any that came with it."""
    accepts = (lambda event: isinstance(event, until)) if isinstance(until, type) else until
    events, deadline = [], time.monotonic() + timeout_s
    while time.monotonic() < deadline:
        events += (fresh := subscriber.poll(0.2))
        if any(map(accepts, fresh)):
            return events
    raise AssertionError(f"it never came; the last events were {events[-3:]}")


def wait_for(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
