"""Reads a table's column of IDs, and joins it to the study's patients."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msiscreen.study import values
from msiscreen.study.errors import StudyError, some
from msiscreen.study.spreadsheet import Table, each

_SUMMARY = re.compile(
    r"(?:(?:grand )?totals?|sum|mean|median|average|summe|gesamt|合计|总计) ?(?:\(.*\))?:?"
)
# NA can be a patient's initials.
_NO_ID = values.MISSING - {"na"}
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?e\+\d\d")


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


def require_joined(table: Table, patients: pd.Index) -> dict[str, str]:
    """As `join_ids`, for a table that must have some of the patients."""
    if not (joined := join_ids(table, patients)):
        raise StudyError(
            f"{table.path}: none of its IDs ({some(list(table.cells.index), 3)}) is a patient's "
            f"({some(list(patients), 3)}). Write them the same way in both tables."
        )
    return joined


def is_among(ids: pd.Index, others: pd.Index) -> NDArray[np.bool_]:
    """`isin`, which pandas works out one by one for its own type of string."""
    return np.asarray(ids.astype(object).isin(others.astype(object)))
