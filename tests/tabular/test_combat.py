"""ComBat, against neuroCombat and its stated rules."""

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from msiscreen.tabular.combat import ComBat

CLOSE = {"atol": 1e-3, "rtol": 3e-5}
SITES = np.array(list("aaaaabbbbbb"))
# Synthetic values, one line a feature, and what neuroCombat 0.2.12 makes of them.
X = np.array(
    [
        [12, 15, 11, 18, 14, 21, 29, 17, 25, 33, 20],
        [3.1, 2.7, 3.9, 3.3, 2.2, 3.0, 3.4, 2.9, 3.6, 3.2, 3.1],
        [250, 310, 280, 220, 265, 190, 205, 170, 215, 185, 200],
        [-4, -2, -7, -1, -5, 1, -9, 6, -3, 4, -6],
    ]
).T
HARMONISED = np.array(
    [
        [16.738, 20.094, 15.619, 23.450, 18.975, 17.546, 24.321, 14.159, 20.934, 27.709, 16.700],
        [3.165, 2.845, 3.807, 3.326, 2.444, 2.901, 3.368, 2.785, 3.601, 3.135, 3.018],
        [219.6, 267.88, 243.74, 195.46, 231.67, 217.62, 234.47, 195.16, 245.7, 212.0, 228.85],
        [-2.727, -0.441, -6.157, 0.702, -3.870, -0.369, -8.817, 3.856, -3.748, 2.166, -6.282],
    ]
).T


def test_scikit_learns_checks_pass():
    check_estimator(ComBat(), on_skip=None)


def test_values_are_neurocombats():
    np.testing.assert_allclose(ComBat().fit_transform(X, sites=SITES), HARMONISED, **CLOSE)


def test_a_row_does_not_depend_on_the_rows_transformed_with_it():
    fitted = ComBat().fit(X, sites=SITES)
    alone = [fitted.transform([row], sites=[site])[0] for row, site in zip(X, SITES, strict=True)]
    np.testing.assert_array_equal(alone, fitted.transform(X, sites=SITES))


def test_rows_of_small_unseen_and_missing_sites_are_left_alone_and_change_nothing():
    extra, gaps = X[:9] * 3, ["small"] * 4 + [None, np.nan, pd.NA, None, ""]
    fitted = ComBat().fit(np.r_[X, extra], sites=[*SITES, *gaps])
    np.testing.assert_allclose(fitted.transform(X, sites=SITES), HARMONISED, **CLOSE)
    np.testing.assert_array_equal(fitted.transform(extra, sites=["new", *gaps[1:]]), extra)
    np.testing.assert_array_equal(ComBat().fit_transform(X, sites=["a"] * 11), X)


def test_a_numbered_site_is_the_same_in_a_column_with_gaps():
    fitted = ComBat().fit(X, sites=np.where(SITES == "a", 1, 2))
    found = fitted.transform(X[:2], sites=pd.Series([1, None]))
    np.testing.assert_allclose(found, [HARMONISED[0], X[1]], **CLOSE)


@pytest.mark.filterwarnings("error")
def test_gaps_stay_and_features_that_cannot_be_compared_are_left_alone():
    odd = np.c_[[0.1] * 11, SITES == "a", np.where(SITES == "a", X[:, 0], np.nan), [np.nan] * 11]
    table = np.r_[np.c_[X, odd], np.full((1, 8), np.nan)]
    found = ComBat().fit_transform(table, sites=[*SITES, "a"])
    np.testing.assert_allclose(found[:11, :4], HARMONISED, **CLOSE)
    np.testing.assert_array_equal(found[:11, 4:], odd)
    assert np.isnan(found[11]).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("columns", [[2], [2, 2]])
def test_with_nothing_to_borrow_from_each_site_gets_the_common_mean(columns):
    found = ComBat().fit_transform(X[:, columns], sites=SITES)
    np.testing.assert_allclose([found[:5].mean(), found[5:].mean()], X[:, 2].mean())
