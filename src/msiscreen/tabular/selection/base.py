"""What all selectors share: checked input, and factors that enter or leave whole."""

from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from msiscreen.evaluation.risk import Floats

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

_thread_pools = cache(ThreadpoolController)


class Selector(SelectorMixin, BaseEstimator):
    """A selector. It may keep nothing.

    `groups` is None, or one integer a column. Columns with the same number are one factor.
    """

    groups: ArrayLike | None
    support_: Flags

    def _factors(self) -> Indices:
        """Each column's factor, numbered from 0 in the order of the columns."""
        if self.groups is None:
            return np.arange(self.n_features_in_, dtype=np.intp)
        if np.shape(self.groups) != (self.n_features_in_,):
            raise ValueError(f"groups must have one integer for each of {self.n_features_in_}.")
        _, first, factors = np.unique(self.groups, return_index=True, return_inverse=True)
        return first.argsort().argsort()[factors]

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_


class SupervisedSelector(Selector):
    """A selector that learns from a yes/no label. With only one class, it keeps nothing."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y, dtype=np.float64)
        classes = np.unique(labels)
        if len(classes) > 2:
            raise ValueError("Only binary classification is supported.")
        factors = self._factors()
        self.support_ = np.zeros(len(factors), bool)
        if len(classes) == 2:
            with one_thread():
                self.support_ = whole(self._select(values, labels == classes[1], factors), factors)
        return self

    def _select(self, X: Floats, positive: Flags, factors: Indices) -> Flags:
        """The chosen columns. The other columns of their factors are kept with them."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


def one_thread() -> Any:
    """A context in which a near tie cannot fall differently with the number of cores."""
    return _thread_pools().limit(limits=1)


def whole(columns: Flags, factors: Indices) -> Flags:
    """Every column of the factors that have one among `columns`."""
    return np.isin(factors, factors[columns])


def columns_of(factors: Indices) -> list[Indices]:
    return np.split(np.argsort(factors, kind="stable"), np.cumsum(np.bincount(factors))[:-1])


def varies(X: Floats) -> Flags:
    """Which columns are not constant. Rounding gives a constant column a variance above zero."""
    return np.asarray(np.ptp(X, axis=0) > 0)


def standardised(X: Floats) -> Floats:
    """Columns with mean 0 and mean square 1. Constant columns become 0."""
    centred = X - X.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(X))
    centred /= np.where(varies(X), spread, np.inf)
    return np.asarray(centred)
