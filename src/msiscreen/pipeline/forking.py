"""On a workstation, jobs are forked from one process that has imported their libraries already."""

import multiprocessing
import os
import runpy
import sys
from multiprocessing import forkserver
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


def fork_jobs(jobs: list[Any]) -> None:
    """Start importing for these jobs of ours, and have Snakemake fork those that suit it."""
    jobs = [job for job in jobs if _suits(job.rule.name, job.threads, job.resources)]
    if len(jobs) < 2:
        return
    rules = {job.rule.name: Path(job.rule.script).stem for job in jobs}
    modules = {module for script in rules.values() for module in imported_by(script)}
    modules.update(*(LATER[rule] for rule in rules.keys() & LATER.keys()))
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
        return
    start_afresh = PythonScript.execute_script

    def execute(script: Any, fname: str, edit: bool = False) -> None:
        is_ours = "spec" in script.params.keys()  # noqa: SIM118 (it is a list with names)
        if not (is_ours and _suits(script.rulename, script.threads, script.resources)):
            start_afresh(script, fname, edit)
        elif code := _run_forked(fname):
            raise CalledProcessError(code, fname)

    PythonScript.execute_script = execute


def _suits(rule: str, threads: int, resources: Any) -> bool:
    """Neither CUDA nor a pool of threads survives a fork. Raw files are read during the imports."""
    is_single = threads == 1 or ESTIMATES[rule].forks
    return is_single and not resources.get("gpu") and rule != "prepare_files"


def _run_forked(script: str) -> int:
    context = multiprocessing.get_context("forkserver")
    process = context.Process(target=runpy.run_path, args=(script, None, "__main__"))
    try:
        process.start()
    except (EOFError, ConnectionError):  # Ctrl-C came during the imports.
        return 130
    process.join()
    return process.exitcode or 0
