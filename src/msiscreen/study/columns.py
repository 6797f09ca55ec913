"""Reads a table's columns as IDs, numbers, dates or categories, or names the cell at fault."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import pandas as pd

from msiscreen.study import values
from msiscreen.study.errors import StudyError, some
from msiscreen.study.spreadsheet import Table

MOST_CATEGORIES = 100


def by_patient(table: Table, id_column: str) -> Table:
    """The table indexed by patient. Repeated rows merge, and rows that disagree are refused."""
    ids = table.column(id_column).map(values.whole)
    if (ids == "").any():
        rows = some(list(table.rows[ids == ""]))
        raise StudyError(f"{table.path}, row {rows}: '{id_column}' is empty. Give each row an ID.")
    keys = ids.map(values.fold)
    repeated = table.cells[keys.duplicated(keep=False)].map(values.fold)
    conflicts = []
    for _, group in repeated.groupby(keys):
        differing = [str(name) for name in group.columns[group.nunique() > 1]]
        if differing:
            conflicts.append(
                f"{table.path}, rows {some(list(group.index))}: the ID {ids[group.index[0]]} is "
                f"repeated, and its rows differ in {some(differing)}. Keep one row a patient."
            )
    if conflicts:
        more = [f"{table.path}: {len(conflicts) - 5} more IDs are repeated."] * (len(conflicts) > 5)
        raise StudyError(*conflicts[:5], *more)
    kept = table.only(~keys.duplicated())
    index = pd.Index(ids[kept.cells.index], name="patient", dtype=object)
    return replace(kept, cells=kept.cells.set_axis(index), rows=kept.rows.set_axis(index))


def is_missing(
    texts: "pd.Series[str]", words: frozenset[str] = values.MISSING
) -> "pd.Series[bool]":
    return texts.isin([text for text in texts.unique() if text.casefold() in words])


def numbers(table: Table, name: str) -> "pd.Series[float]":
    """The column's numbers, with NaN for every other cell."""
    texts = table.column(name)
    distinct = list(texts.unique())
    marks = values.decimal_marks(distinct)
    doubtful = [text for text in distinct if values.could_be_either(text)]
    if doubtful and not marks:
        marks = values.decimal_marks(pd.unique(table.cells.to_numpy().ravel()))
        if len(marks) != 1 and not any("," in text for text in doubtful):
            marks = {"."}
    if doubtful and len(marks) != 1:
        raise StudyError(
            f"{table.place(texts.index[texts == doubtful[0]][0])}: '{doubtful[0]}' in '{name}' "
            "could have a decimal or a thousands mark. Write the column with decimal points alone."
        )
    order = ",." if marks == {","} else ".,"
    parsed = {}
    for text in distinct:
        found = values.number(text, order[0])
        parsed[text] = values.number(text, order[1]) if found is None else found
    return texts.map(parsed).astype("float64")


def days(table: Table, name: str) -> "pd.Series[float]":
    """The column's dates as day numbers, with NaN for every other cell."""
    texts = table.column(name)
    distinct = list(texts.unique())
    orders = values.day_orders(distinct)
    parsed = {}
    for text in distinct:
        readings = {values.day(text, order) for order in (orders or {True, False})}
        if len(readings) > 1:
            raise StudyError(
                f"{table.place(texts.index[texts == text][0])}: in '{name}', '{text}' could be "
                "day/month or month/day. Write the dates as 2021-03-31."
            )
        found = readings.pop()
        parsed[text] = found.toordinal() if isinstance(found, date) else None
    return texts.map(parsed).astype("float64")


def unreadable(table: Table, name: str, parsed: "pd.Series[float]") -> "pd.Series[str]":
    """The cells that are neither empty nor parsed."""
    texts = table.column(name)
    return texts[parsed.isna() & ~is_missing(texts, values.NO_QUANTITY)]


def categories(tables: Sequence[Table], name: str) -> "pd.Series[str]":
    """The column with each category in its most common spelling, and None where empty."""
    texts = pd.concat([table.column(name) for table in tables])
    spelling: dict[str, str] = {}
    for text, _ in sorted(Counter(texts).items(), key=lambda item: (-item[1], item[0])):
        spelling.setdefault(values.fold(text), values.whole(text))
    chosen = {text: spelling[values.fold(text)] for text in texts.unique()}
    return texts.map(chosen).astype(object).mask(is_missing(texts), None)


def feature(
    tables: Sequence[Table], name: str, included: pd.Index, as_category: bool
) -> "pd.Series[float] | pd.Series[str]":
    """A column for a model: float64, or categories. Only `included` patients' cells can fail."""
    if as_category:
        return categories(tables, name)
    parsed = [numbers(table, name) for table in tables]
    others = [
        (table, patient, text)
        for table, found in zip(tables, parsed, strict=True)
        for patient, text in unreadable(table, name, found).items()
        if patient in included
    ]
    column = pd.concat(parsed)
    if not others:
        return column
    table, patient, text = others[0]
    if column[column.index.isin(included)].count() >= len(others):
        more = f" ({len(others) - 1} more such cells)" if len(others) > 1 else ""
        raise StudyError(
            f"{table.place(patient)}: '{text}' in '{name}' is not a number{more}. Correct or empty "
            "the cell, or list the column under `categories:` if its numbers are codes."
        )
    distinct = {values.fold(text) for _, _, text in others}
    if sum(map(values.looks_like_date, distinct)) > len(distinct) / 2:
        raise StudyError(
            f"{table.path}: '{name}' holds dates, which a model cannot use. "
            "Leave it out of `columns`, or add a column with an age or a duration."
        )
    if len(distinct) > min(MOST_CATEGORIES, max(15, len(others) / 2)):
        raise StudyError(
            f"{table.path}: '{name}' has {len(distinct)} different texts, such as '{text}'. Leave "
            "it out of `columns`, remove any units from it, or list it under `categories:`."
        )
    return categories(tables, name)
