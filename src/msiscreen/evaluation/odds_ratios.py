"""Odds ratios of the patients' characteristics, one at a time and all together."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.evaluation.differences import two_sided
from msiscreen.evaluation.intervals import normal
from msiscreen.evaluation.regression import fit_logistic
from msiscreen.evaluation.table_one import as_categories, is_number, levels_of

TERM = ["variable", "level", "reference"]
COLUMNS = ["analysis", *TERM, "odds_ratio", "low", "high", "p", "n", "positives", "method"]
# A column that fewer patients have would take the rest out of the joint model.
LEAST_PRESENT = 0.8


def odds_ratio_table(columns: pd.DataFrame, labels: "pd.Series[Any]") -> pd.DataFrame:
    """On complete cases. A number's ratio is for one unit; a category's, against the first."""
    own = columns.reindex(labels.index)
    found = [("univariable", *row) for name in own for row in _ratios(own[[name]], labels)]
    common = own.loc[:, own.notna().mean() >= LEAST_PRESENT]
    if common.shape[1] > 1:
        found += [("multivariable", *row) for row in _ratios(common, labels)]
    return pd.DataFrame(found, columns=COLUMNS)


def _ratios(columns: pd.DataFrame, labels: "pd.Series[Any]") -> Iterator[tuple[Any, ...]]:
    complete = columns.dropna()
    truth = labels[complete.index].to_numpy(np.int64)
    terms = {}
    for name, column in complete.items():
        if is_number(column):
            terms[name, "per unit", ""] = column.to_numpy(np.float64)
        else:
            texts = as_categories(column)
            levels = levels_of(texts)
            terms |= {(name, own, levels[0]): (texts == own).to_numpy(float) for own in levels[1:]}
    # With no more events than terms, any answer would be the penalty's and not the patients'.
    if not terms or np.bincount(truth, minlength=2).min() <= len(terms):
        return
    fit = fit_logistic(np.column_stack(list(terms.values())), truth)
    method = "Firth" if fit.is_firth else "maximum likelihood"
    for term, value, error in zip(terms, fit.coefficients[1:], fit.errors[1:], strict=True):
        with np.errstate(over="ignore"):
            ratio = np.exp(normal(value, error))
        yield *term, *ratio, two_sided(value / error), len(truth), int(truth.sum()), method
