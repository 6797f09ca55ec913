"""Runs a study through Snakemake, by the clock."""

import subprocess
import sys
import time

import yaml


def run_study(folder, config, *targets, cores=2):
    """The wall-clock seconds, start-up included."""
    (folder / "config").mkdir(parents=True, exist_ok=True)
    (folder / "config" / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    command = [sys.executable, "-c", "import msiscreen.cli as cli; cli.main()", "run", folder]
    start = time.perf_counter()
    done = subprocess.run([*command, *targets, f"--cores={cores}"], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start
