import numpy as np
import pandas as pd
import pytest
from explain.synthetic_rows import table

from msiscreen.bundle.archive import read_archive, write_archive
from msiscreen.bundle.learners import export_learner, restore_learner
from msiscreen.bundle.synthetic_rows import synthetic_rows
from msiscreen.study.config.models import Learning
from msiscreen.study.names import LEARNERS, SITE
from msiscreen.tabular.fitting import fit_rows

FEW = {"n_estimators": 8}
QUICK = dict.fromkeys(
    ["random_forest", "gradient_boosting", "adaboost", "xgboost", "lightgbm"], FEW
)
QUICK |= {"catboost": {"iterations": 8, "depth": 3}, "mlp": {"alpha": 1}, "svm": {"C": 1}}
SETTINGS = [
    *({"learner": name, "grid": QUICK.get(name)} for name in LEARNERS),
    {"combat": True, "impute": "median", "select": [{"mrmr": 2}], "clip": 0},
    {"max_missing": 0},
]
UNUSUAL = [
    {"learner": "svm", "grid": {"kernel": "poly", "coef0": 1}},
    {"learner": "svm", "grid": {"kernel": "linear"}},
    {"learner": "mlp", "grid": {"activation": "relu", "hidden_layer_sizes": [[4, 3]]}},
    {"learner": "gradient_boosting", "grid": {**FEW, "loss": "exponential"}},
    {"learner": "xgboost", "grid": {**FEW, "booster": "dart"}},
    {"learner": "lightgbm", "grid": {**FEW, "boosting_type": "rf"}},
    {"learner": "catboost", "grid": {"iterations": 8, "grow_policy": "Depthwise"}},
]


def gappy(seed):
    rows, labels = table(noise=1, seed=seed)
    return rows.mask(np.random.default_rng(seed).random(rows.shape) < 0.1), labels


@pytest.mark.parametrize(
    "settings", SETTINGS + [pytest.param(own, marks=pytest.mark.slow) for own in UNUSUAL], ids=str
)
def test_the_stored_form_gives_the_librarys_own_risks(settings, tmp_path):
    (rows, labels), (new, _) = gappy(0), gappy(1)
    if settings.get("combat"):
        sites = pd.Series(np.resize(["north", "south"], len(rows)), rows.index, object)
        rows, new = rows.assign(**{SITE: sites}), new.assign(**{SITE: sites})
    model = fit_rows(rows, labels, Learning(inner_folds=2, **settings), 0)
    write_archive(export_learner(model), "", tmp_path / "bundle")
    restored = restore_learner(read_archive(tmp_path / "bundle")[0])
    # Training values lie exactly on some libraries' cut points.
    both = pd.concat([rows, new], ignore_index=True)
    np.testing.assert_allclose(restored.predict(both), model.predict(both), atol=1e-6)
    assert (np.ptp(model.predict(both)) > 0.01) == ("max_missing" not in settings)


def test_synthetic_rows_have_each_columns_spread_and_are_no_ones_row():
    rows, _ = table(noise=2)
    found = synthetic_rows(rows)
    assert found["age"].median() == pytest.approx(rows["age"].median(), abs=1)
    assert set(found["side"].dropna()) == {"left", "right", "rectum"}
    assert found.isna().any().all()
    assert found.merge(rows, on=["age", "cea", "noise0"]).empty
