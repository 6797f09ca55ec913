"""The edges of a job or a command: its log, and the one place that prints users' mistakes."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msiscreen.study.errors import StudyError

log = logging.getLogger("msiscreen")


@contextmanager
def reporting_mistakes(label: str = "") -> Iterator[None]:
    """Any other exception is a bug, and keeps its traceback."""
    try:
        yield
    except StudyError as error:
        mistakes = list(error.args)
    except PermissionError as error:
        mistakes = [f"{error.filename}: permission denied. Give this user access to it."]
    else:
        return
    for mistake in mistakes:
        print(f"Error: {label}{mistake}", file=sys.stderr)
        log.debug("Error: %s", mistake)
    sys.exit(1)


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """Progress and warnings go to the terminal and the rule's log; detail goes to the log alone."""
    label = "[" + " ".join([snakemake.rule, *snakemake.wildcards]) + "] "
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    terminal.setFormatter(logging.Formatter("%(label)s%(message)s", defaults={"label": label}))
    file = logging.FileHandler(snakemake.log[0], "w", encoding="utf-8")
    log.handlers, log.propagate = [terminal, file], False
    log.setLevel(logging.DEBUG)
    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    with reporting_mistakes(label):
        try:
            yield
        except Exception as error:
            log.debug("The job failed.", exc_info=not isinstance(error, StudyError))
            raise


def paths(files: Iterable[str] | str) -> list[Path]:
    """Snakemake gives a list of one input as a plain string."""
    return [Path(files)] if isinstance(files, str) else [Path(file) for file in files]
