"""Sees a file as grids of text: one for each possible separator, or for each sheet."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.text import MOST_BYTES, decoded, read_bytes
from msiscreen.study.values import fold

HEADER_WITHIN = 50
# calamine holds a sheet as one rectangle, and itself stops at this many cells.
MOST_CELLS = 100_000_000
MOST_UNPACKED = 2_000_000_000
SEPARATORS = ",;\t|"
_MARKUP = re.compile(r"\s*<(?:!doctype|html|table|meta|\?xml)\b", re.IGNORECASE)
# Zip (xlsx, xlsb, ods) and OLE (xls). Hospital systems also name plain text `.xls`.
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
Corner = tuple[int, int]


@dataclass(frozen=True)
class Grid:
    """`rows(False)` is a glance at where the header may be. `rows(True)` gives all, checked."""

    rows: Callable[[bool], Iterator[list[str]]]
    separator: str = ""
    sheet: str = ""


def read_grids(path: Path, sheet: str | None) -> list[Grid]:
    content = read_bytes(path)
    if not content.startswith(_WORKBOOK_STARTS):
        lines = _lines(path, decoded(content, path))
        csv.field_size_limit(MOST_BYTES)
        return [Grid(partial(_records, path, lines, mark), mark) for mark in SEPARATORS]
    try:
        _require_small_when_unpacked(path, content)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            return [_load(workbook, name) for name in _sheet_names(path, workbook, sheet)]
    except (CalamineError, zipfile.BadZipFile) as error:
        if size := re.search(r"Cell limit exceeded \((\d+)", str(error)):
            require_few_cells(path, int(size[1]))
        raise StudyError(
            f"{path}: cannot be read ({error}). Save it again as CSV or xlsx, with no password."
        ) from None


def require_few_cells(path: Path | str, cells: int) -> None:
    if cells > MOST_CELLS:
        raise StudyError(
            f"{path}: over {MOST_CELLS // 10**6} million cells, empty ones included. Remove unused "
            "rows and columns, and any stray cell far from the table."
        )


def _require_small_when_unpacked(path: Path, content: bytes) -> None:
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED:
                raise StudyError(
                    f"{path}: over {MOST_UNPACKED // 10**9} GB when unpacked. Save the sheet that "
                    "the study needs as CSV."
                )


def _lines(path: Path, text: str) -> list[str]:
    if _MARKUP.match(text):
        raise StudyError(f"{path}: this is HTML or XML. Open it in Excel, and save it as xlsx.")
    if len(text) > MOST_CELLS:
        require_few_cells(path, max(map(text.count, SEPARATORS)) + max(map(text.count, "\r\n")))
    # Files that were joined end to end keep their byte-order marks.
    content = text.replace("\ufeff", "").encode()
    # StringIO would take four bytes for each character.
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="").readlines()


def _records(path: Path, lines: list[str], separator: str, checked: bool) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for number, row in enumerate(islice(reader, None if checked else HEADER_WITHIN), 1):
        end = reader.line_num
        # Under a wrong separator, good quotes look broken.
        if checked and end > start + 1 and _swallows_rows(row, lines[start:end], separator):
            raise StudyError(
                f'{path}, row {number}: a quote (") is not closed, so the next rows run into '
                "this one. Remove or close it."
            )
        start = end
        yield row


def _swallows_rows(row: list[str], lines: list[str], separator: str) -> bool:
    """Whether a record of several lines comes from a stray quote, and not from a long text."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return any(separator in line for line in lines[1:])
    # Two ditto marks pass for a pair of quotes.
    is_ditto = any(cell.startswith((separator, "\r", "\n")) for cell in row)
    return is_ditto and all(line.count(separator) >= len(row) - 1 for line in lines)


def _sheet_names(path: Path, workbook: CalamineWorkbook, sheet: str | None) -> list[str]:
    if not sheet:
        shown = [own for own in workbook.sheets_metadata if own.visible == SheetVisibleEnum.Visible]
        return [own.name for own in shown] or workbook.sheet_names
    names = [name for name in workbook.sheet_names if fold(name) == fold(sheet)]
    if not names:
        hint = suggest(sheet, workbook.sheet_names)
        raise StudyError(f"{path}: there is no sheet '{sheet}'. {hint}")
    return names


def _load(workbook: CalamineWorkbook, name: str) -> Grid:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:  # in OpenDocument files
        sheet, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []

    return Grid(partial(_sheet_rows, sheet, merged), sheet=name)


def _sheet_rows(
    sheet: CalamineSheet, merged: Sequence[tuple[Corner, Corner]], checked: bool
) -> Iterator[list[str]]:
    """One at a time, since a stray cell at the foot of a sheet makes a million empty rows."""
    margin = [""] * (sheet.start[1] if sheet.start else 0)
    merges_from: dict[int, dict[int, int]] = {}
    for (top, left), (bottom, _) in merged:
        merges_from.setdefault(top, {})[left] = bottom
    # A cell merged downwards shows its value beside every row, but stores it in the first.
    above: dict[int, tuple[list[object], int]] = {}
    for number, cells in enumerate(islice(sheet.iter_rows(), None if checked else HEADER_WITHIN)):
        row: list[object] = [*margin, *cells]
        for left, (value, bottom) in above.items():
            if number <= bottom:
                row[left : left + 1] = value
        for left, bottom in merges_from.get(number, {}).items():
            above[left] = row[left : left + 1], bottom
        yield list(map(_as_text, row)) if row.count("") < len(row) else []


def _as_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = str(int(cell)) if cell.is_integer() else repr(cell)
    # A real number must not be taken for a typed 1.234, which could mean thousands.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
