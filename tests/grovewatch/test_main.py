import pkgutil
import subprocess
import sys

import pytest

from grovewatch import commands
from grovewatch.main import COMMANDS


def test_every_command_is_listed(grovewatch):
    assert sorted(COMMANDS) == [module.name for module in pkgutil.iter_modules(commands.__path__)]
    assert all(f"\n  {name} " in grovewatch().stdout for name in COMMANDS[:2])


def test_help_loads_no_heavy_library():
    code = "import sys, grovewatch.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "numba", "cv2", "zmq"} & set(loaded)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["flu"], "flu"), (["replay", "flight"], "--out"), (["replay", "a", "--out", "b", "--speed", "fast"], "--speed")],
)
def test_a_mistyped_command_gets_one_line(grovewatch, arguments, cause):
    error = grovewatch(*arguments, status=2).stderr
    assert cause in error
    assert "--help" in error
