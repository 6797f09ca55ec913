"""Applies a `where` filter to a table."""

import math
from collections.abc import Iterator, Mapping

import pandas as pd

from msiscreen.study import columns, values
from msiscreen.study.config.where import Condition
from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.spreadsheet import Table, each


def matches(table: Table, where: Mapping[str, Condition]) -> "pd.Series[bool]":
    """The rows that meet every column's condition."""
    chosen = pd.Series(True, index=table.cells.index)
    for name, condition in where.items():
        chosen &= _meets(table, name, condition)
    return chosen


def absent_values(table: Table, where: Mapping[str, Condition]) -> Iterator[str]:
    """A sentence on each listed value that no row has, since it may be misspelt."""
    for name, condition in where.items():
        present = sorted(set(table.column(name).unique()) - {""})
        known = {"missing", *map(values.meaning, present)}
        for value in condition.among or []:
            if values.meaning(value) not in known:
                yield f"no row of {table.path} has '{value}' in '{name}'. {suggest(value, present)}"
        if condition.negated:
            yield from absent_values(table, {name: condition.negated})


def _meets(table: Table, name: str, condition: Condition) -> "pd.Series[bool]":
    texts = table.column(name)
    chosen = pd.Series(True, index=texts.index)
    if condition.among:
        listed = set(map(values.meaning, condition.among))
        chosen &= each(texts, values.meaning).isin(
            listed | values.MISSING if "missing" in listed else listed
        )
    if condition.missing is not None:
        chosen &= columns.is_missing(texts) == condition.missing
    if condition.negated:
        chosen &= ~_meets(table, name, condition.negated)
    low = -math.inf
    if condition.low is not None:
        column, low = _comparable(table, name, condition.low)
        chosen &= column >= low
    if condition.high is not None:
        column, high = _comparable(table, name, condition.high)
        chosen &= column <= high
        if high < low:
            raise StudyError(
                f"The filter on '{name}' runs from {condition.low} down to {condition.high}, so "
                "nothing can pass. Swap the limits, or use `not:` for what lies outside them."
            )
    return chosen


def _comparable(table: Table, name: str, limit: str) -> "tuple[pd.Series[float], float]":
    bound, day = values.number(limit, "."), values.day(limit, day_first=True)
    if bound is not None:
        column, kind = columns.numbers(table, name), "number"
    elif day and day == values.day(limit, day_first=False):
        column, kind, bound = columns.days(table, name), "date", day.toordinal()
    else:
        raise StudyError(
            f"The filter on '{name}' has the limit '{limit}'. Write a number, or a date as "
            "2021-03-31."
        )
    for label, text in columns.unreadable(table, name, column).items():
        raise StudyError(
            f"{table.place(label)}: '{text}' in '{name}' is not a {kind}, so it cannot be compared "
            f"with {limit}. Write it as a {kind}, or correct the filter."
        )
    return column, bound
