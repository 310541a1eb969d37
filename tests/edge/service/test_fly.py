import socket
from dataclasses import replace

import pytest

from edge.formats.flight import read_flight
from edge.formats.treemap import read_treemap
from edge.records.health import Health
from edge.records.survey import Summary
from edge.service.replay import replay
from sim.folder import simulate
from tests.edge.service.aircraft import Aircraft, free_port, wait_for
from tests.flights import SMALL_FIELD


def test_it_waits_for_its_devices_and_tells_systemd_that_it_lives(tmp_path_factory, small_flight, grovewatch):
    folder = tmp_path_factory.mktemp("n")  # A socket's path must be short.
    craft = Aircraft(folder, small_flight, notify_socket=folder / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, craft:
        systemd.bind(str(folder / "notify"))
        systemd.settimeout(120)
        craft.start()
        assert [systemd.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        health = wait_for(lambda: craft.heard(Health))[0]
        assert (health.phase, health.camera_ok, health.telemetry_ok) == ("waiting", False, False)
        assert [fault.partition(":")[0] for fault in health.faults] == ["Camera", "No telemetry"]
        assert "another `grovewatch fly`" in grovewatch(*craft.arguments, status=2).stderr
        craft.stop()
    assert not any(path.is_dir() for path in craft.out.iterdir())


def test_a_stream_that_starts_and_ends_in_the_air_is_mapped_on_sigterm_and_replays_alike(tmp_path):
    simulate(tmp_path / "flight", replace(SMALL_FIELD, export=True))  # Own times withstand a busy computer's pauses.
    with Aircraft(tmp_path, tmp_path / "flight") as craft:
        craft.start()
        with craft.playing(speed=4, start_s=20, end_s=68) as rig:
            craft.wait_until(rig.last_s)
        craft.stop()
        wait_for(lambda: any(summary.finished for summary in craft.heard(Summary)))
    flown, _ = craft.final_map()
    craft.assert_kept(flown)
    assert craft.recorded_names() == rig.exports.written
    assert {each.clock for each in read_flight(craft.recording).shots} == {"telemetry"}

    replay(craft.recording, tmp_path / "again")
    replayed, _ = read_treemap(tmp_path / "again" / "trees.geojson")
    assert len(flown) >= 36  # Of 40.
    assert {(tree.row, tree.tree) for tree in replayed} == {(tree.row, tree.tree) for tree in flown.values()}


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ("[camera]\nfov = 20", [], "unknown field `fov`"),
        ('[calibration]\ndark = "d.hdr"\nwhite = "w.hdr"', [], "no such reference"),
        ("", ["--camera", "webcam"], "names no camera"),
        ("", ["--telemetry", "udpin:127.0.0.1:nowhere"], "nowhere"),
        ("", ["--model", "absent.onnx"], "absent.onnx"),
    ],
)
def test_bad_settings_stop_it_at_once(tmp_path, grovewatch, settings, options, cause):
    (tmp_path / "aircraft.toml").write_text(settings)
    devices = ["--camera", f"folder:{tmp_path}", "--telemetry", f"udpin:127.0.0.1:{free_port()}"]
    files = ["--settings", tmp_path / "aircraft.toml", "--out", tmp_path / "out"]
    assert cause in grovewatch("fly", *files, *devices, *options, status=2).stderr
