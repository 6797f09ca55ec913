"""Reads a table's columns as IDs, numbers, dates or categories, or names the cell at fault."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msiscreen.study import values
from msiscreen.study.errors import StudyError, some
from msiscreen.study.spreadsheet import Table, each

MOST_CATEGORIES = 100
_USUAL_MARK = {",": {"."}, ";": {","}}
_SUMMARY = re.compile(
    r"(?:(?:grand )?totals?|sum|mean|median|average|summe|gesamt|合计|总计) ?(?:\(.*\))?:?"
)
# NA can be a patient's initials.
_NO_ID = values.MISSING - {"na"}
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?e\+\d\d")
_WITH_UNIT = re.compile(r"[<>]?\d[\d.,]* ?([^\W\d][\w/]*)")


class UnusableColumn(StudyError):
    """A column that is neither numbers nor categories. `cause` says why, and quotes no cell."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


def by_patient(table: Table, id_column: str) -> Table:
    """The table indexed by patient. Repeated rows merge, and rows that disagree are refused."""
    ids = each(table.column(id_column), values.whole)
    keys = each(ids, values.fold)
    empty = table.only(has_none := keys.isin(_NO_ID))
    is_filled = ~empty.cells.map(values.fold).isin(values.MISSING)
    if len(nameless := empty.rows[is_filled.any(axis=1)]):
        raise StudyError(
            f"{table.path}, row {some(list(nameless))}: '{id_column}' is empty. Give the row an "
            "ID, or remove it if it holds units or notes."
        )
    is_sum = keys.isin(list(filter(_SUMMARY.fullmatch, keys.tolist())))
    notes = [f"{table.path}, row {row}: skipped as a summary." for row in table.rows[is_sum]]
    is_patient = ~has_none & ~is_sum
    table, ids, keys = table.only(is_patient), ids[is_patient], keys[is_patient]
    if ids.empty:
        raise StudyError(f"{table.path}: '{id_column}' is empty in every row. Fill in the IDs.")
    for row, key in zip(keys.index, keys.tolist(), strict=True):
        if "e+" in key and _ROUNDED_ID.fullmatch(key):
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


def column_of_ids(table: Table, id_column: str, patients: Iterable[str]) -> str:
    """The header of a further table's IDs: `id_column`, `patient`, or the one that holds them."""
    if named := table.header(id_column) or table.header("patient"):
        return named
    # Ages and row numbers pass for IDs that are plain numbers.
    worded = [patient for patient in patients if not patient.isdecimal()]
    return holding_ids(table, worded) or id_column


def holding_ids(table: Table, patients: Iterable[str]) -> str | None:
    """The column that names the most patients, unless a different one comes close."""
    keys = set(map(values.fold, patients))
    known = {
        str(name): len(keys.intersection(map(values.fold, column.tolist())))
        for name, column in table.cells.items()
    }
    best = max(known, key=known.__getitem__, default=None)
    if best is None or not known[best]:
        return None
    rivals = [name for name in known if known[name] > known[best] / 2]
    return best if all(table.column(name).equals(table.column(best)) for name in rivals) else None


def join_ids(table: Table, patients: Iterable[str]) -> dict[str, str]:
    """For each of the table's IDs that is a patient's, that patient's own spelling of it."""
    alone = {values.fold(patient): patient for patient in patients}
    ids = table.cells.index.tolist()
    joined = {id_: alone.pop(key) for id_ in ids if (key := values.fold(id_)) in alone}
    # Saving in a spreadsheet turns 007 into 7 but leaves 107, so only some would go astray.
    unpadded = {key.lstrip("0"): patient for key, patient in alone.items() if key.isdecimal()}
    for id_ in ids:
        if id_ not in joined and (patient := unpadded.get(id_.lstrip("0"))):
            raise StudyError(
                f"{table.place(id_)}: the patient table writes this ID as {patient}. "
                "Put the leading zeros back, and keep the column formatted as text."
            )
    return joined


def is_among(ids: pd.Index, others: pd.Index) -> NDArray[np.bool_]:
    """`isin`, which pandas works out one by one for its own type of string."""
    return np.asarray(ids.astype(object).isin(others.astype(object)))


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
        more = f" ({len(texts) - 1} more such cells)" if len(texts) > 1 else ""
        raise UnusableColumn(
            f"{table.place(texts.index[0])}: '{text}' in '{name}' is not a number{more}. Correct "
            "or empty the cell, or list the column under `categories:` if its numbers are codes.",
            f"row {table.rows[texts.index[0]]} is not a number{more}",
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
