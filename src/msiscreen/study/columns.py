"""Reads a table's columns as IDs, numbers, dates or categories, or names the cell at fault."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date

import pandas as pd

from msiscreen.study import values
from msiscreen.study.errors import StudyError, some
from msiscreen.study.spreadsheet import Table, each

MOST_CATEGORIES = 100
_USUAL_MARK = {",": {"."}, ";": {","}}
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average", "summe", "合计")
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?e\+\d\d")
_WITH_UNIT = re.compile(r"[<>]?\d[\d.,]* ?([^\W\d][\w/]*)")


def by_patient(table: Table, id_column: str) -> Table:
    """The table indexed by patient. Repeated rows merge, and rows that disagree are refused."""
    ids = each(table.column(id_column), values.whole)
    if len(nameless := table.rows[(ids == "") & (table.cells != "").any(axis=1)]):
        raise StudyError(
            f"{table.path}, row {some(list(nameless))}: '{id_column}' is empty. Give the row an "
            "ID, or remove it if it holds units or notes."
        )
    keys = each(ids, values.fold)
    is_sum = keys.isin([f"{word}{end}" for word in _SUMMARIES for end in ("", ":")])
    notes = [f"{table.path}, row {row}: skipped as a summary." for row in table.rows[is_sum]]
    is_patient = (ids != "") & ~is_sum
    table, ids, keys = table.only(is_patient), ids[is_patient], keys[is_patient]
    if ids.empty:
        raise StudyError(f"{table.path}: '{id_column}' is empty in every row. Fill in the IDs.")
    for row, key in keys.items():
        if _ROUNDED_ID.fullmatch(key):
            raise StudyError(
                f"{table.place(row)}: a spreadsheet has rounded the ID to {key.upper()}. "
                f"Export the table again, with '{id_column}' formatted as text."
            )
    if (again := keys.duplicated()).any():
        _refuse_conflicts(table.only(keys.duplicated(keep=False)), ids, keys)
        notes.append(
            f"{table.path}: merged the repeated rows of {some(list(ids[again].unique()))}."
        )
    kept, index = table.only(~again), pd.Index(ids[~again], name="patient", dtype=object)
    cells, rows = kept.cells.set_axis(index), kept.rows.set_axis(index)
    return replace(kept, cells=cells, rows=rows, notes=tuple(notes))


def _refuse_conflicts(repeated: Table, ids: "pd.Series[str]", keys: "pd.Series[str]") -> None:
    cells = repeated.cells.map(values.fold).map(lambda cell: "" if cell in values.MISSING else cell)
    differs = cells.groupby(keys, sort=False).nunique() > 1
    differs = differs[differs.any(axis=1)]
    conflicts = []
    for key, flags in differs.head(5).iterrows():
        rows = list(keys.index[keys == str(key)])
        conflicts.append(
            f"{repeated.path}, rows {some(rows)}: the ID {ids[rows[0]]} is repeated, and its rows "
            f"differ in {some(list(flags.index[flags]))}. Keep one row a patient."
        )
    if len(differs) > 5:
        conflicts.append(f"{repeated.path}: {len(differs) - 5} more IDs are repeated.")
    if conflicts:
        raise StudyError(*conflicts)


def join_ids(table: Table, patients: Iterable[str]) -> dict[str, str]:
    """For each of the table's IDs that is a patient's, that patient's own spelling of it."""
    alone = {values.fold(patient): patient for patient in patients}
    joined = {
        id_: alone.pop(key) for id_ in table.cells.index if (key := values.fold(id_)) in alone
    }
    # Saving in a spreadsheet turns 007 into 7 but leaves 107, so only some would go astray.
    unpadded = {key.lstrip("0"): patient for key, patient in alone.items() if key.isdecimal()}
    for id_ in table.cells.index:
        if id_ not in joined and (patient := unpadded.get(id_.lstrip("0"))):
            raise StudyError(
                f"{table.place(id_)}: the patient table writes this ID as {patient}. "
                "Put the leading zeros back, and keep the column formatted as text."
            )
    return joined


def is_missing(
    texts: "pd.Series[str]", words: frozenset[str] = values.MISSING
) -> "pd.Series[bool]":
    return each(texts, lambda text: values.fold(text) in words).astype(bool)


