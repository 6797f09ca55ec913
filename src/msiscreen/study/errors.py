"""The two ways in which a user's input can be at fault. Any other exception is a bug."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class StudyError(Exception):
    """Mistakes that stop a study. Each argument names one: its file, its place and the remedy."""

    def __str__(self) -> str:
        return "\n".join(self.args)


class UnusableFile(Exception):
    """A fault in one file's content. It becomes a row of problems.csv, and the study goes on."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(problem, remedy)
        self.problem = problem
        self.remedy = remedy

    def record(self, **more: str) -> dict[str, Any]:
        return {"problem": self.problem, "remedy": self.remedy, **more}


class Mistakes:
    """Gathers the mistakes of independent steps, so that the user gets them all at once."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, message: str) -> None:
        if message not in self.found:
            self.found.append(message)

    @contextmanager
    def gather(self) -> Iterator[None]:
        try:
            yield
        except StudyError as error:
            for message in error.args:
                self.add(message)

    def raise_any(self) -> None:
        if self.found:
            raise StudyError(*self.found)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or else the choices."""
    folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), folded, n=1)
    if nearest:
        return f"Did you mean '{folded[nearest[0]]}'?"
    if not folded:
        return "There is none to choose from."
    return f"Choose from {some(list(folded.values()), 15)}."


def some(items: Sequence[object], most: int = 5) -> str:
    """The first few items, for a message."""
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"
