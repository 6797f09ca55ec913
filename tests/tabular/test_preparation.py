import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from row_tables import clinical_table
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.utils.estimator_checks import parametrize_with_checks

from msiscreen.tabular.blend import Blend
from msiscreen.tabular.clipping import FenceClipper
from msiscreen.tabular.encoding import ColumnEncoder
from msiscreen.tabular.imputation import ChainedImputer, MedianImputer
from msiscreen.tabular.resampling import smote


@parametrize_with_checks([FenceClipper(), MedianImputer(), ChainedImputer()])
def test_steps_pass_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_column_over_a_fifth_empty_is_dropped():
    rows = pd.DataFrame({"fifth": np.arange(10.0), "more": np.arange(10.0), "same": 1.0})
    rows.loc[:1, "fifth"] = rows.loc[:2, "more"] = np.nan
    encoder = ColumnEncoder().fit(rows)
    assert (list(encoder.get_feature_names_out()), encoder.too_sparse_) == (["fifth"], ["more"])


def test_categories_match_in_any_case_and_an_unseen_one_is_unknown():
    encoder = ColumnEncoder().fit(pd.DataFrame({"side": ["left", "Right", "right"]}))
    coded = encoder.transform(pd.DataFrame({"side": ["RIGHT", "rectum", None]}))
    np.testing.assert_array_equal(coded, [[0, 1], [np.nan] * 2, [np.nan] * 2])


@given(st.integers(0, 10**6))
@settings(derandomize=True, max_examples=25, deadline=None)
def test_fences_are_tukeys(seed):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((40, 3)) < 0.1, np.nan, rng.standard_cauchy((40, 3)))
    first, third = np.nanquantile(values, [0.25, 0.75], axis=0)
    expected = np.clip(values, first - 1.5 * (third - first), third + 1.5 * (third - first))
    np.testing.assert_allclose(FenceClipper().fit_transform(values), expected)


@pytest.mark.parametrize("zeros", [0.55, 0.7, 0.9])
def test_yes_no_and_mostly_zero_columns_are_never_clipped(zeros):
    rng = np.random.default_rng(0)
    present = np.arange(200) >= 200 * zeros
    values = np.column_stack([present, present * rng.lognormal(2, 1, 200)])
    np.testing.assert_array_equal(FenceClipper().fit_transform(values), values)


def test_chained_equations_agree_with_scikit_learns():
    rng = np.random.default_rng(0)
    truth = rng.standard_normal((600, 2)) @ rng.standard_normal((2, 6)) + rng.normal(
        0, 0.4, (600, 6)
    )
    gaps = rng.random(truth.shape) < 0.1
    values = np.where(gaps, np.nan, truth)
    ours, theirs, medians = (
        imputer.fit(values[:400]).transform(values)[gaps]
        for imputer in (ChainedImputer(), IterativeImputer(tol=0.01, max_iter=30), MedianImputer())
    )
    assert np.corrcoef(ours, theirs)[0, 1] > 0.995
    assert np.abs(ours - truth[gaps]).mean() < np.abs(medians - truth[gaps]).mean() / 1.5


@pytest.mark.parametrize("imputer", [MedianImputer, ChainedImputer])
def test_gaps_are_filled_with_values_that_can_occur(imputer):
    rows, _ = clinical_table(300)
    encoder = ColumnEncoder().fit(rows)
    coded = encoder.transform(rows)
    filled = imputer(encoder.groups_).fit_transform(coded)
    np.testing.assert_array_equal(filled[~np.isnan(coded)], coded[~np.isnan(coded)])
    assert set(filled[:, 2:].ravel()) == {0, 1}
    assert (filled[:, 3:].sum(axis=1) == 1).all()
    assert filled[:, 1].min() > 0


@pytest.mark.parametrize("columns", [["age", "cea"], ["smoker", "side"], ["age", "smoker", "side"]])
def test_smote_balances_the_classes_with_real_categories(columns):
    rows, labels = clinical_table(200)
    rows = rows[columns].dropna()
    encoder, y = ColumnEncoder().fit(rows), labels[rows.index].to_numpy()
    coded = encoder.transform(rows)
    X, balanced = smote(coded, y, encoder.groups_, seed=0)
    np.testing.assert_array_equal(X[: len(y)], coded)
    assert balanced.mean() == 0.5
    new = pd.DataFrame(X[len(y) :], columns=encoder.get_feature_names_out())
    if "side" in columns:
        assert set(new.filter(regex="side|smoker").to_numpy().ravel()) == {0, 1}
        assert (new.filter(like="side").sum(axis=1) == 1).all()
    if "age" in columns:
        assert not new["age"].isin(rows["age"]).any()


def test_the_blend_sees_only_the_order_of_a_columns_values():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((101, 30)), np.arange(101) % 2
    scores = [Blend().fit(values, y).decision_function(values) for values in (X, np.exp(3 * X))]
    assert np.corrcoef(*scores)[0, 1] > 0.99
