"""The workflow inside another, with its rules renamed."""

import os

import pytest
from sketched_studies import CLINICAL, write_sketch
from studies import snakemake, table

PARENT = """
from msiscreen.study.shipped import SHIPPED

module msiscreen:
    snakefile: SHIPPED / "workflow" / "Snakefile"
    config: {config}
    {more}

use rule * from msiscreen as msi_*

rule on_gpu:
    input: "results/cohort.csv"
    output: "results/gpu{{number}}.txt"
    resources: gpu=1
    shell: "mkdir in_use && sleep 0.5 && rmdir in_use && touch {{output}}"

rule all:
    default_target: True
    input: rules.msi_all.input, "results/gpu1.txt"
"""


def run(study, *options, more="", fails=False):
    write_sketch(study)
    (study / "Snakefile").write_text(PARENT.format(config=CLINICAL, more=more))
    return snakemake(study, *options, f"--snakefile={study / 'Snakefile'}", cores=2, fails=fails)


def test_a_module_takes_its_config_from_the_directive_and_shares_the_one_gpu(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU-a\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert "Jobs: 3 run" in run(tmp_path, "results/gpu1.txt", "results/gpu2.txt")
    assert (tmp_path / "splits" / "msi.csv").exists()
    assert '"own"' in (tmp_path / ".msiscreen" / "plan.json").read_text()


@pytest.mark.slow
def test_a_prefix_is_refused(tmp_path):
    assert "Remove `prefix:`" in run(tmp_path, more="prefix: 'elsewhere'", fails=True)


@pytest.mark.slow
def test_a_module_runs_to_its_bundle_and_leaves_the_other_workflows_results(tmp_path):
    assert "The report is" in run(tmp_path)
    assert set(table(tmp_path / "results/msi/predictions.csv")["model"]) == {"own", "other"}
    primary = (tmp_path / "results/msi/primary.txt").read_text().strip()
    assert (tmp_path / f"results/msi/bundles/{primary}.msiscreen").exists()
    assert "Jobs: 0 run" in run(tmp_path)
    assert (tmp_path / "results/gpu1.txt").exists()
