"""Writes and reads the study's own files: whole or not at all, and with text kept as text."""

import csv
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*(?:[=@].|[+-](?![\d.,]*$|[+-]*$))", re.DOTALL)
# The name of what a killed process was writing.
PARTIAL = re.compile(r"\.[0-9a-f]{12}(\.[^.]+)?")
DIGITS = 9


def escaped(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """A temporary path that becomes `path` once the block has ended well.

    If `durable`, the content is on disk before the name is, so that a power cut leaves no half.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        yield partial
        if durable and partial.is_file():
            with partial.open("rb") as file:
                os.fsync(file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def link(source: Path, target: Path, as_copy: bool = False) -> None:
    """Give a stored file a second name, which takes no space where the disk allows it."""
    with replacing(target, durable=False) as partial:
        try:
            (shutil.copyfile if as_copy else os.link)(source, partial)
        except OSError:
            shutil.copyfile(source, partial)


def discard(path: Path) -> None:
    """Delete a file or a folder, if it is there. Of a symbolic link, only the link goes."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_csv(table: "pd.DataFrame", path: Path, digits: int | None = DIGITS) -> None:
    """By default to nine digits, which hides the last bits that depend on a matrix's size."""
    import pandas as pd

    safe = table.rename(columns=lambda name: escaped(str(name)))
    texts = list(safe.columns)
    for at, kind in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            cells = [escaped(cell) if isinstance(cell, str) else cell for cell in safe.iloc[:, at]]
            safe.isetitem(at, pd.Series(cells, index=safe.index).array)
            texts += [cell for cell in cells if isinstance(cell, str)]
    # Python's writer leaves a lone carriage return unquoted, where it would end the row.
    quoting: Literal[0, 1] = csv.QUOTE_ALL if "\r" in "".join(texts) else csv.QUOTE_MINIMAL
    style = f"%.{digits}g" if digits else lambda value: repr(float(value)).removesuffix(".0")
    with replacing(path) as partial:
        safe.to_csv(partial, index=False, float_format=style, lineterminator="\n", quoting=quoting)


def as_written(values: Iterable[float]) -> list[float]:
    """The numbers that come back from `write_csv`."""
    return [float(f"{value:.{DIGITS}g}") for value in values]


def read_csv(path: Path, numbers: Mapping[str, str] | None = None) -> "pd.DataFrame":
    """A table that `write_csv` wrote: text, apart from the columns given a type in `numbers`."""
    import pandas as pd

    table = pd.read_csv(path, dtype=object, na_filter=False, skip_blank_lines=False)
    table = table.rename(columns=unescaped)
    for name in table:
        if kind := (numbers or {}).get(str(name)):
            values = [float(cell) if cell else None for cell in table[name]]
            table[name] = pd.Series(values, dtype="float64").astype(pd.api.types.pandas_dtype(kind))
        else:
            table[name] = table[name].map(unescaped).astype(object)
    return table
