"""Installing outside the checkout, as a user does. It needs the package index, and takes the last commit."""

import json
import os
import re
import statistics
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.accept

CHECKOUT = Path(__file__).parents[2]
DESKTOP = ("sklearn", "xgboost", "torch", "matplotlib", "starlette")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}


def run(*command, cwd, status=0):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=ENVIRONMENT, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def trees_right(demo):
    right, trees = map(int, re.search(r"got (\d+) of (\d+) trees right", demo.stdout).groups())
    assert right >= 0.9 * trees
    return f"{right} of {trees} trees right"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", CHECKOUT, ".", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", clone, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


def test_the_wheel_holds_every_file_of_the_packages(wheel, clone):
    packages = ("grovewatch", "edge", "ground", "trainer", "sim")
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == set(run("git", "ls-files", *packages, cwd=clone).stdout.splitlines())
    assert {"ground/page/index.html", "ground/exports/sheet.html", "ground/page/vendor/leaflet/LICENSE"} <= held


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_base_install_replays_and_the_full_one_runs_the_demo(
    source, wheel, clone, small_flight, small_model, tmp_path
):
    repository = clone.as_uri().replace("file://", "git+file://localhost")  # Older pips want a host.
    url = wheel.as_uri() if source == "wheel" else repository
    python, grovewatch = tmp_path / "venv" / "bin" / "python", tmp_path / "venv" / "bin" / "grovewatch"
    install = python, "-m", "pip", "install", "--constraint", clone / "constraints.txt"
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)

    run(*install, f"grovewatch @ {url}", cwd=tmp_path)
    for module in DESKTOP:
        assert "ModuleNotFoundError" in run(python, "-c", f"import {module}", cwd=tmp_path, status=1).stderr
    run(grovewatch, "replay", small_flight, "--model", small_model, "--out", "results", cwd=tmp_path)
    score = json.loads(run(grovewatch, "score", small_flight, "results", "--json", cwd=tmp_path).stdout)
    assert score["found"] >= 0.95 and score["sick_flagged"] > 0.5
    assert "[ground]" in run(grovewatch, "station", "results", cwd=tmp_path, status=2).stderr
    assert "[train]" in run(grovewatch, "demo", cwd=tmp_path, status=2).stderr

    run(*install, f"grovewatch[ground,train] @ {url}", cwd=tmp_path)
    right = trees_right(run(grovewatch, "demo", cwd=tmp_path))
    run(grovewatch, "export", "sheet", "--store", "results", "--out", "sheet.html", cwd=tmp_path)

    def time_help():
        began, began_s = os.times(), time.perf_counter()
        run(grovewatch, "--help", cwd=tmp_path)
        return time.perf_counter() - began_s, sum(os.times()[2:4]) - sum(began[2:4])

    wall_s, processor_s = map(statistics.median, zip(*(time_help() for _ in range(9)), strict=True))
    print(
        f"\nFrom {source}: the base install finds {score['found']:.0%} of the trees; the demo gets {right};"
        f" --help takes {wall_s:.2f} s, {processor_s:.2f} s of it on the processor"
    )
    assert processor_s <= 0.3


def test_make_demo_works_in_a_fresh_clone(clone, tmp_path):
    run("git", "clone", clone, ".", cwd=tmp_path)
    print("\nmake demo:", trees_right(run("make", "demo", f"PYTHON={sys.executable}", cwd=tmp_path)))
    assert run("git", "status", "--porcelain", cwd=tmp_path).stdout == ""
