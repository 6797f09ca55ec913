"""What every learner must do."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from row_tables import clinical_table, wide_table
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from msiscreen.evaluation.risk import logit
from msiscreen.study.config.models import LearnerModel
from msiscreen.study.errors import StudyError
from msiscreen.study.fits import StoredFit, load_fit
from msiscreen.study.names import LEARNERS, SITE
from msiscreen.tabular import storage
from msiscreen.tabular.fitting import fit_rows
from msiscreen.tabular.search import candidates, learner_of

ROWS, LABELS = clinical_table(2300)
TRAIN, NEW = LABELS[:300], LABELS[300:]


def spec(**settings):
    return LearnerModel.model_validate({"source": "table", "inner_folds": 3, **settings})


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="module", params=LEARNERS)
def fitted(request):
    return request.param, fit_rows(ROWS, TRAIN, spec(learner=request.param), seed=0)


def test_a_learner_ranks_new_patients_and_gives_risks(fitted):
    risks = fitted[1].predict(ROWS.loc[NEW.index])
    assert roc_auc_score(NEW, risks) > 0.72
    assert risks.mean() == pytest.approx(TRAIN.mean(), abs=0.04)


def test_a_stored_fit_holds_no_pickle_and_scores_the_same(fitted, tmp_path):
    storage.stored(fitted[1]).save(tmp_path / "fit")
    with zipfile.ZipFile(tmp_path / "fit") as archive:
        assert archive.namelist() == ["fit.json", "learner.skops"]
    again = storage.restored(load_fit(tmp_path / "fit"))
    np.testing.assert_array_equal(again.predict(ROWS), fitted[1].predict(ROWS))


def test_a_patient_scores_the_same_alone_as_in_a_batch(fitted):
    batch = ROWS[ROWS.isna().any(axis=1)][:6]
    alone = [fitted[1].predict(batch.iloc[[at]])[0] for at in range(len(batch))]
    np.testing.assert_allclose(alone, fitted[1].predict(batch), rtol=1e-10)


def test_a_fit_ignores_other_patients_and_the_order_of_rows(fitted):
    name, model = fitted
    again = fit_rows(ROWS.loc[TRAIN.index][::-1], TRAIN[::-1], spec(learner=name), seed=0)
    np.testing.assert_array_equal(again.predict(ROWS), model.predict(ROWS))


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_takes_class_weights_and_stays_a_risk(learner):
    settings = spec(learner=learner, imbalance="weights", inner_folds=2, draws=1)
    risks = fit_rows(ROWS, TRAIN, settings, 0).predict(ROWS)
    assert risks.mean() == pytest.approx(TRAIN.mean(), abs=0.06)


def test_smote_is_calibrated_back_to_the_training_prevalence():
    risks = fit_rows(ROWS, TRAIN, spec(imbalance="smote"), 0).predict(ROWS)
    assert risks.mean() == pytest.approx(TRAIN.mean(), abs=0.03)


@pytest.mark.parametrize("imbalance", ["none", "weights", "smote"])
def test_four_positives_are_enough_to_fit(imbalance):
    few = pd.concat([TRAIN[TRAIN == 1][:4], TRAIN[TRAIN == 0][:40]])
    risks = fit_rows(ROWS, few, spec(learner="svm", imbalance=imbalance, inner_folds=5), 0).predict(
        ROWS
    )
    assert 0.02 < risks.mean() < 0.3


def test_the_written_formula_gives_the_models_own_risk():
    model = fit_rows(ROWS, TRAIN, spec(select=["mann_whitney", "stepwise"]), 0)
    rows, formula = ROWS.dropna(), model.facts["formula"]
    total = formula["intercept"]
    for term in formula["terms"]:
        column, _, level = term["term"].partition("=")
        values = (
            rows[column] == level if level else rows[column].clip(term.get("low"), term.get("high"))
        )
        total = total + term["coefficient"] * values
    assert {"age", "side=right"} <= {term["term"] for term in formula["terms"]}
    np.testing.assert_allclose(total, logit(model.predict(rows), 0), atol=1e-8)


def test_selection_inside_the_fold_finds_nothing_in_noise():
    settings, areas = spec(select=["mann_whitney", "lasso", "stepwise"], grid={"C": 1}), []
    for seed in range(4):
        rows, labels = wide_table(400, 500, informative=0, seed=seed)
        model = fit_rows(rows, labels[:100], settings, 0)
        risks = model.predict(rows[100:])
        areas.append(roc_auc_score(labels[100:], risks))
        assert roc_auc_score(labels[:100], model.predict(rows[:100])) > 0.8
        assert risks.std() < 0.2, "calibration must take back what selection overstates"
    assert np.mean(areas) == pytest.approx(0.5, abs=0.05)


def test_a_step_that_keeps_nothing_says_so_and_gives_the_prevalence(tmp_path):
    rows, labels = wide_table(60, 20, informative=0)
    model = fit_rows(rows, labels, spec(select=[{"mann_whitney": 1e-9}, "lasso"]), 0)
    assert "mann_whitney kept no column" in model.facts["notes"][0]
    np.testing.assert_allclose(storage.restored(storage.stored(model)).predict(rows), 0.5)


def test_icc_drops_what_readers_disagree_on_and_reads_training_patients_alone():
    rows, labels = wide_table(80, 4, informative=4)
    second = rows.copy()
    second.iloc[:40, 0] = second.iloc[:40, 0].to_numpy()[::-1]
    second.iloc[40:, 1] = 100
    model = fit_rows(rows, labels[:40], spec(select=["icc"]), 0, second)
    assert model.facts["columns"] == ["f1", "f2", "f3"]


def test_variance_is_judged_before_scaling():
    rows, labels = wide_table(60, 3, informative=3)
    model = fit_rows(rows * [1, 0.01, 1], labels, spec(select=[{"variance": 0.1}]), 0)
    assert model.facts["columns"] == ["f0", "f2"]


def test_combat_removes_a_sites_shift_and_leaves_an_unseen_site_alone():
    rows, labels = wide_table(600, 10, informative=3)
    rows[SITE] = np.where(np.arange(600) % 4 < 2, "a", "b")
    rows.loc[rows[SITE] == "b", rows.columns[:10]] += 6
    plain = fit_rows(rows.drop(columns=SITE), labels[:60], spec(select=[{"mrmr": 3}]), 0)
    model = storage.restored(
        storage.stored(fit_rows(rows, labels[:60], spec(select=[{"mrmr": 3}], combat=True), 0))
    )
    better = roc_auc_score(labels[60:], model.predict(rows[60:]))
    assert better > roc_auc_score(labels[60:], plain.predict(rows[60:])) + 0.05
    elsewhere = rows.assign(**{SITE: "c"})
    untouched = dict(model.steps)["harmonise"].transform(elsewhere)
    pd.testing.assert_frame_equal(untouched, rows.drop(columns=SITE), check_column_type=False)


def test_the_default_learner_suits_the_width_of_the_table():
    assert fit_rows(ROWS, TRAIN, spec(), 0).facts["learner"] == "logistic"
    rows, labels = wide_table(300, 150, informative=8)
    model = fit_rows(rows, labels[:80], spec(inner_folds=2), 0)
    assert model.facts["learner"] == "blend"
    assert roc_auc_score(labels[80:], model.predict(rows[80:])) > 0.9


def test_a_grid_replaces_the_default_and_the_best_setting_wins():
    model = fit_rows(ROWS, TRAIN, spec(grid={"C": ["1e-7", "0.7"]}), 0)
    assert model.facts["chosen"] == {"C": 0.7}


def test_random_search_draws_within_its_ranges():
    grid = {
        "C": {"from": "0.01", "to": "10", "log": "true"},
        "max_iter": {"from": "50", "to": "60"},
    }
    settings = spec(learner="logistic", grid=grid, draws=20)
    drawn = candidates(learner_of(settings, 3), settings)
    assert len({one["C"] for one in drawn}) == 20
    assert all(0.01 <= one["C"] <= 10 and one["max_iter"] in range(50, 61) for one in drawn)


@pytest.mark.parametrize(
    ("grid", "words"), [({"CC": 1}, "no setting 'CC'"), ({"C": "-1"}, "cannot be fitted")]
)
def test_a_bad_grid_is_the_users_mistake(grid, words):
    with pytest.raises(StudyError, match=words):
        fit_rows(ROWS, TRAIN, spec(learner="logistic", grid=grid), 0)


def test_a_fit_that_holds_a_foreign_type_is_not_loaded():
    import skops.io

    content = skops.io.dumps({"steps": [], "estimator": zipfile.is_zipfile})
    with pytest.raises(StudyError, match="is_zipfile"):
        storage.restored(StoredFit({}, {storage.PART: content}))
