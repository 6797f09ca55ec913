"""Reads a target as 1, 0 or unknown. A label's meaning is never guessed."""

import numpy as np
import pandas as pd

from msiscreen.study.config.study import Target
from msiscreen.study.errors import StudyError, some
from msiscreen.study.patient_ids import is_among
from msiscreen.study.spreadsheet import Table, each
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
        keys = each(texts, fold)
        strange = texts[~keys.isin(list(meaning))]
        strange = strange[is_among(strange.index, included)]
        counts = keys[strange.index].value_counts()
        mistakes += [
            f"{table.place(patient)}: '{text}' in '{column}' is neither positive "
            f"({some(target.positive)}) nor negative ({some(target.negative)})"
            + (f", as in {more} more rows" if (more := counts[fold(text)] - 1) else "")
            + f". Correct it, or list it under targets.{name} as positive, negative or unknown."
            for patient, text in strange[~keys[strange.index].duplicated()].head(5).items()
        ]
        results.append(keys.map(meaning).astype("float64"))
    if mistakes:
        raise StudyError(*mistakes)
    stains = pd.concat(results, axis=1)
    positive, negative = (stains == 1).any(axis=1), (stains == 0).all(axis=1)
    return positive.astype("float64").where(positive | negative)