def numbers(table: Table, name: str) -> "pd.Series[float]":
    """The column's numbers, with NaN for every other cell."""
    texts = table.column(name)
    distinct = list(texts.unique())
    marks = values.decimal_marks(distinct)
    doubtful = (
        [text for text in distinct if values.could_be_either(text)] if len(marks) != 1 else []
    )
    if doubtful and not marks:
        marks = _marks_by_context(table, doubtful)
    if doubtful and len(marks) != 1:
        raise StudyError(
            f"{table.place(texts.index[texts == doubtful[0]][0])}: '{doubtful[0]}' in '{name}' "
            "could have a decimal or a thousands mark. Write the column with no thousands marks, "
            "and any three decimals as four, as in 1.2340."
        )
    first, second = (",", ".") if marks == {","} else (".", ",")

    def parse(text: str) -> float | None:
        found = values.number(text, first)
        return values.number(text, second) if found is None else found

    return each(texts, parse).astype("float64")


def _marks_by_context(table: Table, doubtful: list[str]) -> set[str]:
    """Reading 1.234 as thousands takes the word of both the separator and the other columns."""
    seen = {mark for mark in ".," if any(mark in text for text in doubtful)}
    usual = _USUAL_MARK.get(table.separator)
    if seen == (table.decimal_marks or usual or {"."}):
        return seen
    return table.decimal_marks if table.decimal_marks == usual else set()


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
    texts = texts[parsed.isna()]
    return texts[~is_missing(texts, values.NO_QUANTITY)]


def categories(tables: Sequence[Table], name: str) -> "pd.Series[str]":
    """The column with each category in its most common spelling, and None where empty."""
    texts = pd.concat([table.column(name) for table in tables])
    spelling: dict[str, str | None] = {}
    for text, _ in sorted(Counter(texts.tolist()).items(), key=lambda item: (-item[1], item[0])):
        spelling.setdefault(values.fold(text), values.whole(text))
    spelling |= dict.fromkeys(values.MISSING)
    return each(texts, lambda text: spelling[values.fold(text)])


def feature(
    tables: Sequence[Table], name: str, included: pd.Index, as_category: bool
) -> "pd.Series[float] | pd.Series[str]":
    """A column for a model: float64, or categories. Only `included` patients' cells can fail."""
    if as_category:
        return categories(tables, name)
    parsed = [numbers(table, name) for table in tables]
    others = [
        (table, texts[texts.index.isin(included)])
        for table, found in zip(tables, parsed, strict=True)
        if len(texts := unreadable(table, name, found))
    ]
    column = pd.concat(parsed)
    if others := [(table, texts) for table, texts in others if len(texts)]:
        texts = pd.concat([texts for _, texts in others])
        _require_categories(others[0][0], name, texts, column[column.index.isin(included)])
    # Words in the rows of left-out patients alone do not make categories of the rest.
    return categories(tables, name) if others else column


def _require_categories(
    table: Table, name: str, texts: "pd.Series[str]", amounts: "pd.Series[float]"
) -> None:
    """Refuses a column that is really numbers, dates or free text."""
    text, distinct = texts.iloc[0], set(map(values.fold, texts.unique()))
    if amounts.count() >= len(texts) or amounts.nunique() > max(len(distinct), 4):
        more = f" ({len(texts) - 1} more such cells)" if len(texts) > 1 else ""
        raise StudyError(
            f"{table.place(texts.index[0])}: '{text}' in '{name}' is not a number{more}. Correct "
            "or empty the cell, or list the column under `categories:` if its numbers are codes."
        )
    if sum(map(values.looks_like_date, distinct)) > len(distinct) / 2:
        raise StudyError(
            f"{table.path}: '{name}' holds dates, which a model cannot use. "
            "Leave it out of `columns`, or add a column with an age or a duration."
        )
    units = Counter(match[1] for match in map(_WITH_UNIT.fullmatch, distinct) if match)
    if max(units.values(), default=0) > 4:
        raise StudyError(
            f"{table.place(texts.index[0])}: '{name}' holds numbers with units, such as '{text}'. "
            "Remove the units, or list the column under `categories:`."
        )
    if len(distinct) > min(MOST_CATEGORIES, max(15, len(texts) / 2)):
        raise StudyError(
            f"{table.path}: '{name}' has {len(distinct)} different texts, such as '{text}'. "
            "Leave it out of `columns`, or list it under `categories:`."
        )
