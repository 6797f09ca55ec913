"""Runs a job's independent pieces side by side, on the cores that the job was given."""

import multiprocessing
import operator
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor

from msiscreen.study.progress import Progress


def run_all(tasks: Sequence[Callable[[], None]], workers: int, unit: str) -> None:
    progress = Progress(unit, len(tasks))
    if min(workers, len(tasks)) < 2:
        for task in tasks:
            task()
            progress.advance()
        return
    with ProcessPoolExecutor(min(workers, len(tasks)), multiprocessing.get_context("fork")) as pool:
        # Unlike `submit`, this drops the waiting tasks once one has failed.
        for _ in pool.map(operator.call, tasks):
            progress.advance()
