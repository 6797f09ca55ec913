"""Runs small studies as a user would, and reads what they leave."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml
from shared_data import ROOT

BIN = Path(sys.executable).parent


def snakemake(study, *options, cores=1, fails=False):
    return _finished(snakemake_command(study, *options, cores=cores), ROOT, fails)


def snakemake_command(study, *options, cores=1):
    return [BIN / "snakemake", f"--cores={cores}", f"--directory={study}", *options]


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
    return {entry.parent.name for entry in (study / ".msiscreen" / "cache").glob("*/*/entry.json")}


def computed(terminal):
    """By rule, the number of items that a run's closing lines say it computed."""
    (line,) = re.findall("^Computed: (.*)", terminal, re.MULTILINE)
    return {rule: int(count) for count, rule in re.findall(r"(\d+) in (\w+)", line)}


def results_of(study):
    """The name of every result, with the bytes of those that are tables."""
    folder = study / "results"
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): path.suffix in (".csv", ".parquet") and path.read_bytes()
        for path in files
    }


def differences(study, other):
    return sorted({name for name, _ in results_of(study).items() ^ results_of(other).items()})
