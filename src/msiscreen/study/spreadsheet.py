"""Finds the table in a CSV, TSV or Excel file, as users really save them."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import python_calamine

from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.outputs import unescaped
from msiscreen.study.text import read_text
from msiscreen.study.values import fold, tidy

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HEADER_WITHIN = 50
MOST_BYTES = 500_000_000

Rows = Iterable[Sequence[str]]
# One way to see the file as rows: with one separator, or as one sheet.
Reading = Callable[[], Rows]


@dataclass(frozen=True)
class Table:
    """A user's table as text. `rows` holds the row number that the user sees, for each row."""

    path: str
    cells: pd.DataFrame
    rows: "pd.Series[int]"

    def header(self, name: str) -> str | None:
        """The table's own spelling of a column's name."""
        found = [str(own) for own in self.cells.columns if header_key(own) == header_key(name)]
        if found.count(name) == 1:
            return name
        if len(found) > 1:
            raise StudyError(f"{self.path}: {len(found)} columns are named '{name}'. Rename one.")
        return found[0] if found else None

    def column(self, name: str) -> "pd.Series[str]":
        header = self.header(name)
        if header is None:
            hint = suggest(name, self.cells.columns)
            raise StudyError(f"{self.path}: there is no column '{name}'. {hint}")
        return self.cells[header]

    def place(self, label: object) -> str:
        patient = f" (patient {label})" if self.cells.index.name == "patient" else ""
        return f"{self.path}, row {self.rows.at[label]}{patient}"  # type: ignore[call-overload]

    def only(self, chosen: "pd.Series[bool]") -> "Table":
        return replace(self, cells=self.cells[chosen], rows=self.rows[chosen])


def header_key(name: str) -> str:
    return fold(name.replace("_", " ")).lstrip("# ")


def read_table(path: str, wanted: Sequence[str], sheet: str | None = None) -> Table:
    """The table whose header best matches the `wanted` names, wherever in the file it starts."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise StudyError(f"{path}: no such file. Relative paths start at the study's folder.")
    if file.stat().st_size > MOST_BYTES:
        raise StudyError(f"{path}: over {MOST_BYTES // 10**6} MB. Remove unused rows or columns.")
    is_workbook = file.suffix.casefold() in WORKBOOKS
    try:
        readings = dict(_sheets(file, sheet)) if is_workbook else _delimited(file)
        heads = {name: _find_header(rows(), wanted) for name, rows in readings.items()}
        best = max(heads, key=lambda name: heads[name][0])
        rivals = [name for name in heads if heads[name][0][0] == heads[best][0][0] > 0]
        if is_workbook and len(rivals) > 1:
            raise StudyError(
                f"{path}: the sheets {' and '.join(rivals)} have the same columns. "
                "Name the right one with `sheet:`, or remove the other."
            )
        return _table(path, list(readings[best]()), heads[best][1], delimited=not is_workbook)
    except (csv.Error, python_calamine.CalamineError) as error:
        raise StudyError(
            f"{path}: cannot be read ({error}). Save it again as CSV or xlsx."
        ) from None


def _delimited(file: Path) -> dict[str, Reading]:
    text = read_text(file)

    def reading(separator: str) -> Reading:
        return lambda: csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )

    return {separator: reading(separator) for separator in ",;\t|"}


def _sheets(file: Path, sheet: str | None) -> Iterator[tuple[str, Reading]]:
    with python_calamine.CalamineWorkbook.from_path(file) as workbook:
        names = [name for name in workbook.sheet_names if not sheet or fold(name) == fold(sheet)]
        if not names:
            hint = suggest(sheet or "", workbook.sheet_names)
            raise StudyError(f"{file}: there is no sheet '{sheet}'. {hint}")
        for name in names:
            cells = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
            rows = [[_as_text(cell) for cell in row] for row in cells]
            yield name, rows.__iter__


def _as_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = str(int(cell)) if cell.is_integer() else repr(cell)
    # A real number must not be taken for a typed 1.234, which could mean thousands.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def _find_header(rows: Rows, wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
    """The best header's merit (wanted names, then width) and its position."""
    keys = {header_key(name) for name in wanted}
    best, position = (0, 0), 0
    for number, row in zip(range(HEADER_WITHIN), rows, strict=False):
        names = [header_key(cell) for cell in row if cell.strip()]
        merit = (len(keys.intersection(names)), len(names))
        if merit > best:
            best, position = merit, number
    return best, position


def _table(path: str, rows: list[Sequence[str]], start: int, delimited: bool) -> Table:
    header = [unescaped(tidy(cell)) for cell in rows[start]] if rows else []
    body = {}
    for number, raw in enumerate(rows[start + 1 :], start + 2):
        row = [unescaped(tidy(cell)) for cell in raw]
        if delimited and any(row[len(header) :]):
            raise StudyError(
                f"{path}, row {number}: more cells than the header has. "
                "Put quotes around any value that contains the separator."
            )
        if delimited and any(cell.count("\n") > 20 for cell in raw if len(cell) > 200):
            raise StudyError(f"{path}, row {number}: a quote is never closed. Remove or close it.")
        row = row[: len(header)] + [""] * (len(header) - len(row))
        if any(row) and row != header:
            body[number] = row
    while body and len(header) > 1 and _is_footnote(body[next(reversed(body))]):
        body.popitem()
    if not body:
        raise StudyError(f"{path}: there are no rows under a header. Check the file.")
    cells = pd.DataFrame(list(body.values()), index=list(body), columns=header, dtype=object)
    return Table(path, cells.loc[:, cells.columns != ""], cells.index.to_series())


def _is_footnote(row: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    return len(filled) == 1 and (filled[0].count(" ") > 1 or filled[0].startswith(("#", "*")))
