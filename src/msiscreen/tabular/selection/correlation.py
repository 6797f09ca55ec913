"""Drops features that repeat another."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from msiscreen.tabular.selection.base import Selector, columns_of, one_thread, standardised, varies


class CorrelationFilter(Selector):
    """Keeps features so that no two have an absolute Pearson correlation above `threshold`.

    Those least correlated with all others have the first claim, and labels play no part.
    A factor goes only if each of its columns repeats a kept one. Constant columns go.
    """

    def __init__(self, threshold: float = 0.9, groups: ArrayLike | None = None) -> None:
        self.threshold = threshold
        self.groups = groups

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        values = validate_data(self, X, dtype=np.float64)
        factors, scaled = self._factors(), standardised(values)
        with one_thread():
            correlations = scaled.T @ (scaled / len(scaled))
        np.minimum(np.abs(correlations, out=correlations), 1, out=correlations)
        overlap = np.bincount(factors, correlations.mean(axis=1)) / np.bincount(factors)
        members, repeated = columns_of(factors), ~varies(values)
        self.support_ = np.zeros(len(factors), bool)
        # Rounding makes exact copies tie, so that the first of them stays.
        for factor in np.argsort(overlap.round(10), kind="stable"):
            columns = members[factor]
            if not repeated[columns].all():
                self.support_[columns] = True
                repeated |= (correlations[columns] > self.threshold).any(axis=0)
        return self
