"""Reads a manifest: a table of patient and file, whose other columns can filter the files."""

import os
from dataclasses import replace
from pathlib import Path

from msiscreen.study.columns import join_ids
from msiscreen.study.config.file_sources import FileSource
from msiscreen.study.errors import StudyError, some
from msiscreen.study.filters import absent_values, matches
from msiscreen.study.items import Item, SourceFiles
from msiscreen.study.spreadsheet import Table, read_table
from msiscreen.study.text import at_home
from msiscreen.study.values import fold


def read_manifest(
    name: str, source: FileSource, manifest: str, patients: list[str], id_column: str
) -> SourceFiles:
    main = next(iter(source.roles))
    table = read_table(manifest, [id_column, "patient", *source.roles])
    table = table.only(table.column(main) != "")
    owners = _owners(table, id_column, patients)
    roles = [role for role in source.roles if table.header(role)]
    cells = zip(*map(table.verbatim, roles), strict=True)
    passes = matches(table, source.where or {})
    notes = [f"sources.{name}: {note}" for note in absent_values(table, source.where or {})]
    found = SourceFiles({}, [], {}, notes)
    listed: dict[Path, str] = {}
    faults = []
    for row, patient, texts, is_wanted in zip(table.rows.index, owners, cells, passes, strict=True):
        item = {
            role: _locate(text, manifest) for role, text in zip(roles, texts, strict=True) if text
        }
        if patient is None:
            found.unmatched.append(item[main])
        elif not is_wanted:
            found.filtered.setdefault(patient, []).append(item[main])
        elif fault := _fault(item, source):
            faults.append(f"{table.place(row)} (patient {patient}): {fault}")
        elif (real := Path(item[main]).resolve()) not in listed:
            listed[real] = patient
            found.items.setdefault(patient, []).append(item)
        elif listed[real] != patient:
            raise StudyError(
                f"{table.place(row)}: {item[main]} is listed for both {listed[real]} and "
                f"{patient}. A file belongs to one patient: remove the wrong row."
            )
    if faults:
        more = f", and so for {len(faults) - 1} more rows" if len(faults) > 1 else ""
        raise StudyError(f"{faults[0]}{more}. Correct the path, or remove the row.")
    if not found.items and found.filtered:
        raise StudyError(*notes or [f"sources.{name}: no row of {manifest} passes. Check `where`."])
    if not found.items:
        raise StudyError(
            f"{manifest}: no row gives a file for a patient of the study. Write its IDs like the "
            f"table's ({some(patients, 2)})."
        )
    return found


def _owners(table: Table, id_column: str, patients: list[str]) -> list[str | None]:
    """Each row's patient, as the patient table spells the ID."""
    ids = table.column(
        "patient" if table.header("patient") and not table.header(id_column) else id_column
    )
    if (ids == "").any():
        rows = some(list(table.rows[ids == ""]))
        raise StudyError(f"{table.path}, row {rows}: a file has no patient. Give each row an ID.")
    keys = ids.map(fold)
    first, index = table.only(~keys.duplicated()), list(keys.drop_duplicates())
    distinct = replace(first, cells=first.cells.set_axis(index), rows=first.rows.set_axis(index))
    known = join_ids(distinct, patients)
    return [known.get(id_) for id_ in keys]


def _fault(item: Item, source: FileSource) -> str | None:
    for path in item.values():
        if not os.path.exists(path):  # noqa: PTH110, as pathlib raises on a name that is too long
            return f"{path} does not exist"
        if not source.takes_folders and Path(path).is_dir():
            return f"{path} is a folder, and each row names one image"
    return None


def _locate(text: str, manifest: str) -> str:
    """A path starts at the study's folder or, if nothing is there, at the manifest's."""
    path = at_home(text.replace("\\", "/"))
    beside = at_home(manifest).parent / path
    return str(beside if os.path.exists(beside) and not os.path.exists(path) else path)  # noqa: PTH110
