"""Short, fast flights through the rig. tests/accept/test_fly.py has each fault alone, in real time, with its figures."""

import os
import resource
import socket

import pytest

from edge.formats.results import read_results
from edge.records.flight import Flight
from edge.records.health import Health
from edge.records.survey import Tree
from tests.edge.service.aircraft import Aircraft, wait_for

HARMLESS = {"HEARTBEAT", "TIMESYNC", "COMMAND_LONG", "REQUEST_DATA_STREAM", "STATUSTEXT"}


def test_it_waits_for_its_devices_and_tells_systemd_that_it_lives(tmp_path_factory, small_flight, grovewatch):
    folder = tmp_path_factory.mktemp("n")  # A socket's path must be short.
    env = os.environ | {"NOTIFY_SOCKET": str(folder / "notify")}
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, Aircraft(folder, small_flight, env=env) as craft:
        systemd.bind(env["NOTIFY_SOCKET"])
        systemd.settimeout(120)
        craft.start()
        assert [systemd.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        health = wait_for(lambda: craft.heard(Health))[0]
        assert (health.phase, health.camera_ok, health.telemetry_ok) == ("waiting", False, False)
        assert [fault.partition(":")[0] for fault in health.faults] == ["Camera", "No telemetry"]
        second = grovewatch("fly", "--settings", small_flight / "flight.toml", "--out", craft.out, status=2)
        assert "another `grovewatch fly`" in second.stderr
        craft.stop()
    assert not any(path.is_dir() for path in craft.out.iterdir())


def test_a_flight_survives_a_corrupt_frame_a_kill_torn_writes_and_a_clock_step(tmp_path, small_flight, small_model):
    with Aircraft(tmp_path, small_flight, small_model) as craft:
        craft.start()
        with craft.playing(speed=3, start_s=15, faults=["corrupt-frame@20"], linger_s=6) as rig:
            wait_for(lambda: any(craft.reported("Bad frame")) and len(craft.published()) > 10)
            craft.clock_step.touch()
            craft.kill()
            before = craft.published().values()
            for name in ("journal.log", "frames.csv", "telemetry.tlog"):
                content = (craft.recording / name).read_bytes()
                (craft.recording / name).write_bytes(content + b"\n" + content[-70:-45])
            craft.start()
        craft.wait_for_log("is finished")
        craft.assert_map_holds(before)
        craft.stop()
    assert craft.recorded_names() == rig.exports.written
    assert len({flight.id for flight in craft.heard(Flight)}) == 1
    assert set(rig.heard) <= HARMLESS
    assert any(text.startswith("GW ") for text in rig.status_texts)
    assert read_results(craft.recording).mosaic


def test_on_a_full_disk_it_goes_on_alerting_and_sigterm_finishes_the_map(tmp_path, small_flight, small_model):
    unlimited = resource.RLIM_INFINITY
    with Aircraft(tmp_path, small_flight, small_model) as craft:
        craft.start()
        with craft.playing(speed=3, start_s=20, end_s=66):  # The stream starts and ends in the air.
            wait_for(lambda: any(health.frames_recorded for health in craft.heard(Health)))
            resource.prlimit(craft.process.pid, resource.RLIMIT_FSIZE, (0, unlimited))  # Every write now fails.
            wait_for(lambda: any(craft.reported("Disk")))
            recorded, heard = craft.recorded_names(), len(craft.heard(Tree))
            wait_for(lambda: len(craft.heard(Tree)) > heard)
            resource.prlimit(craft.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        before = craft.published().values()
        craft.stop()
        craft.assert_map_holds(before)
    assert set(recorded) <= set(craft.recorded_names())


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ("[camera]\nfov = 20", [], "unknown field `fov`"),
        ('[calibration]\ndark = "d.hdr"\nwhite = "w.hdr"', [], "no such reference"),
        ("", ["--camera", "webcam", "--telemetry", "udpin:127.0.0.1:nowhere"], "nowhere"),
    ],
)
def test_bad_settings_stop_it_at_once(tmp_path, grovewatch, settings, options, cause):
    (tmp_path / "aircraft.toml").write_text(settings)
    done = grovewatch("fly", "--settings", tmp_path / "aircraft.toml", "--out", tmp_path / "out", *options, status=2)
    assert cause in done.stderr
