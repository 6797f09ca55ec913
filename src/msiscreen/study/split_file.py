"""Reads a split file in the forms that people publish, and adds to it in its own words."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from msiscreen.study.errors import StudyError
from msiscreen.study.patient_ids import by_patient, holding_ids, is_among, join_ids
from msiscreen.study.spreadsheet import Table, read_table
from msiscreen.study.values import NO_QUANTITY, fold, number

# `cv` with a fold's number or none yet, or `test` with none.
Place = tuple[str, str]

_SPLIT_HEADERS = ("split", "set", "subset", "partition")
_FOLD_HEADERS = ("fold", "cv fold", "kfold")
# A validation set tunes models, which is what the folds are for here.
_SIDES = {
    **dict.fromkeys(("cv", "train", "training", "dev", "development"), "cv"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "tune", "tuning"), "cv"),
    **dict.fromkeys(("test", "testing", "holdout", "hold-out", "held-out"), "test"),
}


@dataclass(frozen=True)
class SplitFile:
    """`cells` is the file as typed, by patient, and `headers` name its ID, split and fold."""

    places: dict[str, Place] = field(default_factory=dict)
    cells: pd.DataFrame = field(default_factory=pd.DataFrame)
    headers: tuple[str, str | None, str] = ("patient", "split", "fold")

    def including(self, added: Mapping[str, Place]) -> pd.DataFrame:
        """The file's cells, with the folds that it lacked and a row for each new patient."""
        id_header, split_header, fold_header = self.headers
        new = sorted(added.keys() - self.places.keys())
        rows = {id_header: new} | (
            {split_header: [added[id_][0] for id_ in new]} if split_header else {}
        )
        cells = self.cells.set_axis(range(self.cells.shape[1]), axis=1)
        # By position, since a user's other columns may share a name.
        names = [*self.cells, *(name for name in [*rows, fold_header] if name not in self.cells)]
        cells = pd.concat(
            [cells, pd.DataFrame({names.index(name): rows[name] for name in rows}, new)]
        )
        cells = cells.reindex(columns=range(len(names))).astype(object).fillna("")
        cells = cells.set_axis(names, axis=1)
        changed = is_among(cells.index, pd.Index(list(added)))
        cells.loc[changed, fold_header] = [
            added[id_][1] or ("" if split_header else "test")
            for id_ in cells.index[changed].tolist()
        ]
        return cells


def read_split_file(path: Path, patients: pd.Index) -> SplitFile:
    typed = read_table(str(path), ["patient", *_SPLIT_HEADERS, *_FOLD_HEADERS])
    split_header, fold_header = _first(typed, _SPLIT_HEADERS), _first(typed, _FOLD_HEADERS)
    named = [header for header in (split_header, fold_header) if header]
    if not named:
        raise StudyError(f"{path}: there is no column 'split' or 'fold'. Add or rename one.")
    id_header = typed.header("patient") or _id_header(typed, named, patients)
    table = by_patient(typed.keeping([id_header, *named]), id_header)
    own = join_ids(table, patients.tolist())
    if len(patients) and not own:
        raise StudyError(
            f"{path}: none of its IDs (such as {table.cells.index[0]}) is a labelled patient's "
            f"(such as {patients[0]}). Write them the same way, or delete the file to draw anew."
        )
    blank = [""] * len(table.cells)
    folds = table.column(fold_header).tolist() if fold_header else blank
    sides = table.column(split_header).tolist() if split_header else blank
    places, known = {}, {pair: _place(*pair) for pair in set(zip(sides, folds, strict=True))}
    for id_, side, part in zip(table.cells.index, sides, folds, strict=True):
        if not (place := known[side, part]):
            raise StudyError(
                f"{table.place(id_)}: the split '{side}' with fold '{part}' is unknown. "
                "Write `cv` with a whole number or no fold, or `test`."
            )
        places[own.get(id_, id_)] = place
    # A file with a row for each slide names a patient more than once.
    owners = list(places)
    if len(owners) < len(typed.cells):
        spelling = {fold(patient): patient for patient in places}
        owners = [spelling.get(fold(id_), "") for id_ in typed.column(id_header).tolist()]
    cells = typed.cells.set_axis(pd.Index(owners, dtype=object))
    return SplitFile(places, cells, (id_header, split_header, fold_header or "fold"))


def _first(table: Table, names: Sequence[str]) -> str | None:
    return next(filter(None, map(table.header, names)), None)


def _id_header(table: Table, others: list[str], patients: pd.Index) -> str:
    """Published files say `case_id` or `subject`: the ID is the column with the most patients."""
    rest = table.keeping(name for name in table.headers if name not in others)
    found = holding_ids(rest, patients)
    if not found and rest.cells.shape[1] != 1:
        raise StudyError(f"{table.path}: the column of IDs is unclear. Name it 'patient'.")
    return found or str(rest.cells.columns[0])


def _place(side_text: str, fold_text: str) -> Place | None:
    side, part = fold(side_text), fold(fold_text)
    if _SIDES.get(side or part) == "test":
        return "test", ""
    if side and side not in _SIDES:
        return None
    if part in NO_QUANTITY:
        return ("cv", "") if side else None
    found = number(re.sub(r"^fold[ _-]?", "", part), ".")
    return ("cv", str(int(found))) if found is not None and found >= 0 and found % 1 == 0 else None
