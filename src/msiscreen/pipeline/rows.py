"""Rows on disk: Parquet for models, which keeps types and every digit, and CSV for people."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xxhash

from msiscreen.study.cache import digest
from msiscreen.study.outputs import replacing, write_csv
from msiscreen.study.values import fold


def write_rows(rows: pd.DataFrame, parquet: Path, csv: Path | None = None) -> None:
    table = rows.rename_axis("patient").reset_index()
    with replacing(parquet) as partial:
        table.to_parquet(partial, index=False)
    if csv:
        write_csv(table, csv, digits=None)


def read_rows(paths: Sequence[Path], how: str = "inner", prefixed: bool = False) -> pd.DataFrame:
    """As `join_rows`, from files that are named after their sources."""
    if not paths:
        return pd.DataFrame()
    tables = {
        own.stem: pd.read_parquet(own, use_threads=False).set_index("patient") for own in paths
    }
    # A copy joins the columns into one block, without which wide tables are slow to slice.
    return join_rows(tables, how, prefixed).sort_index().copy()


def join_rows(tables: Mapping[str, pd.DataFrame], how: str, prefixed: bool = False) -> pd.DataFrame:
    """The patients with a row in each source (`inner`) or in any (`outer`).

    With several sources, or if `prefixed`, each column is prefixed by its source.
    """
    prefixed = prefixed or len(tables) > 1
    parts = [own.add_prefix(f"{name}.") if prefixed else own for name, own in tables.items()]
    return pd.concat(parts, axis=1, join="inner" if how == "inner" else "outer")


def rows_digest(rows: pd.DataFrame) -> str:
    numbers = rows.select_dtypes("number")
    texts = rows.drop(columns=numbers.columns).map(fold, na_action="ignore").astype(object)
    content = xxhash.xxh3_128_hexdigest(np.ascontiguousarray(numbers, np.float64).tobytes())
    return digest(
        list(rows.index), list(rows.columns), content, texts.fillna("").to_numpy().tolist()
    )
