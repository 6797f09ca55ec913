"""Gives each peer an environment of its own, and runs a benchmark's worker on one core."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distributions
from pathlib import Path

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[1] / "shared" / "data"
PEERS = {
    "tiatoolbox": ["tiatoolbox==2.1.3"],
    "lazyslide": ["lazyslide==0.13.0", "fastslide==0.8.1"],
    "torchstain": ["torchstain==1.4.1"],
}
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


def python_of(peer: str | None) -> Path:
    """The peer's interpreter, installed on first use. None is this project's."""
    if peer is None:
        return Path(sys.executable)
    home = HERE / ".peers" / peer
    python, record = home / "bin" / "python", home / "installed.json"
    if record.is_file() and json.loads(record.read_text()) == PEERS[peer]:
        return python
    shutil.rmtree(home, ignore_errors=True)
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    # Peers see this environment's packages after their own, and so share its gigabytes of torch.
    shared = [sysconfig.get_path("purelib"), str(HERE.parent / "src")]
    (packages / "project.pth").write_text("\n".join(shared) + "\n")
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet"]
    subprocess.run([*install, "--no-deps", *PEERS[peer]], check=True)
    needs = [need for found in distributions(path=[str(packages)]) for need in found.requires or []]
    needs = [need for need in needs if not re.match(r"torch(vision)?\b", need)]
    subprocess.run([*install, "--no-compile", "--no-warn-conflicts", *needs], check=True)
    record.write_text(json.dumps(PEERS[peer]))
    return python


def run_worker(peer: str | None, script: str, *arguments: object) -> dict:
    """The JSON on the last line that the worker prints."""
    command = [python_of(peer), HERE / script, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])
