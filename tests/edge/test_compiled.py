import subprocess
import sys

KERNEL = "from edge.compiled import compiled\n{imports}\n@compiled\ndef {name}():\n    return {value}\n"


def test_a_kernel_is_compiled_again_when_one_that_it_calls_has_changed(tmp_path):
    (tmp_path / "outer.py").write_text(KERNEL.format(imports="from inner import inner", name="outer", value="inner()"))
    for value in (1, 22):
        (tmp_path / "inner.py").write_text(KERNEL.format(imports="", name="inner", value=value))
        command = [sys.executable, "-c", "from outer import outer; print(outer())"]
        assert int(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout) == value
