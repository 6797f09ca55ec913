"""The ICC, variance, correlation, Mann-Whitney and mRMR selectors, against references."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from selection_tables import TERMS, encoded, from_r, synthetic, training_rows
from shared_data import DATA, needs_shared
from sklearn.feature_selection import f_classif

from msiscreen.tabular.selection.correlation import CorrelationFilter
from msiscreen.tabular.selection.icc import IccFilter
from msiscreen.tabular.selection.mann_whitney import MannWhitneyFilter
from msiscreen.tabular.selection.mrmr import Mrmr
from msiscreen.tabular.selection.variance import VarianceFilter


@needs_shared
def test_icc_is_rs_absolute_agreement_and_skips_rows_with_one_reading():
    ratings = pd.read_csv(DATA / "reference" / "icc_ratings.csv")
    ratings.loc[len(ratings), "rater1"] = 500
    first, second = ratings[["rater1"]].to_numpy(), ratings[["rater2"]].to_numpy()
    fitted = IccFilter().fit(first, first=first, second=second)
    assert fitted.icc_[0] == pytest.approx(from_r("icc")["two_raters"]["ICC2"]["icc"], rel=1e-12)


def test_icc_drops_noisy_and_biased_readings_and_keeps_what_was_read_once():
    X, _ = synthetic(columns=5)
    first, noise = X[:30].copy(), np.random.default_rng(1).normal(size=30)
    first[:, 4] = 0.1
    second = first + np.column_stack([0.1 * noise, 2 * noise, [2] * 30, [np.nan] * 30, [0] * 30])
    support = IccFilter().fit(X, first=first, second=second).get_support()
    assert support.tolist() == [True, False, False, True, True]
    support = IccFilter(groups=[0, 0, 1, 2, 3]).fit(X, first=first, second=second).get_support()
    assert support.tolist() == [False, False, False, True, True]


def test_variance_drops_constants_and_what_is_below_the_threshold():
    X = synthetic(columns=3)[0] * [0, 0.5, 2] + 0.1
    assert VarianceFilter().fit(X).get_support().tolist() == [False, True, True]
    assert VarianceFilter(0.3).fit(X).get_support().tolist() == [False, False, True]


@pytest.mark.parametrize("seed", range(3))
def test_no_kept_features_are_correlated_and_each_dropped_one_has_a_kept_twin(seed):
    X, _ = synthetic(seed, columns=60)
    X[:, 5] = -3 * X[:, 4]
    kept = CorrelationFilter(0.4).fit(X).get_support()
    close = np.abs(np.corrcoef(X.T)) > 0.4
    assert (close[kept][:, kept] == np.eye(kept.sum())).all()
    assert close[~kept][:, kept].any(axis=1).all()
    assert np.flatnonzero(~CorrelationFilter().fit(X).get_support()).tolist() == [5]


@needs_shared
def test_clinical_columns_get_rs_p_values():
    rows, table = training_rows(), from_r("table1")
    X, groups = encoded(rows, TERMS)
    tests = ["wilcoxon", "chisq_yates", "chisq", "chisq", "chisq_yates"]
    expected = np.array([table[term][test]["p"] for term, test in zip(TERMS, tests, strict=True)])
    fitted = MannWhitneyFilter(groups=groups).fit(X, rows.y)
    np.testing.assert_allclose(fitted.pvalues_, expected[groups], rtol=1e-9)
    np.testing.assert_array_equal(fitted.get_support(), groups != TERMS.index("sex"))


def test_small_counts_get_fishers_test():
    y, levels = np.repeat([1, 0], 4), np.array([0, 0, 0, 1, 1, 2, 2, 2])
    tea = [1, 1, 1, 0, 1, 0, 0, 0]  # Fisher's lady tasting tea: 34 of 70 ways are as extreme
    fitted = MannWhitneyFilter(groups=[0, 1, 1, 1]).fit(np.c_[tea, np.eye(3)[levels]], y)
    assert fitted.pvalues_[0] == pytest.approx(34 / 70)
    ways = stats.multivariate_hypergeom([3, 2, 3], 4)
    chances = np.array([ways.pmf([a, b, 4 - a - b]) for a in range(4) for b in range(3)])
    exact = chances[chances <= ways.pmf([3, 1, 0]) + 1e-12].sum()
    assert fitted.pvalues_[1] == pytest.approx(exact, abs=0.015)


@pytest.mark.parametrize("seed", range(3))
def test_mrmr_takes_the_best_quotient_of_f_and_mean_correlation_each_time(seed):
    X, y = synthetic(seed)
    relevance, redundancy = f_classif(X, y)[0], np.abs(np.corrcoef(X.T)).clip(0.001)
    expected = [relevance.argmax()]
    while len(expected) < 12:
        others = set(range(X.shape[1])) - set(expected)
        expected.append(max(others, key=lambda j: relevance[j] / redundancy[j, expected].mean()))
    fitted = Mrmr(12).fit(X, y)
    assert fitted.order_.tolist() == expected
    assert fitted.get_support(indices=True).tolist() == sorted(expected)
