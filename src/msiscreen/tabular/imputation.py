"""Fills gaps by medians or by chained equations. A category is filled with a real category."""

from typing import Any, Self

import numpy as np

from msiscreen.evaluation.risk import Floats
from msiscreen.tabular.clipping import GappyTransformer, quantiles
from msiscreen.tabular.encoding import blocks_of

ROUNDS = 10
RIDGE = 3.0


class MedianImputer(GappyTransformer):
    """The median of a number, and the most common level of a one-hot block in `groups`."""

    def __init__(self, groups: np.ndarray | None = None) -> None:
        self.groups = groups

    def fit(self, X: Any, y: Any = None) -> Self:
        values = self._read(X, reset=True)
        ordered = np.sort(values, axis=0)
        self.low_, self.high_ = (np.nan_to_num(quantiles(ordered, end)) for end in (0, 1))
        self.two_valued_ = (np.diff(ordered, axis=0) > 0).sum(axis=0) == 1
        self.fill_ = self._nearest_real(np.nan_to_num(quantiles(ordered, 0.5)), slice(None))
        for block in blocks_of(self.groups, values.shape[1]):
            if len(block) > 1:
                self.fill_[block] = np.eye(len(block))[np.nansum(values[:, block], axis=0).argmax()]
        return self

    def transform(self, X: Any) -> Floats:
        values = self._read(X, reset=False)
        return np.where(np.isnan(values), self.fill_, values)

    def _nearest_real(self, values: Floats, columns: np.ndarray | slice) -> Floats:
        """Within the range seen in training, and for a yes/no column one of its two values."""
        low, high = self.low_[columns], self.high_[columns]
        either = np.where(values > (low + high) / 2, high, low)
        return np.where(self.two_valued_[columns], either, np.clip(values, low, high))


class ChainedImputer(MedianImputer):
    """MICE with one imputation: each column is regressed on the rest, in turn, for ten rounds.

    The regressions are ridge, on z-scores, and solved from one Gram matrix a column: about a
    hundred times faster than scikit-learn's IterativeImputer, which also has no categories.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        super().fit(X)
        values = self._read(X, reset=False)
        gaps, filled = np.isnan(values), super().transform(X)
        self.mean_, spread = filled.mean(axis=0), filled.std(axis=0)
        self.scale_ = np.where(spread > 0, spread, 1)
        width = values.shape[1]
        self.coefficients_ = np.zeros((width + 1, width))
        design = self._design(filled)
        gram = design.T @ design
        blocks = blocks_of(self.groups, width)
        incomplete = [block for block in blocks if gaps[:, block[0]].any()]
        # Complete columns get their equations last, for new patients who lack them.
        for block in incomplete * (ROUNDS - 1) + blocks:
            rows = gaps[:, block[0]]
            observed = gram - design[rows].T @ design[rows]
            others = np.setdiff1d(np.arange(width + 1), block, assume_unique=True)
            penalty = np.diag(np.where(others == width, 1e-9, RIDGE))
            self.coefficients_[np.ix_(others, block)] = np.linalg.solve(
                observed[np.ix_(others, others)] + penalty, observed[np.ix_(others, block)]
            )
            self._refill(filled, design, rows, block)
            gram = observed + design[rows].T @ design[rows]
        return self

    def transform(self, X: Any) -> Floats:
        gaps, filled = np.isnan(self._read(X, reset=False)), super().transform(X)
        design = self._design(filled)
        blocks = [block for block in blocks_of(self.groups, gaps.shape[1]) if gaps[:, block].any()]
        for block in blocks * ROUNDS:
            self._refill(filled, design, gaps[:, block[0]], block)
        return filled

    def _design(self, filled: Floats) -> Floats:
        return np.column_stack([(filled - self.mean_) / self.scale_, np.ones(len(filled))])

    def _refill(self, filled: Floats, design: Floats, rows: np.ndarray, block: np.ndarray) -> None:
        mean, scale = self.mean_[block], self.scale_[block]
        guess = mean + scale * (design[rows] @ self.coefficients_[:, block])
        if len(block) > 1:
            guess = np.eye(len(block))[guess.argmax(axis=1)]
        else:
            guess = self._nearest_real(guess, block)
        filled[np.ix_(rows, block)] = guess
        design[np.ix_(rows, block)] = (guess - mean) / scale
