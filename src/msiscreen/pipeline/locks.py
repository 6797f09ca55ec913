"""Keeps two runs out of one study. The system frees these locks however a process ends."""

import fcntl
import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from msiscreen.study.cache import STATE
from msiscreen.study.errors import StudyError
from msiscreen.study.outputs import replacing

RUN, JOBS = STATE / "lock", STATE / "jobs.lock"
# The latest run's name. Its jobs inherit that in the variable.
LATEST, RUN_NAME = STATE / "latest", "MSISCREEN_RUN"


def lock_study() -> IO[bytes]:
    """The study is this process's own until the file is closed."""
    lock = _opened(RUN)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise StudyError(f"{Path.cwd()}: another run is using this study. Wait for it.") from None
    os.environ[RUN_NAME] = uuid.uuid4().hex
    with replacing(LATEST) as partial:
        partial.write_text(os.environ[RUN_NAME])
    # Jobs outlive a main process that is killed, and would write over this run's results.
    with _opened(JOBS) as jobs:
        try:
            fcntl.lockf(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            print("Waiting for jobs that an interrupted run left running.", file=sys.stderr)
            fcntl.lockf(jobs, fcntl.LOCK_EX)
    return lock


def lock_as_job() -> IO[bytes]:
    """A job may start, or leave a cluster's queue, after its run was killed and another began."""
    lock = _opened(JOBS)
    # Unlike `flock`, `lockf` does not pass to a job's workers, which may be left hanging.
    fcntl.lockf(lock, fcntl.LOCK_SH)
    if (own := os.environ.get(RUN_NAME)) and not (LATEST.exists() and LATEST.read_text() == own):
        lock.close()
        raise StudyError("A later run has taken over this study, so this job does nothing.")
    return lock


@contextmanager
def lock_one_of(name: str, count: int) -> Iterator[int]:
    """Gives the first of `count` places that no other process holds, and waits if all are held."""
    while True:
        for number in range(count):
            with _opened(STATE / f"{name}{number}.lock") as lock:
                try:
                    fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except (BlockingIOError, PermissionError):
                    continue
                yield number
                return
        time.sleep(1)


def _opened(path: Path) -> IO[bytes]:
    STATE.mkdir(exist_ok=True)
    return path.open("a+b")
