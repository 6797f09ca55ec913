"""Kernels compile once, wherever the package is installed."""

import os
import subprocess
import sys

import pytest

MODULE = """
from msiscreen.radiomics.native.compiling import kernel

@kernel("i8(i8)")
def double(x):
    return 2 * x

print(double(21), "loaded" if double.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path):
    """Runs a kernel from a folder that cannot hold a cache. A file blocks it, even for root."""
    (tmp_path / "module.py").write_text(MODULE)
    (tmp_path / "__pycache__").touch()
    (tmp_path / "tmp").mkdir()

    def with_home(home):
        env = {
            k: v for k, v in os.environ.items() if k not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
        }
        env |= {"HOME": str(tmp_path / home), "TMPDIR": str(tmp_path / "tmp")}
        command = [sys.executable, tmp_path / "module.py"]
        return subprocess.check_output(command, env=env, text=True).strip()

    return with_home


@pytest.mark.parametrize(("home", "kept_in"), [("home", "home"), ("__pycache__", "tmp")])
def test_a_read_only_install_compiles_once(run, tmp_path, home, kept_in):
    assert [run(home), run(home)] == ["42 compiled", "42 loaded"]
    assert list((tmp_path / kept_in).rglob("*.nbc"))


def test_a_temporary_folder_that_others_can_write_is_not_used(run, tmp_path):
    shared = tmp_path / "tmp" / f"msiscreen-kernels-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    assert run("__pycache__") == "42 compiled"
    assert not list(shared.iterdir())
