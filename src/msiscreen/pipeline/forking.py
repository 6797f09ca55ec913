"""On a workstation, jobs are forked from one process that has imported their libraries already."""

import multiprocessing
import os
import runpy
import sys
import threading
from collections.abc import Iterable
from itertools import count
from multiprocessing import connection, forkserver
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any
from unittest.mock import patch

from snakemake.script import PythonScript

from msiscreen.pipeline.estimates import ESTIMATES
from msiscreen.pipeline.fingerprints import imported_by
from msiscreen.pipeline.gpus import VISIBLE
from msiscreen.pipeline.job import SETTINGS

LEARNERS = ["msiscreen.tabular.storage", "msiscreen.tabular.skops_io"]
NETWORKS = ["msiscreen.networks.inference"]
ATTENTION = ["msiscreen.mil.fitting"]
FIGURES = ["matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf", "fontTools.subset"]
# What a rule imports only once it knows that it has work to do.
LATER = {
    **dict.fromkeys(["fit_learner", "score_learner", "fit_summary", "score_summary"], LEARNERS),
    **dict.fromkeys(["fetch_weights", "embed_bags", "score_network", "explain_images"], NETWORKS),
    **dict.fromkeys(["fit_mil", "score_mil"], ATTENTION),
    "fit_network": ["msiscreen.networks.finetuning"],
    "draw_figures": FIGURES,
}
# What Snakemake sets to a job's threads. Libraries read them as they are imported.
THREADS = [f"{name}_NUM_THREADS" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")]
THREADS.append("VECLIB_MAXIMUM_THREADS")
# Starting a process polls the others. If two threads read one's status at once, it becomes 255.
_polling = threading.Lock()


def fork_jobs(due: Iterable[Any], cores: int) -> None:
    """Start importing for the jobs that are due, and have Snakemake fork those that suit it."""
    jobs = [job for job in due if _suits(job.rule.name, job.threads, job.resources)]
    if len(jobs) < 2 or not _start_server(jobs):
        return
    start_afresh, folder, readers = PythonScript.execute_script, jobs[0].resources.tmpdir, count()

    def execute(script: Any, fname: str, edit: bool = False) -> None:
        rule, resources = script.rulename, script.resources
        # The first shards are read while the server is still importing.
        is_early = rule == "prepare_files" and next(readers) < cores
        if is_early or resources.tmpdir != folder or not _suits(rule, script.threads, resources):
            start_afresh(script, fname, edit)
        elif code := run_forked(fname):
            raise CalledProcessError(code, fname)

    PythonScript.execute_script = execute


def _suits(rule: str, threads: int, resources: Any) -> bool:
    """Neither CUDA nor a pool of threads survives a fork."""
    own = ESTIMATES.get(rule)
    return own is not None and (threads == 1 or own.forks) and not resources.get("gpu")


def _start_server(jobs: list[Any]) -> bool:
    scripts = {job.rule.name: Path(job.rule.script).stem for job in jobs}
    modules = {module for script in scripts.values() for module in imported_by(script)}
    modules.update(*(LATER.get(rule, []) for rule in scripts))
    modules.add("msiscreen.pipeline.plan")  # Params are unpickled from it.
    # A forked process reads the main program again, unless that was run with `python -m`.
    modules.update([] if sys.modules["__main__"].__spec__ else ["snakemake.cli"])
    settings = {
        **SETTINGS,
        **dict.fromkeys(THREADS, "1"),
        VISIBLE: "",
        "TMPDIR": jobs[0].resources.tmpdir,
        # Or a file of the study's, such as `random.py`, would be taken for a library.
        "PYTHONSAFEPATH": "1",
        "MSISCREEN_PRELOAD": " ".join(sorted(modules)),
    }
    forkserver.set_forkserver_preload(["msiscreen.pipeline.preloading"])
    try:
        with patch.dict(os.environ, settings):
            forkserver.ensure_running()
    except OSError:  # The temporary folder cannot hold a socket.
        return False
    return True


def run_forked(script: str) -> int:
    """Gives its exit status."""
    context = multiprocessing.get_context("forkserver")
    process = context.Process(target=runpy.run_path, args=(script, None, "__main__"))
    try:
        with _polling:
            process.start()
    except (EOFError, ConnectionError):  # The server was stopped, as by Ctrl-C during its imports.
        return 130
    connection.wait([process.sentinel])
    with _polling:
        process.join()
    return process.exitcode or 0
