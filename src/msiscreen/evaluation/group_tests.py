"""Tests of whether groups of patients differ in a column, and the choice among them."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import gammaln

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats

MOST_TABLES = 1_000_000
RANDOM_TABLES = 20_000

# Each gives SciPy's result, with `statistic` and `pvalue`.
OF_NUMBERS: dict[str, Callable[..., Any]] = {
    "Student's t": stats.ttest_ind,
    "Welch's t": lambda *groups: stats.ttest_ind(*groups, equal_var=False),
    "Mann-Whitney U": lambda *groups: stats.mannwhitneyu(*groups, method="asymptotic"),
    "ANOVA": stats.f_oneway,
    "Kruskal-Wallis": stats.kruskal,
}
OF_COUNTS: dict[str, Callable[[Labels], Any]] = {
    "Chi-square": lambda counts: stats.chi2_contingency(counts, correction=False),
    "Chi-square, Yates": stats.chi2_contingency,
}
OF_MEANS = ("Student's t", "Welch's t", "ANOVA")


def compare_numbers(groups: Sequence[Floats]) -> tuple[str, float]:
    """Means if Shapiro-Wilk finds every group normal, with Levene for the spreads; else ranks."""
    groups = [group for group in groups if len(group)]
    if len(groups) < 2 or not np.ptp(np.concatenate(groups)):
        return "", np.nan
    with warnings.catch_warnings(action="ignore"):
        is_normal = all(
            len(own) > 2 and np.ptp(own) and stats.shapiro(own).pvalue > 0.05 for own in groups
        )
        is_even = is_normal and stats.levene(*groups).pvalue > 0.05
    if len(groups) > 2:
        name = "ANOVA" if is_even else "Kruskal-Wallis"
    else:
        name = "Student's t" if is_even else "Welch's t" if is_normal else "Mann-Whitney U"
    return name, float(OF_NUMBERS[name](*groups).pvalue)


def compare_counts(counts: Labels) -> tuple[str, float]:
    """Fisher's test if a cell expects under 5, and Yates's correction in a 2 × 2 under 10."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return "", np.nan
    fewest = counts.sum(axis=0).min() * counts.sum(axis=1).min() / counts.sum()
    if fewest < 5:
        return fisher(counts)
    name = "Chi-square, Yates" if counts.size == 4 and fewest < 10 else "Chi-square"
    return name, float(OF_COUNTS[name](counts).pvalue)


def fisher(counts: Labels) -> tuple[str, float]:
    """The chance of a table as unlikely as this, given its margins. Drawn where there are many."""
    counts = counts.T if counts.shape[1] > 2 else counts
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    order = np.argsort(rows, kind="stable")
    sizes = np.minimum(rows[order][:-1], columns.min()) + 1
    own = gammaln(counts + 1).sum() - 1e-7
    if len(columns) > 2 or np.prod(sizes, dtype=float) > MOST_TABLES:
        drawn = stats.random_table(rows, columns, seed=0).rvs(RANDOM_TABLES)
        as_rare = (gammaln(drawn + 1).sum(axis=(1, 2)) >= own).sum()
        return "Fisher, by simulation", float((as_rare + 1) / (RANDOM_TABLES + 1))
    free = np.indices(sizes).reshape(len(sizes), -1)
    first = np.vstack([free, columns.min() - free.sum(axis=0)]).T
    first = first[(first[:, -1] >= 0) & (first[:, -1] <= rows.max())]
    rarity = (gammaln(first + 1) + gammaln(rows[order] - first + 1)).sum(axis=1)
    chances = np.exp(rarity.min() - rarity)
    return "Fisher's exact", float(chances[rarity >= own].sum() / chances.sum())
