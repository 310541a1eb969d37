import subprocess
import sys

import pytest

from grovewatch.extras import MODULES

WITHOUT = "import sys; sys.modules.update(dict.fromkeys({!r})); from grovewatch.main import main; main()"


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        ("station", "ground"),
        ("export csv --out trees.csv", "ground"),
        ("demo", "train"),
        ("demo --page", "train,ground"),
        ("train leaves.csv --out model.onnx", "train"),
        ("train patches.npz --model cnn --out model.onnx", "deep"),
        ("predict model.onnx leaves.xlsx --out answers.csv", "train"),
        ("extract cube.hdr labels.csv --out leaves.csv", "train"),
        ("pests count trap.jpg", "train"),
        ("pests train trap.jpg --out model.onnx", "train"),
        ("pests forecast counts.csv", "train"),
        ("replay north south --out maps --cluster tcp://127.0.0.1:8786", "cluster"),
    ],
)
def test_on_the_base_install_a_command_names_the_extra_that_it_needs(tmp_path, command, extra):
    present = MODULES["train"] if extra == "deep" else ()  # [deep] comes on top of [train], which is named first.
    absent = [module for modules in MODULES.values() for module in modules if module not in present]
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT.format(absent), *command.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 2
    (line,) = done.stderr.splitlines()
    assert f"pip install '.[{extra}]'" in line
    assert not list(tmp_path.iterdir())
