"""Reads a table's columns as numbers, dates or categories, or names the cell at fault."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from msiscreen.study import values
from msiscreen.study.errors import StudyError
from msiscreen.study.patient_ids import is_among
from msiscreen.study.spreadsheet import Table, each

MOST_CATEGORIES = 100
_USUAL_MARK = {",": {"."}, ";": {","}}
_WITH_UNIT = re.compile(r"[<>]?\d[\d.,]* ?([^\W\d][\w/]*)")


class UnusableColumn(StudyError):
    """A column that is neither numbers nor categories. `cause` says why, and quotes no cell."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


def is_missing(
    texts: "pd.Series[str]", words: frozenset[str] = values.MISSING
) -> "pd.Series[bool]":
    return each(texts, lambda text: values.fold(text) in words).astype(bool)


def numbers(table: Table, name: str) -> "pd.Series[float]":
    """The column's numbers, with NaN for every other cell."""
    texts = table.column(name)
    distinct = list(texts.unique())
    ordinary = values.ordinary_numbers(distinct)
    others = [text for text in distinct if text not in ordinary]
    marks = values.decimal_marks(others) | set(".,").intersection("".join(ordinary))
    doubtful = [text for text in others if values.could_be_either(text)] if len(marks) != 1 else []
    if doubtful and not marks:
        marks = _marks_by_context(table, doubtful)
    if doubtful and len(marks) != 1:
        raise UnusableColumn(
            f"{table.place(texts.index[texts == doubtful[0]][0])}: '{doubtful[0]}' in '{name}' "
            "could have a decimal or a thousands mark. Write the column with no thousands marks, "
            "and any three decimals as four, as in 1.2340.",
            "its marks could be decimal or thousands marks",
        )
    first, second = (",", ".") if marks == {","} else (".", ",")

    def parse(text: str) -> float | None:
        found = values.number(text, first)
        return values.number(text, second) if found is None else found

    parsed = ordinary | {text: parse(text) for text in others}
    cells = np.array([parsed[text] for text in texts.tolist()], np.float64)
    return pd.Series(cells, index=texts.index)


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
    unparsed = set(texts.to_numpy()[np.isnan(parsed.to_numpy())])
    words = [text for text in unparsed if values.fold(text) not in values.NO_QUANTITY]
    return texts[texts.isin(words)] if words else texts.iloc[:0]


def only_numbers(table: Table, name: str, remedy: str) -> "pd.Series[float]":
    """As `numbers`, for a column in which a word is a mistake."""
    found = numbers(table, name)
    if len(words := unreadable(table, name, found)):
        raise StudyError(f"{_no_number(table, name, words)}. {remedy}")
    return found


def _no_number(table: Table, name: str, words: "pd.Series[str]") -> str:
    place = table.place(words.index[0])
    return f"{place}: '{words.iloc[0]}' in '{name}' is not a number{_more(words)}"


def _more(words: "pd.Series[str]") -> str:
    return f" ({len(words) - 1} more such cells)" if len(words) > 1 else ""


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
        (table, texts[is_among(texts.index, included)])
        for table, found in zip(tables, parsed, strict=True)
        if len(texts := unreadable(table, name, found))
    ]
    column = pd.concat(parsed)
    if others := [(table, texts) for table, texts in others if len(texts)]:
        texts = pd.concat([texts for _, texts in others])
        amounts = column[is_among(column.index, included)]
        _require_categories(others[0][0], name, texts, amounts)
    # Words in the rows of left-out patients alone do not make categories of the rest.
    return categories(tables, name) if others else column


def _require_categories(
    table: Table, name: str, texts: "pd.Series[str]", amounts: "pd.Series[float]"
) -> None:
    """Refuses a column that is really numbers, dates or free text."""
    text, counts = texts.iloc[0], Counter(each(texts, values.fold).tolist())
    if sum(map(values.looks_like_date, counts)) > len(counts) / 2 and amounts.count() < len(texts):
        raise UnusableColumn(
            f"{table.path}: '{name}' holds dates, which a model cannot use. "
            "Leave it out of `columns`, or add a column with an age or a duration.",
            "dates",
        )
    if amounts.count() >= len(texts) or amounts.nunique() > max(len(counts), 4):
        raise UnusableColumn(
            f"{_no_number(table, name, texts)}. Correct or empty the cell, or list the column "
            "under `categories:` if its numbers are codes.",
            f"row {table.rows[texts.index[0]]} is not a number{_more(texts)}",
        )
    units = Counter(match[1] for match in map(_WITH_UNIT.fullmatch, counts) if match)
    if max(units.values(), default=0) > 4:
        raise UnusableColumn(
            f"{table.place(texts.index[0])}: '{name}' holds numbers with units, such as '{text}'. "
            "Remove the units, or list the column under `categories:`.",
            "numbers with units",
        )
    if _is_free_text(counts):
        raise UnusableColumn(
            f"{table.path}: '{name}' has {len(counts)} different texts, such as "
            f"'{counts.most_common()[-1][0]}'. Leave it out of `columns`, or list it under "
            "`categories:`.",
            f"{len(counts)} different texts",
        )


def _is_free_text(counts: Counter[str]) -> bool:
    """Too many texts for categories, or many phrases that were each typed once."""
    phrases = sum(count == 1 and len(text.split()) > 2 for text, count in counts.items())
    is_varied = len(counts) > min(MOST_CATEGORIES, max(15, counts.total() / 2))
    return is_varied or phrases > max(7, len(counts) / 2)
