import numpy as np
import pandas as pd
import pytest

from msiscreen.study import folds

PATIENTS = pd.DataFrame(
    {
        "split": ["cv", "cv", "cv", "test", "lyon", "unlabelled"],
        "fold": ["10", "2", "2", "", "", ""],
        "label": [1, 0, 1, 1, 0, None],
    },
    index=pd.Index([*"ABCDEF"], name="patient"),
)
HAVING = PATIENTS.index.drop("C")


def test_a_fit_sees_only_cv_patients_outside_its_fold_who_have_data():
    seen = {
        fit: "".join(folds.training_labels(PATIENTS, fit, HAVING).index)
        for fit in folds.fit_names(PATIENTS)
    }
    assert list(seen.items()) == [("2", "A"), ("10", "B"), ("final", "AB")]


def test_each_patient_with_data_is_scored_by_the_fit_that_did_not_see_them():
    scores = {"2": 0.2, "10": 0.1, "final": 0.9}
    table = folds.predict_all(
        "m", PATIENTS, HAVING, lambda fit, who: np.full(len(who), scores[fit])
    )
    found = table.set_index("patient")["probability"].to_dict()
    assert found == {"A": 0.1, "B": 0.2, "D": 0.9, "E": 0.9, "F": 0.9}


def test_a_model_that_gives_no_probability_is_a_bug():
    with pytest.raises(ArithmeticError):
        folds.predict_all("m", PATIENTS, HAVING, lambda _, who: np.full(len(who), np.nan))


def test_too_few_positives_are_refused_with_the_counts(refusal):
    labels = pd.Series([1] * 3 + [0] * 9)
    assert "3 positive and 9 negative" in refusal(folds.require_both_classes, labels, "models.m")
