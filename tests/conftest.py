import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.flights"]

SHARED = Path(__file__).parents[2] / "shared"

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Test workers share two cores; a thread pool in each would only fight over them.
for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(pool, "1")

# A background job ignores Ctrl-C and hands that on to its children, which some tests stop with it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("realdata") and not SHARED.is_dir():
        pytest.skip("the public data and reference flights are not at ../shared")


@pytest.fixture(scope="session")
def shared():
    return SHARED


@pytest.fixture(scope="session")
def grovewatch():
    """Runs the real command in a process of its own, and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "grovewatch", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == status, done.stderr
        if status == 2:
            assert len(done.stderr.splitlines()) == 1, done.stderr
        return done

    return run
