"""Runs small studies as a user would, and reads what they leave."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml
from shared_data import ROOT

BIN = Path(sys.executable).parent


def snakemake(study, *options, cores=1, fails=False):
    command = [BIN / "snakemake", f"--cores={cores}", f"--directory={study}", *options]
    return _finished(command, ROOT, fails)


def msiscreen(*arguments, cwd=ROOT, fails=False):
    return _finished([BIN / "msiscreen", *arguments], cwd, fails)


def _finished(command, cwd, fails):
    done = subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert bool(done.returncode) == fails, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def write_config(study, config):
    (study / "config").mkdir(parents=True, exist_ok=True)
    (study / "config" / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


def table(path):
    return pd.read_csv(path, dtype={"patient": str, "fold": str})


def aurocs(study, target="msi"):
    metrics = table(study / "results" / target / "metrics.csv")
    return metrics[metrics["metric"] == "auroc"].set_index(["model", "split"])["value"]


def cache_entries(study):
    return {entry.parent for entry in (study / ".msiscreen" / "cache").glob("*/*/entry.json")}
