"""All tables in one Excel workbook, where text is never taken for a formula."""

import io
import math
import zipfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from msiscreen.study.outputs import read_csv, replacing

# These hold names, even where all of them look like numbers, as a site 007 does.
NAMES = {"model", "other", "baseline", "split", "variable", "level", "reference", "feature", "item"}
LONGEST_TITLE = 31
WIDEST = 60


def write_workbook(tables: Sequence[Path], out: Path) -> None:
    """A sheet of contents, then each table with rows. The same tables give the same bytes."""
    book = Workbook(write_only=True)
    found = {path: table for path in tables if len(table := read_csv(path))}
    titles = [f"{at} {path.stem}"[:LONGEST_TITLE] for at, path in enumerate(found, 1)]
    places = [path.relative_to(out.parent).as_posix() for path in found]
    _add_sheet(book, "contents", pd.DataFrame({"sheet": titles, "table": places}))
    for title, table in zip(titles, found.values(), strict=True):
        _add_sheet(book, title, table)
    book.properties.created = book.properties.modified = datetime(1980, 1, 1)
    ExcelWriter(book, zipfile.ZipFile(dated := io.BytesIO(), "w")).save()
    with replacing(out) as partial, zipfile.ZipFile(partial, "w") as archive:
        source = zipfile.ZipFile(dated)
        for name in source.namelist():
            archive.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)


def _add_sheet(book: Workbook, title: str, table: pd.DataFrame) -> None:
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"

    def text(value: str, always: bool = False) -> Any:
        value = ILLEGAL_CHARACTERS_RE.sub(" ", value)
        if not always and not value.startswith(("=", "#")):
            return value or None
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"
        return cell

    header, columns = [], []
    for at, (name, column) in enumerate(table.items(), 1):
        cells = column.tolist()
        longest = max(map(len, [str(name), *cells[:200]]))
        sheet.column_dimensions[get_column_letter(at)].width = min(WIDEST, longest + 3)
        header.append(text(str(name), always=True))
        header[-1].font = Font(bold=True)
        columns.append((name not in NAMES and _numbers(cells)) or [text(cell) for cell in cells])
    sheet.append(header)
    for row in zip(*columns, strict=True):
        sheet.append(row)


def _numbers(cells: list[str]) -> list[float | None] | None:
    try:
        values = [float(cell or "nan") for cell in cells]
    except ValueError:
        return None
    return [value if math.isfinite(value) else None for value in values]
