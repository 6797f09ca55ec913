"""Gives each peer an environment of its own, under .peers, on first use."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distributions
from pathlib import Path

HOMES = Path(__file__).resolve().parent / ".peers"
# These do not install on Python 3.11, which PyRadiomics needs.
OTHER_PYTHON = {"pictologics": "python3.12"}


def python_of(peer):
    """The interpreter for a list of pinned packages, named after the first. None is our own."""
    if peer is None:
        return Path(sys.executable)
    home = HOMES / peer[0].partition("==")[0]
    python, record = home / "bin" / "python", home / "installed.json"
    if record.is_file() and json.loads(record.read_text()) == peer:
        return python
    print(f"Installing {', '.join(peer)} into {home}", flush=True)
    shutil.rmtree(home, ignore_errors=True)
    if home.name in OTHER_PYTHON:
        subprocess.run([OTHER_PYTHON[home.name], "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *peer], check=True)
    else:
        install_beside_ours(peer, home)
    record.write_text(json.dumps(peer))
    return python


def install_beside_ours(peer, home):
    venv.create(home, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    # A peer sees our packages after its own, so pip adds only those of which it needs another
    # version. PyTorch is always ours: it is 6 GB, and both sides should have the same kernels.
    (packages / "project.pth").write_text(sysconfig.get_path("purelib") + "\n")
    install = [sys.executable, "-m", "pip", "--python", home, "install", "--quiet"]
    subprocess.run([*install, "--no-deps", *peer], check=True)
    # Slideflow's smac, which only searches settings, cannot be built without SWIG.
    needs = [need for found in distributions(path=[str(packages)]) for need in found.requires or []]
    if needs := [need for need in needs if not re.match(r"(torch|torchvision|smac)\b", need)]:
        subprocess.run([*install, "--no-warn-conflicts", *needs], check=True)
