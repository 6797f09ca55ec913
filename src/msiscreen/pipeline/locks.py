"""Keeps two runs out of one study. The system frees these locks however a process ends."""

import fcntl
import sys
from pathlib import Path
from typing import IO

from msiscreen.study.cache import STATE
from msiscreen.study.errors import StudyError

RUN, JOBS = STATE / "lock", STATE / "jobs.lock"


def lock_study() -> IO[bytes]:
    """The study is this process's own until the file is closed."""
    lock = _opened(RUN)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise StudyError(f"{Path.cwd()}: another run is using this study. Wait for it.") from None
    # Jobs outlive a main process that is killed, and would write over this run's results.
    with _opened(JOBS) as jobs:
        try:
            fcntl.lockf(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            print("Waiting for jobs that an interrupted run left running.", file=sys.stderr)
            fcntl.lockf(jobs, fcntl.LOCK_EX)
    return lock


def lock_as_job() -> IO[bytes]:
    """Unlike `flock`, `lockf` does not pass to a job's workers, which may be left hanging."""
    lock = _opened(JOBS)
    fcntl.lockf(lock, fcntl.LOCK_SH)
    return lock


def _opened(path: Path) -> IO[bytes]:
    STATE.mkdir(exist_ok=True)
    return path.open("a+b")
