import os
import shutil
import subprocess
from pathlib import Path

import pytest

from edge.formats.settings import read_settings

SYSTEMD = Path(__file__).parents[1] / "systemd"


def run(*command, **variables):
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=True)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_finds_no_fault_in_the_unit():
    assert run("systemd-analyze", "verify", SYSTEMD / "grovewatch.service").stderr == ""


def test_installing_lays_out_the_files_and_again_keeps_the_settings(tmp_path):
    run(SYSTEMD / "install.sh", DESTDIR=str(tmp_path))
    settings = tmp_path / "etc/grovewatch/aircraft.toml"
    assert read_settings(settings).camera.source == "cuvis"
    assert {path.suffix for path in tmp_path.rglob("*") if path.is_file()} == {".service", ".conf", ".rules", ".toml"}
    settings.write_text("# ours")
    run(SYSTEMD / "install.sh", DESTDIR=str(tmp_path))
    assert settings.read_text() == "# ours"
