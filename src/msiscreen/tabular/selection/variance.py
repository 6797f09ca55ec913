"""Drops features that hardly vary."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from msiscreen.tabular.selection.base import Selector, varies, whole


class VarianceFilter(Selector):
    """Keeps a column whose variance is above `threshold`, and a factor that has such a column."""

    def __init__(self, threshold: float = 0.0, groups: ArrayLike | None = None) -> None:
        self.threshold = threshold
        self.groups = groups

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        values = validate_data(self, X, dtype=np.float64)
        self.variances_ = np.where(varies(values), values.var(axis=0), 0.0)
        self.support_ = whole(self.variances_ > self.threshold, self._factors())
        return self
