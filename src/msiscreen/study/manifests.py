"""Reads a manifest: a table of patient and file, whose other columns can filter the files."""

from collections.abc import Iterable
from dataclasses import replace

from msiscreen.study.config.file_sources import FileSource
from msiscreen.study.errors import StudyError, some
from msiscreen.study.filters import absent_values, matches
from msiscreen.study.items import SourceFiles
from msiscreen.study.listed_paths import Listed, Locator
from msiscreen.study.patient_ids import column_of_ids, join_ids
from msiscreen.study.spreadsheet import Table, each, read_table
from msiscreen.study.values import fold


def read_manifest(
    name: str, source: FileSource, manifest: str, patients: list[str], id_column: str
) -> SourceFiles:
    main = next(iter(source.roles))
    table = read_table(manifest, [id_column, "patient", *source.roles])
    table = table.only(table.column(main) != "")
    owners = _owners(table, id_column, patients)
    roles = [role for role in source.roles if table.header(role)]
    cells = zip(*(table.verbatim(role).tolist() for role in roles), strict=True)
    passes = matches(table, source.where or {})
    notes = [f"sources.{name}: {note}" for note in absent_values(table, source.where or {})]
    found = SourceFiles({}, [], {}, notes)
    locator = Locator(manifest)
    listed: dict[str, str] = {}
    faults = []
    for row, patient, texts, is_wanted in zip(table.rows.index, owners, cells, passes, strict=True):
        parts = {role: locator.find(text) for role, text in zip(roles, texts, strict=True) if text}
        item = {role: part.path for role, part in parts.items()}
        if patient is None:
            found.unmatched.append(item[main])
        elif not is_wanted:
            found.filtered.setdefault(patient, []).append(item[main])
        elif fault := _fault(parts.values(), source):
            faults.append((row, f"(patient {patient}): {fault}"))
        elif (real := parts[main].real) not in listed:
            listed[real] = patient
            found.items.setdefault(patient, []).append(item)
        elif listed[real] != patient:
            raise StudyError(
                f"{table.place(row)}: {item[main]} is listed for both {listed[real]} and "
                f"{patient}. A file belongs to one patient: remove the wrong row."
            )
    if faults:
        more = f", and so for {len(faults) - 1} more rows" if len(faults) > 1 else ""
        row, fault = faults[0]
        raise StudyError(f"{table.place(row)} {fault}{more}. Correct the path, or remove the row.")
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
    ids = table.column(column_of_ids(table, id_column, patients))
    if (ids == "").any():
        rows = some(list(table.rows[ids == ""]))
        raise StudyError(f"{table.path}, row {rows}: a file has no patient. Give each row an ID.")
    keys = each(ids, fold)
    first, index = table.only(~keys.duplicated()), list(keys.drop_duplicates())
    distinct = replace(first, cells=first.cells.set_axis(index), rows=first.rows.set_axis(index))
    known = join_ids(distinct, patients)
    return [known.get(id_) for id_ in keys.tolist()]


def _fault(parts: Iterable[Listed], source: FileSource) -> str | None:
    for part in parts:
        if not part.real:
            return f"{part.path} does not exist"
        if part.is_folder and not source.takes_folders:
            return f"{part.path} is a folder, and each row names one image"
    return None
