"""Runs native readers in a process of their own, so that one that crashes takes no job with it."""

import multiprocessing
import resource
import signal
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Self, TypeVar

from msiscreen.study.errors import StudyError

T = TypeVar("T")
# What bad bytes can make a reader do. Other signals come from the machine or from a person.
FAULTS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE)


class Crash(Exception):
    """The worker died in the middle of a call."""


class Worker:
    """Calls the function that `start` returns. Its process begins with the first call."""

    def __init__(self, start: Callable[[], Callable[..., Any]]) -> None:
        self._start = start
        self._running: tuple[BaseProcess, Connection] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._running:
            self._running[0].kill()
            self._end()

    def __call__(self, *arguments: Any) -> Any:
        if not self._running:
            ours, theirs = multiprocessing.Pipe()
            fork = multiprocessing.get_context("fork")
            process = fork.Process(target=_serve, args=(self._start, theirs, ours))
            process.start()
            theirs.close()
            self._running = process, ours
            try:
                self._answer()
            except Crash as crash:
                raise StudyError(
                    f"The reader crashed ({crash}) before it opened a file. Reinstall msiscreen."
                ) from None
        assert self._running
        with suppress(ConnectionError):
            self._running[1].send(arguments)
        return self._answer()

    def _answer(self) -> Any:
        assert self._running
        try:
            value, error = self._running[1].recv()
        except (EOFError, ConnectionError):
            code = self._end()
            if code >= 0 or -code in FAULTS:
                raise Crash(f"exit {code}" if code >= 0 else signal.Signals(-code).name) from None
            raise StudyError(
                f"The reader was stopped by {signal.Signals(-code).name}, most often for lack of "
                "memory. Run again, with fewer --cores or more memory."
            ) from None
        if error:
            raise error
        return value

    def _end(self) -> int:
        assert self._running
        (process, pipe), self._running = self._running, None
        pipe.close()
        process.join()
        return process.exitcode or 0


def become_reader() -> None:
    """Ctrl-C is left to the parent. A crash leaves no core dump, which would hold images."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _serve(start: Callable[[], Callable[..., Any]], pipe: Connection, parents: Connection) -> None:
    # With this end closed, the pipe breaks when the job dies, and the worker ends too.
    parents.close()
    become_reader()
    function, error = _attempt(start)
    with suppress(EOFError, ConnectionError):
        pipe.send((None, error))
        while True:
            pipe.send(_attempt(function, *pipe.recv()))


def _attempt(function: Callable[..., Any], *arguments: Any) -> tuple[Any, Exception | None]:
    try:
        return function(*arguments), None
    except Exception as error:
        error.add_note("In the reader's process:\n" + traceback.format_exc())
        return None, error


def culprits(items: Sequence[T], crashes: Callable[[Sequence[T]], bool]) -> list[T]:
    """Of items that crashed together, those that crash alone twice more. It halves the list."""
    if len(items) == 1:
        return list(items) if crashes(items) and crashes(items) else []
    halves = items[: len(items) // 2], items[len(items) // 2 :]
    return [
        item
        for half in halves
        if len(half) == 1 or crashes(half)
        for item in culprits(half, crashes)
    ]
