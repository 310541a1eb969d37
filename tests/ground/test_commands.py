import json
import signal
import socket
import subprocess
import sys

import httpx

from tests.ground.made import Grove


def test_the_station_opens_results_and_can_be_exported_while_it_runs(grovewatch, tmp_path):
    Grove().fly().write(tmp_path / "flights" / "one")
    command = [sys.executable, "-m", "grovewatch", "station", "flights", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as station:
        try:
            url = next(line for line in station.stdout if line.startswith("Next")).split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert len(httpx.get(f"{url}api/state", trust_env=False).json()["trees"]["changed"]) == 120
            grovewatch("export", "geojson", "--out", "地图 1.geojson", cwd=tmp_path)
        finally:
            station.send_signal(signal.SIGTERM)
        assert (station.wait(), station.stderr.read()) == (0, "")
    assert len(json.loads((tmp_path / "地图 1.geojson").read_bytes())["features"]) == 120
    again = grovewatch("export", "geojson", "--out", "地图 1.geojson", cwd=tmp_path, status=2)
    assert "--overwrite" in again.stderr


def test_a_port_in_use_is_named(grovewatch, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = grovewatch("station", "--port", port, cwd=tmp_path, status=2).stderr
    assert f"port {port}: another program is using it" in refusal
    assert not list(tmp_path.iterdir())


def test_a_revisit_keeps_to_the_limits_of_plan(grovewatch, tmp_path):
    folder = Grove().fly().write(tmp_path / "results")
    refusal = grovewatch("export", "plan", "--store", folder, "--out", tmp_path / "low.plan", "--height", 10, status=2)
    assert "30" in refusal.stderr
