import os

import pytest
from sketched_studies import CLINICAL, write_sketch
from studies import msiscreen, table

from msiscreen.cli import running
from msiscreen.study.errors import StudyError
from msiscreen.study.shipped import PROFILES

QSUB = """#!/bin/sh
echo "$@" >> submitted
for script; do :; done
sh "$script" > logs/cluster/$$ 2>&1 &
echo $$
"""


def test_a_name_means_the_studys_copy_of_a_profile_or_else_the_shipped_one(tmp_path):
    command = running._snakemake(tmp_path, ["--profile", "slurm", "-n"])
    assert command[-2:] == [f"--profile={PROFILES / 'slurm'}", "-n"]
    assert f"--workflow-profile={PROFILES / 'default'}" in command
    assert "--cores=all" not in command
    running.profile("slurm", tmp_path)
    own = f"--profile={tmp_path / 'profiles' / 'slurm'}"
    assert running._snakemake(tmp_path, ["--profile=slurm"])[-1] == own
    with pytest.raises(StudyError, match="exists already"):
        running.profile("slurm", tmp_path)
    with pytest.raises(StudyError, match=r"no profile slrum.*slurm"):
        running._snakemake(tmp_path, ["--profile", "slrum"])


def test_a_local_profile_that_names_no_cores_still_gets_all(tmp_path):
    (tmp_path / "config.yaml").write_text("keep-going: true")
    assert "--cores=all" in running._snakemake(tmp_path, ["--profile", str(tmp_path)])


@pytest.mark.slow
def test_the_generic_profile_submits_through_a_stand_in_for_qsub(tmp_path, monkeypatch):
    study = write_sketch(tmp_path / "study", config=CLINICAL)
    (tmp_path / "qsub").write_text(QSUB)
    (tmp_path / "qsub").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    command = ["run", study, "results/msi/scores/own.csv", "--profile=generic", "--retries=0"]
    command.append("--seconds-between-status-checks=1")
    with monkeypatch.context() as broken:
        (tmp_path / "threadpoolctl.py").write_text("raise ImportError('It is broken.')")
        broken.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        assert "Failed: [fit_learner msi own] It ended before" in msiscreen(*command, fails=True)
    msiscreen(*command)
    assert len(table(study / "results/msi/scores/own.csv")) == 60
    submitted = (study / "submitted").read_text().splitlines()
    assert len(submitted) == 2
    assert "select=1:ncpus=1:mem=1600mb:ngpus=0 -l walltime=22:00 " in submitted[1]
