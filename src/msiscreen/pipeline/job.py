"""The edges of a job or a command: its log and receipts, and the one place that prints mistakes."""

import atexit
import errno
import gc
import logging
import multiprocessing
import os
import resource
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from msiscreen.pipeline.fingerprints import loaded_libraries
from msiscreen.pipeline.gpus import holding_gpu
from msiscreen.pipeline.locks import lock_as_job
from msiscreen.pipeline.receipts import Receipt, Tally, files_of
from msiscreen.study.cache import Uses, noting_uses
from msiscreen.study.errors import StudyError

log = logging.getLogger("msiscreen")
INTERRUPTED = "It was interrupted."
# A job notes this first, so it stands only if the job had no time to note another cause.
KILLED = (
    "It was killed or it crashed. The usual causes are lack of memory, a time limit and scancel."
)
FULL = (errno.ENOSPC, errno.EDQUOT)
SETTINGS = {
    # Snakemake sets the threads of BLAS and of OpenMP, which PyTorch follows. These get one.
    "OPENCV_FOR_THREADS_NUM": "1",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Huge pages spare PyTorch most of its page faults.
    "THP_MEM_ALLOC_ENABLE": os.environ.get("THP_MEM_ALLOC_ENABLE", "1"),
}


def mistakes_in(error: BaseException) -> list[str]:
    """What the user can mend. For a bug, there is nothing."""
    if isinstance(error, StudyError):
        return list(error.args)
    if isinstance(error, PermissionError):
        return [f"{error.filename}: permission denied. Give this user access to it."]
    # HDF5 and Arrow give the system's words in errors of their own, or fail again on closing.
    if any(os.strerror(code) in f"{error} {error.__context__}" for code in FULL):
        return [
            f"The disk or quota that holds {Path.cwd()}, or the temporary folder, is full. "
            "Free some space and run the same command again: finished work is kept."
        ]
    return []


@contextmanager
def reporting_mistakes(label: str = "") -> Iterator[None]:
    """Any other exception is a bug, and keeps its traceback."""
    try:
        yield
    except Exception as error:
        if not (mistakes := mistakes_in(error)):
            raise
    else:
        return
    for mistake in mistakes:
        print(f"Error: {label}{mistake}", file=sys.stderr)
        log.debug("Error: %s", mistake)
    sys.exit(1)


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Progress and warnings go to the terminal and the rule's log; detail goes to the log alone."""
    label = label_of(snakemake.rule, snakemake.wildcards)
    given = getattr(snakemake, "resources", {})
    # A third of the time that importing torch takes is the collector's, and so is most of exiting.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.update(SETTINGS)
    with reporting_mistakes(label), lock_as_job():
        _start_log(label, snakemake.log[0])
        try:
            with (
                _on_record(snakemake, label),
                holding_gpu(given.get("gpu", 0), given.get("gpu_devices")),
            ):
                yield
            _log_means(given.get("mem_mb"))
        except KeyboardInterrupt:
            sys.exit(130)
        except Exception as error:
            log.debug("The job failed.", exc_info=not isinstance(error, StudyError))
            raise


def label_of(rule: str, wildcards: Iterable[str]) -> str:
    return f"[{' '.join([rule, *wildcards])}] "


def _log_means(declared: int | None) -> None:
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    log.debug("Largest process: %d MB, of %s MB declared", megabytes, declared)
    log.debug("Forked: %s", multiprocessing.parent_process() is not None)
    log.debug("OpenMP threads: %s", os.environ.get("OMP_NUM_THREADS"))
    for name, file in loaded_libraries().items():
        log.debug("Library %s: %s", name, file)


def _start_log(label: str, path: str) -> None:
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    terminal.setFormatter(logging.Formatter("%(label)s%(message)s", defaults={"label": label}))
    log.handlers = [terminal, logging.FileHandler(path, "w", encoding="utf-8")]
    log.propagate = False
    log.setLevel(logging.DEBUG)
    # A log that cannot be written must not bury the message about the full disk.
    logging.raiseExceptions = False


@contextmanager
def _on_record(snakemake: Any, label: str) -> Iterator[None]:
    receipts = [Receipt(output, snakemake.rule, list(snakemake.log)) for output in snakemake.output]
    tally, uses = Tally(snakemake.rule, label, snakemake.log[0], failure=KILLED), Uses()
    tally.save()
    for receipt in receipts:
        receipt.save()
    try:
        with noting_uses() as uses:
            yield
        for receipt in receipts:
            sizes = {path: status.st_size for path, status in files_of(receipt.output)}
            replace(receipt, sizes=sizes, keys=sorted(uses.keys)).save()
    except BaseException as error:
        cause = " ".join(mistakes_in(error)[:1]) or f"{type(error).__name__}: {error}"
        cause = INTERRUPTED if isinstance(error, KeyboardInterrupt) else cause
        with suppress(OSError):
            replace(tally, computed=len(uses.computed), failure=cause).save()
        raise
    replace(tally, computed=len(uses.computed), failure="").save()
    counts = len(uses.computed), len(uses.keys - uses.computed), sum(os.times()[:4])
    log.debug("%d items computed, %d reused, in %.1f CPU seconds", *counts)


def paths(files: Iterable[str] | str) -> list[Path]:
    """Snakemake gives a list of one input as a plain string."""
    return [Path(files)] if isinstance(files, str) else [Path(file) for file in files]
