"""Finds the table in a CSV, TSV or Excel file, as users really save them."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import pandas as pd

from msiscreen.study.errors import StudyError, some, suggest
from msiscreen.study.grids import Grid, read_grids, require_few_cells
from msiscreen.study.outputs import unescaped
from msiscreen.study.text import at_home
from msiscreen.study.values import decimal_marks, fold, ordinary_numbers, tidy

_WORD = re.compile(r"\w")
# How exports keep Excel from dropping leading zeros.
_AS_FORMULA = re.compile(r'^="([^"]*)"$')
_FOOTNOTE = re.compile(r"[*†‡]+ ")
_CBIOPORTAL_TYPES = {"string", "number", "boolean"}


@dataclass(frozen=True)
class Table:
    """A user's table as text. `rows` holds the row number that the user sees, for each row.

    `headers` is the file's whole header, `separator` is empty for a workbook, and `notes` tell
    of rows that were skipped or merged.
    """

    path: str
    cells: pd.DataFrame
    rows: "pd.Series[int]"
    headers: tuple[str, ...] = ()
    separator: str = ""
    notes: tuple[str, ...] = ()
    sheet: str = ""

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for own in self.cells.columns:
            spellings.setdefault(header_key(own), []).append(own)
        return spellings

    @cached_property
    def decimal_marks(self) -> set[str]:
        return decimal_marks(set(self.cells.to_numpy().ravel()))

    def header(self, name: str) -> str | None:
        """The table's own spelling of a column's name."""
        found = self._spellings.get(header_key(name), [])
        if found.count(name) == 1:
            return name
        if len(found) > 1:
            raise StudyError(f"{self.path}: {len(found)} columns are named '{name}'. Rename one.")
        return found[0] if found else None

    def verbatim(self, name: str) -> "pd.Series[str]":
        """A column with its inner spaces and accents as typed, which a file's path needs."""
        header = self.header(name)
        if header is None:
            hint = suggest(name, self.headers)
            raise StudyError(f"{self.path}: there is no column '{name}'. {hint}")
        return self.cells[header]

    def column(self, name: str) -> "pd.Series[str]":
        texts = self.verbatim(name)
        joined = "|".join(texts.tolist())
        return texts if joined.isascii() and tidy(joined) == joined else each(texts, tidy)

    def place(self, label: Hashable) -> str:
        patient = f" (patient {label})" if self.cells.index.name == "patient" else ""
        return f"{self.path}, row {self.rows.iloc[self.rows.index.get_loc(label)]}{patient}"

    def only(self, chosen: "pd.Series[bool]") -> "Table":
        return replace(self, cells=self.cells[chosen], rows=self.rows[chosen])

    def keeping(self, names: Iterable[str]) -> "Table":
        """Without the other columns, so that nothing in them can matter."""
        keys = set(map(header_key, names))
        kept = [header_key(own) in keys for own in self.cells.columns]
        return replace(self, cells=self.cells.loc[:, kept])


def each(texts: "pd.Series[str]", convert: Callable[[str], Any]) -> "pd.Series[Any]":
    """`convert` of every cell, worked out once for each distinct text."""
    cells = texts.tolist()
    converted = {text: convert(text) for text in dict.fromkeys(cells)}
    return pd.Series([converted[text] for text in cells], index=texts.index, dtype=object)


def header_key(name: str) -> str:
    return fold(name.replace("_", " ")).lstrip("# ")


def read_table(path: str, wanted: Sequence[str], sheet: str | None = None) -> Table:
    """The table whose header best matches the `wanted` names, wherever in the file it starts."""
    keys = {header_key(name) for name in wanted}
    heads = [(*_find_header(grid, keys), grid) for grid in read_grids(at_home(path), sheet)]
    (matched, _), start, grid = max(heads, key=lambda head: head[0])
    rivals = [rival.sheet for merit, _, rival in heads if merit[0] == matched]
    if grid.sheet and matched and len(rivals) > 1:
        raise StudyError(
            f"{path}: the sheets {' and '.join(rivals)} each have {matched} of the columns "
            f"{some(list(dict.fromkeys(wanted)))}. Name the right one with `sheet:`, or remove "
            "the other."
        )
    return _table(path, grid, start)


def _find_header(grid: Grid, keys: set[str]) -> tuple[tuple[int, int], int]:
    """The best header's merit (wanted names, then names that are no numbers) and its position."""
    best, position = (0, 0), 0
    for number, row in enumerate(grid.rows(False)):
        cells = [cell for cell in row if cell.strip()]
        numbers = ordinary_numbers(cells).keys() - keys
        names = [header_key(cell) for cell in cells if cell not in numbers]
        merit = (len(keys.intersection(names)), len(names))
        if merit > best:
            best, position = merit, number
    return best, position


def _table(path: str, grid: Grid, start: int) -> Table:
    rows = map(_stripped, grid.rows(True))
    first = next(islice(rows, start, None), [])
    body = {number: row for number, row in enumerate(rows, start + 2) if any(row) and row != first}
    # Under its readable header, cBioPortal has descriptions, types, ranks and a second header.
    types = body.get(start + 3, [""])
    if types[0].startswith("#") and set(map(header_key, types)) <= _CBIOPORTAL_TYPES:
        body = {number: row for number, row in body.items() if number > start + 5}
    width = len(first)
    body = _without_remarks(body, first)
    if not body:
        raise StudyError(f"{path}: there are no rows under a header. Check the file.")
    require_few_cells(path, len(body) * width)
    usual = max(width, Counter(map(len, body.values())).most_common(1)[0][0])
    for number, row in body.items():
        if len(row) == width:
            continue
        # Even an empty cell too many can mean that the row's values have slipped to the right.
        if len(row) > usual or any(row[width:]):
            raise StudyError(
                f"{path}, row {number}: more cells than the header has. Put quotes around any "
                f"value that contains the separator ({grid.separator!r}), or remove the extra one."
            )
        row[width:] = [""] * (width - len(row))
    header = [tidy(name) for name in first]
    cells = pd.DataFrame(list(body.values()), index=list(body), columns=header, dtype=object)
    cells = cells.loc[:, cells.columns != ""]
    numbers = cells.index.to_series()
    return Table(path, cells, numbers, tuple(cells.columns), grid.separator, sheet=grid.sheet)


def _stripped(row: list[str]) -> list[str]:
    cells = list(map(str.strip, row))
    joined = "".join(row)
    if "'" in joined or '="' in joined:
        return [_AS_FORMULA.sub(r"\1", unescaped(cell)) for cell in cells]
    return cells


def _without_remarks(body: dict[int, list[str]], header: list[str]) -> dict[int, list[str]]:
    """Without comments, rules and footnotes: lone first cells that are wordier than an ID."""
    named = [at for at, name in enumerate(header) if name]
    if len(named) < 2:
        return body
    first = named[0] + 1

    def start(number: int) -> str:
        return "".join(body[number][:first])

    lone = {number for number, row in body.items() if not any(row[first:])}
    remarks = {at for at in body if len(body[at]) != len(header) and start(at).startswith("# ")}
    remarks |= {
        at for at, row in body.items() if row[0][:3] == "---" and not _WORD.search("".join(row))
    }
    if lone:
        remarks |= {at for at in lone if _FOOTNOTE.match(start(at))}
        spaces = max([1, *(start(at).count(" ") for at in body if at not in lone)])
        remarks |= {
            at for at in lone if start(at).count(" ") > spaces or not _WORD.search(start(at))
        }
    return {number: row for number, row in body.items() if number not in remarks}
