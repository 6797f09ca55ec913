"""Reads a patient table that no config describes yet, and proposes a role for each column."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from msiscreen.cli.drafting.columns import Columns, propose_columns
from msiscreen.cli.drafting.headers import IDENTIFIER, PATIENT, SITE
from msiscreen.cli.drafting.labels import Label, propose_label
from msiscreen.study.config.study import Split
from msiscreen.study.errors import StudyError, some
from msiscreen.study.patient_ids import by_patient
from msiscreen.study.splits import lock_split
from msiscreen.study.spreadsheet import Table, header_key, read_table


@dataclass(frozen=True)
class Draft:
    table: Table
    id: str
    site: str | None
    label: Label
    columns: Columns


def draft_study(
    folder: Path,
    path: Path,
    sheet: str | None = None,
    id_column: str | None = None,
    label: str | None = None,
) -> Draft:
    if not path.is_file():
        raise StudyError(f"{path}: no such file. Give the patient table as --patients.")
    table = read_table(str(path), [name for name in (id_column, label) if name], sheet)
    uses = Counter(map(header_key, table.headers))
    names = [name for name in table.headers if uses[header_key(name)] == 1]
    id_column = (table.header(id_column) or id_column) if id_column else _propose_id(table, names)
    table = _first_rows(table, id_column)
    names = [name for name in names if name != id_column]
    proposed = propose_label(table, names, label)
    site = next((name for name in names if SITE.are(name) and name not in proposed.columns), None)
    names = [name for name in names if name not in (site, *proposed.columns)]
    # Labels help to choose the columns, so those of the patients to be held out stay unseen.
    labels = proposed.read(table)
    split = lock_split(folder / "splits" / f"{proposed.name}.csv", labels, Split()).table
    columns = propose_columns(table, names, labels[split.loc[labels.index, "split"] == "cv"])
    twice = [name for name in table.headers if uses[header_key(name)] > 1]
    columns.left_out.update(dict.fromkeys(twice, "two columns have this name"))
    return Draft(table, id_column, site, proposed, columns)


def _propose_id(table: Table, names: list[str]) -> str:
    """A patient may have several rows, so the name counts for more than that all cells differ."""
    for is_named, least in ((PATIENT.are, 0.2), (IDENTIFIER.within, 0.5)):
        for name in filter(is_named, names):
            if table.column(name).nunique() > least * len(table.cells):
                return name
    if names and table.column(names[0]).nunique() > 0.9 * len(table.cells):
        return names[0]
    raise StudyError(
        f"{table.path}: the column of patient IDs is unclear among {some(table.headers, 15)}. "
        "Name it with --id."
    )


def _first_rows(table: Table, id_column: str) -> Table:
    """One row a patient. Whether repeated rows disagree depends on the columns that are used."""
    ids = by_patient(table.keeping([id_column]), id_column)
    cells = table.cells.loc[ids.rows.tolist()].set_axis(ids.cells.index)
    return replace(table, cells=cells, rows=ids.rows)
