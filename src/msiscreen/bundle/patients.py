"""Reads new patients, with the readers of a study: their site, their columns and their files."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from msiscreen.bundle.evidence import Evidence
from msiscreen.bundle.manifest import Manifest, Source
from msiscreen.bundle.sources import files_of
from msiscreen.study import columns, levels
from msiscreen.study.errors import Mistakes, StudyError, some, suggest
from msiscreen.study.items import SourceFiles
from msiscreen.study.patient_ids import by_patient, column_of_ids, require_joined
from msiscreen.study.spreadsheet import Table, each, header_key, read_table
from msiscreen.study.values import fold

log = logging.getLogger(__name__)
Place = str | os.PathLike[str]
# By `SOURCE` or `SOURCE.mask`: a pattern, a manifest, or a second table.
Files = Mapping[str, Place]


@dataclass(frozen=True)
class Given:
    """What the user says of the patients. `site` is that of all of them."""

    table: Place | pd.DataFrame
    files: Files | None = None
    site: str | None = None
    id: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Patients:
    table: Table
    evidence: Evidence
    files: dict[str, SourceFiles]


def read_patients(manifest: Manifest, given: Given, also: Sequence[str] = ()) -> Patients:
    """`also` are further columns to keep."""
    places, id_column = _places(manifest, given.files or {}), given.id or manifest.id
    headers = _headers(manifest)
    wanted = [one for own in headers.values() for names in own.values() for one in names]
    wanted += [*also, *([manifest.site] if manifest.site else [])]
    table = _by_patient(given.table, id_column, wanted, given.sheet)
    evidence, files = Evidence(_sites(table, manifest.site, given.site)), {}
    everyone, mistakes = table.cells.index, Mistakes()
    for name, source in manifest.sources.items():
        with mistakes.gather():
            if source.is_table and name in places:
                evidence.rows[name] = _second_table(name, source, places[name], id_column, everyone)
            elif source.is_table:
                evidence.rows[name] = _rows(name, source, table, headers[name])
            elif name in places:
                files[name] = files_of(name, source, places[name], list(everyone), id_column)
    mistakes.raise_any()
    if not files and not any(len(rows) for rows in evidence.rows.values()):
        needs = [
            some(own.needed, 3) if own.is_table else f"--files {name}=PATTERN"
            for name, own in manifest.sources.items()
        ]
        raise StudyError(f"{table.path}: no patient has data for this model. Give {some(needs)}.")
    for name, own in files.items():
        stray = [f"{name}: no patient has {some(own.unmatched, 2)}."] * bool(own.unmatched)
        for note in [*own.notes, *stray]:
            log.info("Note: %s", note)
    return Patients(table, evidence, files)


def _places(manifest: Manifest, files: Files) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for key, place in files.items():
        name, _, part = key.partition(".")
        if name not in manifest.sources:
            hint = suggest(name, manifest.sources)
            raise StudyError(f"--files {key}: {manifest.model} has no such source. {hint}")
        if part and manifest.sources[name].is_table:
            raise StudyError(f"--files {key}: {name} is a table. Write --files {name}=TABLE.")
        found.setdefault(name, {})[part] = os.fspath(place)
    return found


def _headers(manifest: Manifest) -> dict[str, dict[str, list[str]]]:
    """What each column may be called in the patient table.

    Sources from tables of their own can have unlike columns of one name, such as `score`. Only
    `source.column` tells those apart.
    """
    tables = {name: own for name, own in manifest.sources.items() if own.is_table}
    origins: dict[str, set[str]] = {}
    for name, source in tables.items():
        for column in source.columns:
            origins.setdefault(header_key(column), set()).add(name if source.is_joined else "")
    return {
        name: {
            column: [f"{name}.{column}"]
            + [column] * (not source.is_joined or len(origins[header_key(column)]) == 1)
            for column in source.columns
        }
        for name, source in tables.items()
    }


def _by_patient(
    given: Any, id_column: str, wanted: Sequence[str], sheet: str | None, known: Sequence[str] = ()
) -> Table:
    if isinstance(given, pd.DataFrame):
        table = _as_table(given)
    else:
        table = read_table(os.fspath(given), [id_column, *wanted], sheet)
    key = column_of_ids(table, id_column, known)
    if not table.header(key):
        hint = suggest(key, table.headers)
        raise StudyError(
            f"{table.path}: there is no column '{key}' of IDs. {hint} Name it as --id."
        )
    table = by_patient(table.keeping([key, *wanted]), key)
    for note in table.notes:
        log.info("Note: %s", note)
    return table


def _as_table(frame: pd.DataFrame) -> Table:
    """As if it had been saved as CSV."""
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named) if named else frame
    rows = pd.RangeIndex(1, len(frame) + 1)
    cells = frame.astype(object).where(frame.notna(), "").map(lambda cell: str(cell).strip())
    cells = cells.astype(object).set_axis(rows).rename(columns=str)
    return Table("the table", cells, rows.to_series(), tuple(cells.columns), ",")


def _sites(table: Table, column: str | None, site: str | None) -> "pd.Series[str]":
    sites = pd.Series("", table.cells.index, object)
    if column and table.header(column):
        sites = columns.categories([table], column).fillna("")
    if not site:
        return sites
    if len(others := sites[~each(sites, fold).isin(["", fold(site)])]):
        raise StudyError(
            f"{table.place(others.index[0])}: '{column}' says {others.iloc[0]}, and --site says "
            f"{site}. Leave out one of them."
        )
    return pd.Series(site, table.cells.index, object)


def _second_table(
    name: str, source: Source, place: Mapping[str, str], id_column: str, patients: pd.Index
) -> pd.DataFrame:
    table = _by_patient(place[""], id_column, source.columns, None, patients.tolist())
    own = require_joined(table, patients)
    table = table.only(table.rows.index.to_series().isin(list(own)))
    headers = {column: [column] for column in source.columns}
    return _rows(name, source, table, headers, is_expected=True).rename(index=own)


def _rows(
    name: str,
    source: Source,
    table: Table,
    headers: Mapping[str, list[str]],
    is_expected: bool = False,
) -> pd.DataFrame:
    """A table with none of the columns lacks the source. One that lacks some is mistaken."""
    found = {column: next(filter(table.header, own), None) for column, own in headers.items()}
    absent = [headers[column][-1] for column in source.needed if not found[column]]
    if absent and (is_expected or any(found.values())):
        raise StudyError(
            f"{table.path}: {name} needs the column {some([repr(one) for one in absent])}. "
            f"{suggest(absent[0], table.headers)} Rename it, or add it with empty cells."
        )
    worded, mistakes, read = dict(source.levels), Mistakes(), {}
    for column, header in found.items():
        with mistakes.gather():
            if not header:
                read[column] = pd.Series(dtype=object if column in worded else float)
            elif column in worded:
                read[column] = levels.respelt(columns.categories([table], header), worded[column])
            else:
                read[column] = columns.only_numbers(table, header, "Correct or empty the cell.")
    mistakes.raise_any()
    return pd.DataFrame(read, table.cells.index).dropna(how="all")
