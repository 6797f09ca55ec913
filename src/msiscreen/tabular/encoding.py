"""Turns named columns into a matrix: drops unusable columns and one-hot encodes categories."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from msiscreen.evaluation.risk import Floats
from msiscreen.study.values import fold


class ColumnEncoder(TransformerMixin, BaseEstimator):
    """Numbers come first, then one block a categorical column.

    A missing or unseen category is NaN across its block, so that the imputer treats it as unknown.
    `groups_` gives the original column of each output column.
    """

    def __init__(self, max_missing: float = 0.2) -> None:
        self.max_missing = max_missing

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        numeric = X.select_dtypes("number")
        values = numeric.to_numpy(np.float64)
        sparse = dict(zip(numeric.columns, np.isnan(values).mean(axis=0), strict=True))
        varies = np.fmax.reduce(values, initial=-np.inf) > np.fmin.reduce(values, initial=np.inf)
        levels = {}
        for name in X.columns.difference(numeric.columns, sort=False):
            sparse[name] = X[name].isna().mean()
            levels[name] = sorted({fold(text) for text in X[name].dropna().unique()})
        self.too_sparse_ = [name for name, share in sparse.items() if share > self.max_missing]
        dropped = set(self.too_sparse_)
        self.numbers_ = [name for name in numeric.columns[varies] if name not in dropped]
        self.levels_ = {
            name: found for name, found in levels.items() if len(found) > 1 and name not in dropped
        }
        widths = [1] * len(self.numbers_) + [len(found) for found in self.levels_.values()]
        self.groups_ = np.repeat(np.arange(len(widths)), np.array(widths, int))
        return self

    def transform(self, X: pd.DataFrame) -> Floats:
        check_is_fitted(self)
        blocks = [X[self.numbers_].to_numpy(np.float64)]
        for name, levels in self.levels_.items():
            codes, texts = pd.factorize(X[name])
            known = np.array([[fold(text) == level for level in levels] for text in texts], float)
            lookup = np.vstack([known.reshape(-1, len(levels)), np.zeros(len(levels))])
            lookup[lookup.sum(axis=1) == 0] = np.nan
            blocks.append(lookup[codes])
        return np.ascontiguousarray(np.hstack(blocks))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        dummies = [f"{name}={level}" for name, levels in self.levels_.items() for level in levels]
        return np.array([*self.numbers_, *dummies], dtype=object)


def blocks_of(groups: np.ndarray | None, width: int) -> list[np.ndarray]:
    """The matrix columns of each original column."""
    numbers = np.arange(width) if groups is None else np.asarray(groups)
    return np.split(np.arange(width), np.flatnonzero(np.diff(numbers)) + 1)
