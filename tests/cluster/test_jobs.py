"""What a job sees of the machine, and jobs that outlive their run or never start."""

import os
import subprocess
import sys

import pytest

from msiscreen.pipeline import closing, locks
from msiscreen.pipeline.gpus import VISIBLE, find_gpus
from msiscreen.pipeline.receipts import Tally
from msiscreen.study.errors import StudyError

JOB = """
import os, sys, types
from msiscreen.pipeline.job import job
{imports}
own = dict(gpu={gpu}, gpu_devices="GPU-a,GPU-b")
with job(types.SimpleNamespace(rule="r", wildcards=[], output=[], log=["log"], resources=own)):
    print({shown}, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def _in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def started(gpu, shown=f"os.environ['{VISIBLE}']", imports=""):
    command = [sys.executable, "-c", JOB.format(gpu=gpu, shown=shown, imports=imports)]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    return process, process.stdout.readline().strip()


def test_jobs_side_by_side_see_a_gpu_each_and_others_see_none():
    jobs = [started(1), started(1), started(0)]
    jobs[0][0].kill()
    jobs[0][0].wait()
    jobs.append(started(1))
    for process, _ in jobs:
        process.communicate()
    assert [seen for _, seen in jobs] == ["GPU-a", "GPU-b", "", "GPU-a"]


def test_libraries_that_snakemake_does_not_limit_get_one_thread():
    shown = "cv2.getNumThreads(), SimpleITK.ProcessObject.GetGlobalDefaultNumberOfThreads()"
    process, seen = started(0, shown, "import cv2, SimpleITK")
    process.communicate()
    assert seen == "1 1"


@pytest.mark.parametrize(
    ("script", "visible", "found"),
    [
        ("echo GPU-a; echo GPU-b", None, ["GPU-a", "GPU-b"]),
        ("echo GPU-a; echo GPU-b", "1", ["1"]),
        ("echo GPU-a", "", []),
        ("echo No driver; exit 9", None, []),
    ],
)
def test_a_workstations_gpus_are_those_that_work_and_are_visible(
    tmp_path, monkeypatch, script, visible, found
):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv(VISIBLE, visible or "")
    if visible is None:
        monkeypatch.delenv(VISIBLE)
    assert find_gpus() == found


def test_a_queued_job_of_a_killed_run_does_nothing_once_another_run_has_begun(monkeypatch):
    locks.lock_study().close()
    killed = os.environ[locks.RUN_NAME]
    locks.lock_as_job().close()
    locks.lock_study().close()
    monkeypatch.setenv(locks.RUN_NAME, killed)
    with pytest.raises(StudyError, match="later run"):
        locks.lock_as_job()


def test_a_failed_group_names_one_job_even_if_that_never_began():
    tallies = [Tally("a", "[a] ", "a.log"), Tally("d", "[d] ", "d.log", failure="Bad.")]
    lines = closing._failures(tallies, [["[a] ", "[b] ", "[c] "], ["[d] ", "[e] "]])
    assert list(lines) == ["Failed: [d] Bad. Its log is d.log", f"Failed: [b] {closing.UNSTARTED}"]
