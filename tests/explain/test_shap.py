import numpy as np
import pytest
from explain.synthetic_rows import fitted, members_of, stacked, table

from msiscreen.ensembles.stacking import predict_stack
from msiscreen.evaluation.risk import expit
from msiscreen.explain import contributions as module
from msiscreen.explain.contributions import contributions
from msiscreen.explain.shapley import shapley_values
from msiscreen.explain.variables import Reading
from msiscreen.study.names import LEARNERS

SMALL = {
    "random_forest": {"n_estimators": 20},
    "gradient_boosting": {"n_estimators": 30},
    "adaboost": {"n_estimators": 20},
    "xgboost": {"n_estimators": 30},
    "lightgbm": {"n_estimators": 30},
    "catboost": {"iterations": 30},
    "mlp": {"alpha": 3},
}


def singles(count):
    return [np.array([at]) for at in range(count)]


def exact_by_the_shap_package(function, rows, background):
    import shap

    explainer = shap.KernelExplainer(function, background)
    return explainer.shap_values(rows, nsamples=2 ** rows.shape[1], l1_reg=False, silent=True)


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learners_values_add_up_to_its_risk_and_point_to_the_positive_class(learner):
    rows, labels = table()
    rows.loc[rows.index[:3], ["age", "side"]] = np.nan
    reading = fitted(rows, labels, learner=learner, grid=SMALL.get(learner))
    shap = contributions(reading, rows.index[:30], rows.index)
    np.testing.assert_allclose(expit(shap.logits), reading.model.predict(rows[:30]), atol=1e-7)
    assert sorted(shap.values) == ["age", "cea", "side"]
    assert shap.values["age"].corr(rows["age"]) > 0.6
    assert shap.values["side"].groupby(rows["side"]).mean().idxmax() == "Right"
    assert shap.shown["cea"].equals(rows["cea"][:30])


@pytest.mark.parametrize("learner", ["logistic", "svm"])
def test_values_match_the_shap_package_with_a_category_as_one_feature(learner):
    rows, labels = table(40)
    reading = fitted(rows, labels, learner=learner, imbalance="weights")
    levels = np.array(["Left", "Right", "Rectum"], object)
    coded = rows.assign(side=[list(levels).index(side) for side in rows["side"]]).to_numpy(float)

    def log_odds(matrix):
        mixed = type(rows)(matrix, columns=rows.columns)
        risks = reading.model.predict(mixed.assign(side=levels[matrix[:, 2].astype(int)]))
        return np.log(risks / (1 - risks))

    found = contributions(reading, rows.index[:4], rows.index).values[rows.columns]
    expected = exact_by_the_shap_package(log_odds, coded[:4], coded)
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_sampled_values_are_exact_for_pairs_and_close_for_higher_interactions():
    rng = np.random.default_rng(0)
    rows, background = rng.normal(size=(3, 8)), rng.normal(size=(50, 8))
    weights = rng.normal(size=(8, 8))
    for function, tolerance in (
        (lambda X: ((X @ weights) * X).sum(axis=1), 1e-9),
        (lambda X: np.tanh(X @ weights / 3).sum(axis=1), 0.03),
    ):
        found = shapley_values(function, rows, background, singles(8), 0)
        expected = exact_by_the_shap_package(function, rows, background)
        assert np.abs(found - expected).max() < tolerance * np.abs(expected).max()
        alone = shapley_values(function, rows[1:2], background, singles(8), 0)
        np.testing.assert_allclose(alone[0], found[1])


@pytest.mark.parametrize("learner", ["logistic", "svm"])
def test_a_stack_is_explained_by_its_members_risks_and_its_columns(learner):
    rows, labels = table()
    members = members_of(labels)
    fit, reading = stacked(members, rows, labels, learner=learner)
    shap = contributions(reading, rows.index[:9], rows.index)
    np.testing.assert_allclose(expit(shap.logits), predict_stack(fit, members[:9], rows))
    assert sorted(shap.values) == ["age", "cea", "ct risk", "he risk", "side"]
    assert shap.shown["ct"].equals(members["ct"][:9])


def test_a_wide_table_finds_its_signal_within_a_budget_of_model_calls(monkeypatch):
    rows, labels = table(noise=400)
    rows = rows[rows.columns[::-1]]
    grid = {"n_estimators": 30, "max_features": 1.0, "max_depth": 2}
    reading = fitted(rows, labels, learner="gradient_boosting", grid=grid)
    asked, logits = [], Reading.logits
    monkeypatch.setattr(module, "CELLS", 4_000_000)
    monkeypatch.setattr(Reading, "logits", lambda own, X: asked.append(X.size) or logits(own, X))
    shap = contributions(reading, rows.index, rows.index)
    assert sum(asked) < 1.6 * module.CELLS
    leading = shap.leading(2)
    assert sorted(leading.values) == ["401 other features", "age", "side"]
    risks = reading.model.predict(rows.loc[shap.values.index])
    np.testing.assert_allclose(expit(leading.logits), risks)
