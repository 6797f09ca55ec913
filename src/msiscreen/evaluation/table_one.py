"""Table 1: the patients' characteristics, by label and by split."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.evaluation.group_tests import OF_MEANS, compare_counts, compare_numbers
from msiscreen.evaluation.predictions import in_order
from msiscreen.evaluation.risk import Floats

MOST_LEVELS = 12
OTHERS = "(others)"


def is_number(column: "pd.Series[Any]") -> bool:
    """A column of 0 and 1 is read as numbers, and described as categories."""
    return pd.api.types.is_numeric_dtype(column) and column.nunique() > 2


def as_categories(column: "pd.Series[Any]", most: int = MOST_LEVELS) -> "pd.Series[Any]":
    """As text, with the rarest of many categories joined."""
    texts = column.map(lambda cell: cell if isinstance(cell, str) else f"{cell:g}", "ignore")
    counts = texts.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    rare = list(counts.index[most - 1 :]) if len(counts) > most else []
    return texts.astype(object).mask(texts.isin(rare), OTHERS)


def levels_of(texts: "pd.Series[Any]") -> list[str]:
    return sorted(texts.dropna().unique(), key=lambda level: (level == OTHERS, level))


def summary(values: Floats) -> dict[str, float]:
    first, median, third = np.quantile(values, [0.25, 0.5, 0.75])
    deviation = values.std(ddof=1) if len(values) > 1 else np.nan
    return {"mean": values.mean(), "sd": deviation, "q1": first, "median": median, "q3": third}


def by_label_table(columns: pd.DataFrame, patients: pd.DataFrame) -> pd.DataFrame:
    """For `all` labelled patients, then within each split."""
    labelled = patients.dropna(subset="label")
    splits = in_order(labelled["split"])
    parts = {split: labelled[labelled["split"] == split] for split in splits if len(splits) > 1}
    tables = []
    for split, own in {"all": labelled, **parts}.items():
        groups = {
            "positive": own.index[own["label"] == 1],
            "negative": own.index[own["label"] == 0],
        }
        tables.append(_table(columns, groups))
        tables[-1].insert(0, "split", split)
    return pd.concat(tables, ignore_index=True)


def by_split_table(columns: pd.DataFrame, patients: pd.DataFrame) -> pd.DataFrame:
    labelled = patients.dropna(subset="label")
    words = labelled["label"].map({1: "positive", 0: "negative"}).rename("Label")
    splits = in_order(labelled["split"])
    groups = {split: labelled.index[labelled["split"] == split] for split in splits}
    return _table(pd.concat([words, columns], axis=1), groups)


def _table(columns: pd.DataFrame, groups: Mapping[str, pd.Index]) -> pd.DataFrame:
    rows: list[list[Any]] = [["Patients", "n", *(str(len(own)) for own in groups.values())]]
    for name, column in columns.items():
        describe = _numbers if is_number(column) else _categories
        whole = column if is_number(column) else as_categories(column)
        parts = [whole.reindex(own) for own in groups.values()]
        rows += [[name, *row] for row in describe([part.dropna() for part in parts])]
        if any(missing := [int(part.isna().sum()) for part in parts]):
            rows.append([name, "(missing)", *map(str, missing)])
    names = ["variable", "level", *groups, "statistical test", "p value"]
    rows = [[*row, "", np.nan][: len(names)] for row in rows]
    return pd.DataFrame(rows, columns=names)


def _numbers(parts: "list[pd.Series[Any]]") -> Iterator[list[Any]]:
    groups = [part.to_numpy(np.float64) for part in parts]
    test, p = compare_numbers(groups)
    level, form = "median (IQR)", "{median} ({q1} to {q3})"
    if test in OF_MEANS:
        level, form = "mean (SD)", "{mean} ({sd})"
    summaries = [summary(own) if len(own) else {} for own in groups]
    short = [{key: f"{float(f'{v:.3g}'):g}" for key, v in own.items()} for own in summaries]
    yield [level, *(form.format(**own) if own else "" for own in short), test, p]


def _categories(parts: "list[pd.Series[Any]]") -> Iterator[list[Any]]:
    levels = levels_of(pd.concat(parts))
    counts = np.array([[(part == level).sum() for part in parts] for level in levels], np.int64)
    for at, level in enumerate(levels):
        cells = zip(counts[at], counts.sum(axis=0), strict=True)
        shown = [f"{count} ({count / total:.1%})" if total else "" for count, total in cells]
        yield [level, *shown, *(() if at else compare_counts(counts))]
