"""Jobs that are forked with their libraries loaded, beside jobs that start afresh."""

import re
import subprocess
import sys

from row_tables import wide_table
from studies import differences, msiscreen, snakemake, write_config

TARGET = "results/msi/metrics.csv"


def write_study(folder):
    rows, labels = wide_table(80, 6, informative=3)
    config = {
        "patients": "table.csv",
        "targets": {"msi": {"column": "y", "positive": 1, "negative": 0}},
        "split": {"folds": 2},
        "sources": {"wide": {"kind": "table", "file": "table.csv"}},
        "models": {"lr": {"source": "wide", "inner_folds": 2}},
    }
    write_config(folder, config)
    rows.assign(y=labels).to_csv(folder / "table.csv", index_label="patient")
    return folder


def forked(study):
    logs = "".join(path.read_text() for path in (study / "logs").rglob("*.log"))
    return set(re.findall(r"Forked: (\w+)", logs))


def test_forked_jobs_give_the_tables_of_fresh_ones(tmp_path, monkeypatch):
    one, other = write_study(tmp_path / "one"), write_study(tmp_path / "other")
    snakemake(one, TARGET, cores=2)
    # This is too long a path for a socket.
    (deep := tmp_path / ("x" * 120)).mkdir()
    monkeypatch.setenv("TMPDIR", str(deep))
    snakemake(other, TARGET, cores=2)
    assert (forked(one), forked(other)) == ({"True"}, {"False"})
    assert differences(one, other) == []


def test_a_script_kept_in_the_study_is_not_taken_for_a_library(tmp_path):
    study = write_study(tmp_path)
    for name in ("random", "pandas", "sklearn"):
        (study / f"{name}.py").write_text("raise SystemExit('not a library')")
    msiscreen("run", ".", "results/cohort.csv", "results/msi/patients.csv", cwd=study)
    assert forked(study) == {"True"}


def test_ctrl_c_during_the_imports_is_quiet_and_a_broken_library_is_left_to_its_job(tmp_path):
    (tmp_path / "broken.py").write_text("raise OSError('libgomp is missing')")
    (tmp_path / "slow.py").write_text("print('reached', flush=True); raise KeyboardInterrupt")
    code = "import os; os.environ['MSISCREEN_PRELOAD'] = 'broken slow'"
    command = [sys.executable, "-c", f"{code}; import msiscreen.pipeline.preloading"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, "reached\n", "")


MANY = """
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import forkserver
from msiscreen.pipeline.forking import run_forked
sys.setswitchinterval(1e-6)
forkserver.set_forkserver_preload(["pkgutil", "multiprocessing.popen_forkserver"])
print(*ThreadPoolExecutor(8).map(run_forked, ["0.py", "3.py", "killed.py"] * 60))
"""


def test_each_of_many_jobs_at_once_ends_with_its_own_status(tmp_path):
    (tmp_path / "0.py").touch()
    (tmp_path / "3.py").write_text("raise SystemExit(3)")
    (tmp_path / "killed.py").write_text("import os; os.kill(os.getpid(), 9)")
    codes = subprocess.check_output([sys.executable, "-c", MANY], cwd=tmp_path, text=True)
    assert codes.split() == ["0", "3", "-9"] * 60
