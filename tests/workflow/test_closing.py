"""What the end of a run sweeps, prunes and says. Jobs are stand-ins that use the real edges."""

import errno
import os
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from msiscreen.pipeline import closing
from msiscreen.pipeline.changes import Snapshot
from msiscreen.pipeline.closing import JobState, close_run
from msiscreen.pipeline.job import job, log
from msiscreen.pipeline.pruning import GRACE_DAYS, Claim
from msiscreen.pipeline.purging import purge_study
from msiscreen.pipeline.receipts import TALLIES, read_receipts
from msiscreen.pipeline.tidying import RETIRED, inspect_results, keep
from msiscreen.study.cache import Cache, digest
from msiscreen.study.errors import StudyError
from msiscreen.study.outputs import discard, link

LATE = GRACE_DAYS + 1
FILES = {"frames": {f"P{n}": "" for n in range(10)}}
SNAPSHOT = Snapshot(software="", config={}, patients=[], tables={}, files=FILES, lost={})
UNMOUNTED = SNAPSHOT.model_copy(update={"lost": {"frames": ["P10", "P11", "P12"]}})


@pytest.fixture(autouse=True)
def _in_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "propagate", True)
    for name in ("a.yaml", "b.yaml"):
        Path(name).touch()
    Path("logs").mkdir()


def make(name, then=lambda: None):
    """A job that caches one file and links it into the folder results/NAME."""
    own = {"output": [f"results/{name}"], "log": [f"logs/{name}.log"]}
    with job(SimpleNamespace(rule="make", wildcards=[name], **own)):
        entry = Cache().get(digest(name), lambda folder: (folder / "f").write_text(name * 9))
        link(entry.files["f"], Path("results", name, "f"))
        then()


@pytest.fixture
def run(monkeypatch):
    def run(names, day=0, config="a.yaml", whole=True, failed="", snapshot=SNAPSHOT, overrides=()):
        discard(TALLIES)
        discard(closing.COMPLETE)
        monkeypatch.setattr(
            closing, "time", SimpleNamespace(time=lambda: time.time() + day * 86400)
        )
        due = [name for name in names if not Path("results", name).exists()]
        for name in due:
            make(name)
        jobs = [
            JobState([f"results/{name}"], [f"logs/{name}.log"], name in due, name not in failed)
            for name in names
        ]
        claim = Claim.of(Path(config), dict(overrides))
        return "\n".join(close_run(jobs, whole, claim, snapshot))

    return run


def cached():
    return {name for name in "xyz" if Cache().find(digest(name))}


def results():
    return {path.name for path in Path("results").glob("[!.]*")}


def test_the_closing_lines_count_what_was_computed_and_reused(run):
    assert "Computed: 2 in make.\nReused: no image, no fit.\nWhy: this config" in run("xy")
    assert "Jobs: 1 run, 2 up to date.\nComputed: 1 in make.\nReused: 2 in make." in run("xyz")
    assert run("xyz").endswith("Computed: no image, no fit.\nReused: 3 in make.")


def test_a_result_that_the_config_dropped_is_retired_and_its_work_pruned_after_the_grace(run):
    run("xy")
    Path("results/notes.txt").write_text("mine")
    assert "Retired: results/y" in run("x")
    assert results() == {"x", "notes.txt"}
    assert [path.name for path in Path("logs").iterdir()] == ["x.log"]
    assert [path.read_text() for path in RETIRED.glob("*/results/y/f")] == ["y" * 9]
    run("x", day=GRACE_DAYS - 1)
    assert cached() == {"x", "y"}
    assert "Pruned: 1 item" in run("x", day=LATE)
    assert (cached(), list(RETIRED.iterdir()), results()) == ({"x"}, [], {"x", "notes.txt"})


def test_idle_runs_keep_what_the_results_rest_on_for_ever(run):
    for day in (0, LATE, 2 * LATE, 3 * LATE):
        run("xy", day)
    assert cached() == {"x", "y"}


def test_the_grace_period_counts_from_the_last_use_however_long_the_study_lay_idle(run):
    run("xy")
    run("x", day=365)
    run("y", day=365 + GRACE_DAYS - 1, whole=False)
    run("x", day=365 + LATE)
    assert cached() == {"x", "y"}


