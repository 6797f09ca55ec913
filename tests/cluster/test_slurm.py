"""Runs through the SLURM that `sinfo` shows. `make test-slurm` runs these."""

import os
import re
import shlex
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
from frame_studies import CONFIG, write_study
from sketched_studies import CLINICAL, write_sketch
from studies import BIN, computed, differences, msiscreen

pytestmark = pytest.mark.slow
QUICK = [
    *("--cores=2", "--jobs=8", "--slurm-status-command=squeue"),
    *("--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"),
    *shlex.split(os.environ.get("SLURM_OPTIONS", "")),
]
PREDICTIONS = "results/msi/predictions.csv"
TUNED = {
    **CONFIG,
    "models": {"tuned": {**CONFIG["models"]["tuned"], "epochs": 150, "patience": 150}},
    "ensembles": {},
}
FIT = "results/msi/models/tuned/final.fit"


@pytest.fixture(autouse=True)
def _needs_slurm():
    if not shutil.which("sinfo") or subprocess.run(["sinfo"], capture_output=True).returncode:
        pytest.skip("No SLURM answers `sinfo`.")


def jobs_of(study, states="all"):
    """The ID, rule, memory and time limit of each job that was submitted from a study."""
    command = ["squeue", "--me", "--noheader", f"--states={states}", "--format=%Z|%i|%k|%m|%l"]
    rows = [line.split("|") for line in subprocess.check_output(command, text=True).splitlines()]
    return sorted((int(row[1]), *row[2:]) for row in rows if row[0] == str(study))


def test_the_demo_through_slurm_gives_the_local_predictions(tmp_path):
    cluster, local = tmp_path / "cluster", tmp_path / "local"
    msiscreen("demo", cluster, "--write-only")
    shutil.copytree(cluster, local, copy_function=os.link)
    terminal = msiscreen("run", cluster, "--profile", "slurm", "--retries=0", *QUICK)
    assert "The report is" in terminal
    submitted = " ".join(job[1] for job in jobs_of(cluster))
    assert submitted.count("rule_fit_network") == 8
    assert "fetch_weights" not in submitted
    assert "rule_score_learner" not in submitted
    for log in cluster.glob("logs/**/*.log"):
        used, declared = re.search(r"(\d+) MB, of (\d+) MB declared", log.read_text()).groups()
        assert int(used) < int(declared), log

    assert "fit_network" in computed(msiscreen("run", local, PREDICTIONS))
    assert (cluster / PREDICTIONS).read_bytes() == (local / PREDICTIONS).read_bytes()
    assert [
        name for name in differences(cluster, local) if (local / "results" / name).exists()
    ] == []
    assert "Jobs: 0 run" in msiscreen("run", cluster)


def test_the_primary_model_is_chosen_and_bundled_while_groups_are_in_the_queue(tmp_path):
    study = write_sketch(tmp_path, config=CLINICAL)
    assert "The report is" in msiscreen("run", study, "--profile=slurm", "--retries=0", *QUICK)
    primary = (study / "results/msi/primary.txt").read_text().strip()
    assert (study / f"results/msi/bundles/{primary}.msiscreen").exists()


@contextmanager
def running(study, *options):
    command = [BIN / "msiscreen", "run", study, FIT, "--profile=slurm", *QUICK, *options]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as run:
        try:
            yield run
        finally:
            run.terminate()


def cancel_fit(run, study, when):
    while not (found := [job for job in jobs_of(study, "R,PD") if "fit_network" in job[1]]):
        assert run.poll() is None, run.stdout.read()
        time.sleep(0.1)
    while not when():
        assert run.poll() is None, run.stdout.read()
        time.sleep(0.005)
    subprocess.run(["scancel", str(found[0][0])], check=True)
    return found[0]


def test_after_cancelled_jobs_the_same_command_gives_a_clean_runs_fit(tmp_path):
    study, clean = write_study(tmp_path / "study", TUNED), write_study(tmp_path / "clean", TUNED)
    with running(study, "--retries=1") as run:
        cancel_fit(run, study, lambda: any(study.glob(".msiscreen/cache/unfinished/*/0/first")))
        while len([job for job in jobs_of(study) if "fit_network" in job[1]]) < 2:
            assert run.poll() is None, run.stdout.read()
            time.sleep(0.1)
        cancel_fit(run, study, lambda: True)
        terminal = run.communicate()[0]
    assert run.returncode
    assert "Failed: [fit_network msi tuned final] It was killed" in terminal
    first, second = (job for job in jobs_of(study) if "fit_network" in job[1])
    assert int(second[2].rstrip("M")) == 2 * int(first[2].rstrip("M"))
    assert int(second[3].split(":")[0]) == 2 * int(first[3].split(":")[0])

    with running(study, "--retries=1") as run:
        terminal = run.communicate()[0]
    assert not run.returncode, terminal
    assert computed(terminal) == {"fit_network": 1}
    assert "Resum" in (study / "logs/fit_network/msi/tuned/final.log").read_text()
    msiscreen("run", clean, FIT)
    assert (study / FIT).read_bytes() == (clean / FIT).read_bytes()
