"""The LASSO selector, against glmnet, liblinear and the conditions for an optimum."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from selection_tables import TERMS, from_r, synthetic, training_rows
from shared_data import needs_shared
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from msiscreen.tabular.selection.lasso import LassoSelector


@needs_shared
@pytest.mark.parametrize("penalty", [0.005, 0.02, 0.05])
def test_coefficients_are_glmnets(penalty):
    rows, expected = training_rows(), from_r("lasso")[str(penalty)]["z_scale"]
    intercept = expected.pop("(Intercept)")
    X = pd.get_dummies(rows[TERMS], prefix_sep="", dtype=float)[list(expected)]
    fitted = LassoSelector(penalty=penalty).fit(X, rows.y)
    assert [fitted.intercept_, *fitted.coef_] == pytest.approx(
        [intercept, *expected.values()], abs=1e-5
    )
    assert list(fitted.get_feature_names_out()) == [name for name in expected if expected[name]]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("penalty", [None, 0.004])
def test_the_fit_of_a_wide_table_is_optimal(seed, penalty):
    X, y = synthetic(seed, 60, 300)
    fitted = LassoSelector(penalty=penalty).fit(X, y)
    residuals, kept = y - expit(X @ fitted.coef_ + fitted.intercept_), fitted.get_support()
    pull = X.T @ residuals / len(y) / fitted.penalty_
    assert residuals.mean() == pytest.approx(0, abs=1e-6)
    np.testing.assert_allclose(pull[kept], np.sign(fitted.coef_[kept]), atol=1e-3)
    assert np.abs(pull[~kept]).max() < 1 + 1e-3


def test_the_curve_is_the_held_out_deviance_of_liblinears_fits():
    X, y = synthetic()
    fitted = LassoSelector(random_state=3).fit(X, y)
    for step in (5, 15, 25):
        lasso = LogisticRegression(
            C=1 / (96 * fitted.penalties_[step]),
            l1_ratio=1,
            solver="liblinear",
            intercept_scaling=1000,
            tol=1e-7,
        )
        deviances = -2 * cross_val_score(
            make_pipeline(StandardScaler(), lasso),
            X,
            y,
            cv=StratifiedKFold(5, shuffle=True, random_state=3),
            scoring="neg_log_loss",
        )
        assert fitted.cv_deviance_[step] == pytest.approx(deviances.mean(), abs=2e-3)
        assert fitted.cv_error_[step] == pytest.approx(deviances.std(ddof=1) / 5**0.5, abs=2e-3)


def test_the_one_standard_error_rule_takes_the_highest_penalty_near_the_best():
    best, sparse = (LassoSelector(rule=rule).fit(*synthetic()) for rule in ("min", "1se"))
    step = best.cv_deviance_.argmin()
    near = best.cv_deviance_ <= best.cv_deviance_[step] + best.cv_error_[step]
    assert best.penalty_ == best.penalties_[step]
    assert best.penalty_ < sparse.penalty_ == best.penalties_[near].max()


def test_a_high_penalty_keeps_nothing():
    assert not LassoSelector(penalty=1).fit(*synthetic()).get_support().any()
