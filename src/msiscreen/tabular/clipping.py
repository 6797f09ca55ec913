"""Clips outliers of continuous columns to Tukey's fences."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from msiscreen.evaluation.risk import Floats

MOST_LEVELS_OF_A_SCALE = 6


class GappyTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A step on a matrix that may hold NaN."""

    def _read(self, X: Any, reset: bool) -> Floats:
        if not reset:
            check_is_fitted(self)
        options = {"dtype": np.float64, "ensure_all_finite": "allow-nan", "copy": True}
        return np.asarray(validate_data(self, X, reset=reset, order="C", **options))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def quantiles(ordered: Floats, share: float) -> Floats:
    """Of sorted columns with NaN last. `np.nanquantile` loops over columns, and is 50x slower."""
    position = np.maximum(np.isfinite(ordered).sum(axis=0) - 1, 0) * share
    columns = np.arange(ordered.shape[1])
    below, above = (ordered[end(position).astype(int), columns] for end in (np.floor, np.ceil))
    return np.asarray(below + (above - below) * (position % 1))


class FenceClipper(GappyTransformer):
    """Leaves alone what fences would flatten: yes/no columns, short scales and mostly-zero ones."""

    def __init__(self, reach: float = 1.5) -> None:
        self.reach = reach

    def fit(self, X: Any, y: Any = None) -> Self:
        ordered = np.sort(self._read(X, reset=True), axis=0)
        first, median, third = (quantiles(ordered, share) for share in (0.25, 0.5, 0.75))
        levels = 1 + (np.diff(ordered, axis=0) > 0).sum(axis=0)
        varied = (ordered == median).sum(axis=0) < np.isfinite(ordered).sum(axis=0) / 2
        continuous = varied & (levels > MOST_LEVELS_OF_A_SCALE) & (third > first)
        reach = np.where(continuous, self.reach * (third - first), np.inf)
        self.low_, self.high_ = np.nan_to_num(first) - reach, np.nan_to_num(third) + reach
        return self

    def transform(self, X: Any) -> Floats:
        return np.asarray(np.clip(self._read(X, reset=False), self.low_, self.high_))
