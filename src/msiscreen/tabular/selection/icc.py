"""Drops features on which two readings of the same patients disagree."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import validate_data

from msiscreen.evaluation.risk import Floats
from msiscreen.tabular.selection.base import Selector, whole

FEWEST_PAIRS = 3


class IccFilter(Selector):
    """Keeps columns whose ICC is at least `threshold`, and those that have no second reading."""

    def __init__(self, threshold: float = 0.8, groups: ArrayLike | None = None) -> None:
        self.threshold = threshold
        self.groups = groups

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        first: ArrayLike | None = None,
        second: ArrayLike | None = None,
    ) -> Self:
        """`first` and `second` are two readings of some training patients, with X's columns."""
        validate_data(self, X, dtype=np.float64)
        self.icc_ = np.full(self.n_features_in_, np.nan)
        if first is not None or second is not None:
            one, other = np.asarray(first, float), np.asarray(second, float)
            if one.shape != other.shape or one.shape[1:] != self.icc_.shape:
                raise ValueError("first and second must have the same rows, and X's columns.")
            self.icc_ = agreement(one, other)
        self.support_ = ~whole(self.icc_ < self.threshold, self._factors())
        return self


def agreement(first: Floats, second: Floats) -> Floats:
    """Each column's ICC(2,1) of Shrout and Fleiss (1979), over the rows that have both readings.

    It is NaN with fewer than three such rows, and 1 where the readings are identical.
    """
    paired = np.isfinite(first) & np.isfinite(second)
    n = paired.sum(axis=0)

    def mean_and_variance(values: Floats) -> tuple[Floats, Floats]:
        mean = values.sum(axis=0, where=paired) / n
        return mean, np.square(values - mean).sum(axis=0, where=paired) / (n - 1)

    # With two readers, the mean squares follow from the pairs' sums and differences.
    with np.errstate(divide="ignore", invalid="ignore"):
        _, of_sums = mean_and_variance(first + second)
        bias, of_differences = mean_and_variance(first - second)
        patients, error, readers = of_sums / 2, of_differences / 2, n * bias**2 / 2
        icc = (patients - error) / (patients + error + 2 * (readers - error) / n)
    identical = (first == second).all(axis=0, where=paired)
    return np.where(n < FEWEST_PAIRS, np.nan, np.where(identical, 1.0, icc))
