"""Reads a target as 1, 0 or unknown. A label's meaning is never guessed."""

import numpy as np
import pandas as pd

from msiscreen.study.config.study import Target
from msiscreen.study.errors import StudyError, some
from msiscreen.study.spreadsheet import Table
from msiscreen.study.values import MISSING, fold


def read_labels(table: Table, name: str, target: Target, included: pd.Index) -> "pd.Series[float]":
    meaning = {
        **dict.fromkeys([*MISSING, *map(fold, target.unknown)], np.nan),
        **dict.fromkeys(map(fold, target.negative), 0.0),
        **dict.fromkeys(map(fold, target.positive), 1.0),
    }
    results, mistakes = [], []
    for column in target.columns:
        texts = table.column(column)
        keys = texts.map(fold)
        strange = texts[~keys.isin(meaning) & texts.index.isin(included)]
        mistakes += [
            f"{table.place(cells.index[0])}: '{cells.iloc[0]}' in '{column}' is neither positive "
            f"({some(target.positive)}) nor negative ({some(target.negative)})"
            + (f", as in {len(cells) - 1} more rows" if len(cells) > 1 else "")
            + f". Correct it, or list it under targets.{name} as positive, negative or unknown."
            for _, cells in strange.groupby(keys[strange.index], sort=False)
        ][:5]
        results.append(keys.map(meaning).astype("float64"))
    if mistakes:
        raise StudyError(*mistakes)
    stains = pd.concat(results, axis=1)
    positive, negative = (stains == 1).any(axis=1), (stains == 0).all(axis=1)
    return positive.astype("float64").where(positive | negative)
