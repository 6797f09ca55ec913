"""After each fault, the same command finishes with the results of a run that had none."""

import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
from frame_studies import CONFIG, write_study
from shared_data import ROOT
from studies import computed, differences, snakemake, snakemake_command, write_config

pytestmark = pytest.mark.slow
MODELS = {"lr": {"source": "clinical"}, "frozen": CONFIG["models"]["frozen"]}
SMALL = {**CONFIG, "models": MODELS, "ensembles": {}}
TARGETS = ["results/msi/predictions.csv", "results/problems.csv"]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    study = write_study(tmp_path_factory.mktemp("clean"), SMALL)
    snakemake(study, *TARGETS, cores=2)
    return study


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path / "study", SMALL)


def started(study):
    return subprocess.Popen(
        snakemake_command(study, *TARGETS, cores=2),
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        # A shell ignores Ctrl-C for what it runs in the background.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )


def wait_for(process, condition):
    while process.poll() is None and not condition():
        time.sleep(0.01)


def same_tables(study, clean):
    """A killed writer's hidden leftovers go with the sweep of a complete run."""
    assert [name for name in differences(study, clean) if "/." not in f"/{name}"] == []
    assert (study / "splits" / "msi.csv").read_bytes() == (clean / "splits/msi.csv").read_bytes()


def test_kill_9_at_random_points(study, clean):
    rng, killed = np.random.default_rng(0), 0
    # Points are counted in outputs begun, so that they spread over the run on any machine.
    for outputs in sorted(rng.integers(0, 14, 7)):
        process, receipts = started(study), study / "results" / ".receipts"
        wait_for(process, lambda: len(list(receipts.glob("*"))) >= outputs)  # noqa: B023
        time.sleep(rng.uniform(0, 1.5))
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            killed += 1
        assert "Traceback" not in process.communicate()[0]
        split = study / "splits" / "msi.csv"
        assert not split.exists() or split.read_bytes() == (clean / "splits/msi.csv").read_bytes()
    assert killed >= 5
    snakemake(study, *TARGETS, cores=2)
    same_tables(study, clean)


def test_kill_9_of_the_main_process_alone_while_its_jobs_go_on(study, clean):
    process = started(study)
    wait_for(process, (study / "logs" / "fetch_weights").exists)
    wait_for(process, lambda: any(study.glob("logs/fetch_weights/*")))
    process.kill()
    snakemake(study, *TARGETS, cores=2)
    process.communicate()
    same_tables(study, clean)


def test_ctrl_c_keeps_what_was_done(study, clean):
    process = started(study)
    wait_for(process, lambda: len(list(study.glob(".msiscreen/cache/??/*/embeddings.h5"))) > 5)
    os.killpg(process.pid, signal.SIGINT)
    terminal = process.communicate()[0]
    assert process.returncode
    assert "left for the same command to finish" in terminal
    done = computed(snakemake(study, *TARGETS, cores=2))
    assert "prepare_files" not in done
    assert 0 < done["embed_bags"] < 90
    same_tables(study, clean)


def test_entries_cut_short_under_results_that_look_up_to_date(clean, tmp_path):
    study = write_study(tmp_path / "study", {**SMALL, "models": {"lr": MODELS["lr"]}})
    snakemake(study, *TARGETS, cores=2)
    cache = study / ".msiscreen" / "cache"
    for file in (min(cache.glob("??/*/bag.h5")), min(cache.glob("??/*/fit"))):
        os.truncate(file, 700)
    os.truncate(max(cache.glob("??/*/bag.h5")).with_name("entry.json"), 9)
    write_config(study, SMALL)
    done = computed(snakemake(study, *TARGETS, cores=2))
    assert (done["prepare_files"], done["fit_learner"]) == (2, 1 + 3)
    assert not (study / "kept").exists()
    same_tables(study, clean)


FULL_DISK = """
disk=$1 given=$2 out=$3; shift 3
mount -t tmpfs -o size=300k tmpfs "$disk" && cp -r "$given"/{config,patients.csv} "$disk"
mkdir "$disk/frames" && mount --bind -o ro "$given/frames" "$disk/frames"
for size in 300k 900k 2500k; do
    mount -o remount,size=$size "$disk"
    "$@" > "$out/$size.txt" 2>&1 && exit 1
done
mount -o remount,size=200m "$disk" && "$@" && cp -r "$disk"/{results,splits} "$out"
"""


def test_a_full_disk_with_the_raw_data_mounted_read_only(study, clean, tmp_path):
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("A small disk of the test's own needs Linux's user namespaces.")
    disk, out = tmp_path / "disk", tmp_path / "out"
    disk.mkdir()
    out.mkdir()
    command = snakemake_command(disk, *TARGETS, cores=2)
    script = [*private, "bash", "-c", FULL_DISK, "-", disk, study, out, *command]
    subprocess.run(script, cwd=ROOT, check=True)
    for terminal in out.glob("*.txt"):
        assert "is full" in terminal.read_text(), terminal.read_text()
    same_tables(out, clean)