@pytest.mark.parametrize("how", [{"whole": False}, {"failed": "x"}])
def test_a_partial_or_failed_run_removes_nothing(run, how):
    run("xy")
    for day in (1, 2 * LATE):
        run("x", day, **how)
    assert results() == cached() == {"x", "y"}


def test_another_configs_work_stays_as_long_as_its_file_does(run):
    run("xy", config="b.yaml")
    run("z", overrides={"title": "once"})
    for day in (1, 2 * LATE):
        run("x", day)
    assert cached() == {"x", "y"}
    Path("b.yaml").unlink()
    for day in (3 * LATE, 4 * LATE):
        run("x", day)
    assert cached() == {"x"}


def test_nothing_is_pruned_or_purged_while_many_patients_files_are_gone(run):
    run("xy")
    for day in (1, 2 * LATE, 4 * LATE):
        run("x", day, snapshot=UNMOUNTED)
    with pytest.raises(StudyError, match="the files of 3 patients have gone"):
        purge_study()
    assert cached() == {"x", "y"}
    purge_study(files_are_gone=True)
    assert cached() == {"x"}


def test_lost_receipts_do_not_make_work_look_unused(run):
    run("xy")
    discard(Path("results/.receipts"))
    for day in (1, 2 * LATE):
        run("xy", day)
    assert cached() == {"x", "y"}
    purge_study()
    assert cached() == set()


def test_a_purge_leaves_only_what_the_results_rest_on(run):
    run("xy", config="b.yaml")
    run("x", whole=False)
    with pytest.raises(StudyError, match="did not make all results"):
        purge_study()
    run("x")
    Path("results/notes.txt").write_text("mine")
    (Cache().workspace("abcd") / "epoch").write_text("y" * 9)
    Path(".snakemake/scripts").mkdir(parents=True)
    Path(".snakemake/scripts/left.py").write_text("y" * 9)
    assert "results/notes.txt" in purge_study()[-1]
    files = [path for path in Path().rglob("*") if path.is_file()]
    assert not [path for path in files if "y" * 9 in path.read_text() or path.suffix == ".log"]
    assert (cached(), results()) == ({"x"}, {"x", "notes.txt"})


def test_a_result_cut_short_in_the_cache_is_unsound_and_a_persons_file_is_kept(run):
    run("xyz")
    assert not inspect_results(read_receipts()).unsound & {"results/x", "results/y", "results/z"}
    os.truncate(Cache().find(digest("x")).files["f"], 3)
    Path("results/y/answers.csv").write_text("mine")
    found = inspect_results(read_receipts())
    assert found.unsound & {"results/x", "results/y", "results/z"} == {"results/x"}
    assert found.foreign == ["results/y/answers.csv"]
    assert keep(found.foreign[0]) == Path("kept/y/answers.csv")
    Path("results/y/answers.csv").write_text("mine too")
    assert keep(found.foreign[0]).read_text() == "mine too"
    assert Path("kept/y/answers.csv").read_text() == "mine"


def test_a_folder_that_now_holds_other_outputs_loses_only_its_old_files(run):
    run("x")
    Path("results/x/new.fit").write_text("new")
    jobs = [JobState(["results/x/new.fit"], [], True, True)]
    list(close_run(jobs, True, Claim.of(Path("a.yaml"), {}), SNAPSHOT))
    assert [path.name for path in Path("results/x").iterdir()] == ["new.fit"]


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), "is full"),
        (StudyError("Mend it."), "Mend it."),
        (KeyError("bug"), "KeyError: 'bug'"),
    ],
)
def test_a_failed_job_gives_its_cause_in_the_closing_lines(error, words):
    def fail():
        raise error

    with pytest.raises((SystemExit, KeyError)):
        make("x", fail)
    jobs = [JobState(["results/x"], [], True, False)]
    *_, last = close_run(jobs, True, Claim.of(Path("a.yaml"), {}), SNAPSHOT)
    assert last.startswith("Failed: [make x] ")
    assert words in last
    assert "results/x" in inspect_results(read_receipts()).unsound
