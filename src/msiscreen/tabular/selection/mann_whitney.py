"""Keeps features that differ between the classes, each tested alone."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from msiscreen.evaluation.risk import Floats
from msiscreen.tabular.selection.base import Flags, Indices, SupervisedSelector, columns_of, varies


class MannWhitneyFilter(SupervisedSelector):
    """Keeps features with a two-sided p-value below `p`.

    Numbers get the Mann-Whitney test, with corrections for ties and continuity. Factors and
    columns of two values get the chi-square test (with Yates' correction for 2 × 2, as in R), or
    Fisher's test if an expected count is below 5. Beyond 2 × 2, Fisher's p is simulated.
    """

    def __init__(
        self, p: float = 0.05, groups: ArrayLike | None = None, random_state: int = 0
    ) -> None:
        self.p = p
        self.groups = groups
        self.random_state = random_state

    def _select(self, X: Floats, positive: Flags, factors: Indices) -> Flags:
        two_valued = ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)
        counted = (two_valued | (np.bincount(factors)[factors] > 1)) & varies(X)
        ranked = ~counted & varies(X)
        self.pvalues_ = np.ones(len(factors))
        if ranked.any():
            samples = X[positive][:, ranked], X[~positive][:, ranked]
            self.pvalues_[ranked] = stats.mannwhitneyu(*samples, method="asymptotic").pvalue
        members = columns_of(factors)
        for factor in np.unique(factors[counted]):
            self.pvalues_[members[factor]] = self._test_counts(X[:, members[factor]], positive)
        return self.pvalues_ < self.p

    def _test_counts(self, columns: Floats, positive: Flags) -> float:
        _, levels = np.unique(columns, axis=0, return_inverse=True)
        table = stats.contingency.crosstab(levels, positive).count
        if stats.contingency.expected_freq(table).min() >= 5:
            return float(stats.chi2_contingency(table).pvalue)
        if len(table) == 2:
            return float(stats.fisher_exact(table).pvalue)
        method = stats.MonteCarloMethod(rng=np.random.default_rng(self.random_state))
        return float(stats.fisher_exact(table, method=method).pvalue)
