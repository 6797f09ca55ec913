"""The locked split: drawn once, stratified, and only ever added to."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from msiscreen.study.columns import by_patient
from msiscreen.study.config.study import Split
from msiscreen.study.errors import StudyError
from msiscreen.study.outputs import replacing, write_csv
from msiscreen.study.spreadsheet import Table, header_key, read_table
from msiscreen.study.values import MISSING, fold

FORMAT = 1
COLUMNS = ["patient", "split", "fold"]
_SIDES = {"cv": "cv", "train": "cv", "training": "cv", "test": "test"}


@dataclass(frozen=True)
class LockedSplit:
    """`table` is indexed by patient, with `split` and `fold` as text, and any columns of a user."""

    path: Path
    table: pd.DataFrame
    record: dict[str, object]
    is_changed: bool

    def save(self) -> None:
        record = self.path.with_suffix(".json")
        text = json.dumps(self.record, indent=2) + "\n"
        # The record goes first: a table without one would pass for a user's own.
        if not record.is_file() or record.read_text() != text:
            with replacing(record) as partial:
                partial.write_text(text)
        if self.is_changed:
            write_csv(self.table.rename_axis("patient").reset_index(), self.path)


def shuffled(patients: Iterable[str], seed: int) -> list[str]:
    """A seeded order that depends on neither the table's order nor any library's version."""
    return sorted(patients, key=lambda id_: hashlib.sha256(f"{seed}/{fold(id_)}".encode()).digest())


def lock_split(path: Path, labels: "pd.Series[int]", settings: Split) -> LockedSplit:
    """The stored split with any new patients added. Nothing is written until `save`."""
    record: dict[str, object] = {"format": FORMAT, "drawn": True, **settings.model_dump()}
    table = pd.DataFrame(columns=COLUMNS[1:], dtype=object)
    if path.is_file():
        record = _read_record(path, settings) or {**record, "drawn": False}
        table = _read_split(read_table(str(path), COLUMNS), labels.index)
    folds = sorted({int(number) for number in table["fold"] if number}) or []
    if not folds or (record["drawn"] and set(folds) < set(range(settings.folds))):
        folds = list(range(settings.folds))
    # A user's own split keeps its own share of test patients.
    share = settings.test if record["drawn"] else float((table["split"] == "test").mean())
    places = {str(id_): (row[0], row[1]) for id_, *row in table[COLUMNS[1:]].itertuples()}
    added = _place(labels, places, share, folds, settings.seed)
    new = pd.DataFrame(added.values(), index=list(added), columns=COLUMNS[1:], dtype=object)
    table = table.reindex([*table.index, *sorted(added.keys() - places.keys())], fill_value="")
    table.loc[new.index, COLUMNS[1:]] = new
    return LockedSplit(path, table, record, is_changed=bool(added))


def _place(
    labels: "pd.Series[int]",
    places: dict[str, tuple[str, str]],
    share: float,
    folds: list[int],
    seed: int,
) -> dict[str, tuple[str, str]]:
    """Each patient without a place goes where that patient's class is shortest."""
    label_of = {str(id_): label for id_, label in labels.items()}
    counts = Counter((label_of[id_], place) for id_, place in places.items() if id_ in label_of)
    sizes = Counter(label_of[id_] for id_ in places if id_ in label_of)
    test, options = ("test", ""), [("cv", str(number)) for number in folds]
    waiting = [id_ for id_ in label_of if places.get(id_, ("cv", "")) == ("cv", "")]
    added = {}
    for patient in sorted(shuffled(waiting, seed), key=lambda id_: -label_of[id_]):
        label = label_of[patient]
        sizes[label] += patient not in places
        if patient not in places and counts[label, test] < math.floor(share * sizes[label] + 0.5):
            added[patient] = test
        else:
            added[patient] = min(options, key=lambda at: (counts[label, at], counts[1 - label, at]))
        counts[label, added[patient]] += 1
    return added


def _read_record(path: Path, settings: Split) -> dict[str, object] | None:
    file = path.with_suffix(".json")
    if not file.is_file():
        return None
    try:
        record = dict(json.loads(file.read_bytes()))
        version, was_drawn, drawn = (
            record["format"],
            record["drawn"],
            {key: record[key] for key in settings.model_dump()},
        )
    except (ValueError, KeyError, TypeError):
        raise StudyError(f"{file} is damaged. Delete it; {path} then stands as it is.") from None
    if version != FORMAT:
        raise StudyError(f"{file} was written by a newer msiscreen. Upgrade msiscreen.")
    if was_drawn and drawn != settings.model_dump():
        was = ", ".join(f"{key}: {value}" for key, value in drawn.items())
        raise StudyError(
            f"{path} is locked: it was drawn with `split: {{{was}}}`. Put those settings back. "
            "Or delete that file to draw again, but then the test patients are no longer unseen."
        )
    return record


def _read_split(table: Table, patients: pd.Index) -> pd.DataFrame:
    table = by_patient(table, "patient")
    sides = table.column("split").map(fold)
    folds = table.column("fold").map(fold) if table.header("fold") else sides.map(lambda _: "")
    folds = folds.mask(folds.isin(MISSING) | (sides == "test"), "")
    for patient, side, number in zip(sides.index, sides, folds, strict=True):
        if side not in _SIDES or not (number == "" or number.isdecimal()):
            raise StudyError(
                f"{table.place(patient)}: the split '{side}' with fold '{number}' is unknown. "
                "Write `cv` with a whole number or no fold, or `test`."
            )
    own = {fold(patient): patient for patient in patients}
    if len(patients) and not any(fold(id_) in own for id_ in sides.index):
        raise StudyError(
            f"{table.path}: none of its IDs (such as {sides.index[0]}) is a labelled patient's "
            f"(such as {patients[0]}). Write them the same way, or delete the file to draw anew."
        )
    others = table.cells.loc[:, [header_key(name) not in COLUMNS for name in table.cells.columns]]
    numbers = folds.map(lambda number: str(int(number)) if number else "")
    found = pd.concat([pd.DataFrame({"split": sides.map(_SIDES), "fold": numbers}), others], axis=1)
    return found.astype(object).rename(index=lambda id_: own.get(fold(id_), id_))
