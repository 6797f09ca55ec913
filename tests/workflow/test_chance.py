"""Reruns of cross-validation, on a table where selection outside the fold would find a signal."""

import pytest
from row_tables import wide_table
from studies import aurocs, snakemake, table, write_config


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    rows, labels = wide_table(160, 400, informative=5)
    rows.assign(y=labels).to_csv(folder / "table.csv", index_label="patient")
    recipe = {"select": ["mann_whitney", "lasso", "stepwise"], "grid": {"C": 1}, "inner_folds": 2}
    config = {
        "patients": "table.csv",
        "targets": {"msi": {"column": "y", "positive": 1, "negative": 0}},
        "split": {"test": 0.1, "folds": 3},
        "sources": {"wide": {"kind": "table", "file": "table.csv"}},
        "models": {"signature": {"source": "wide", **recipe}},
        "repeated_cv": {"repeats": 2},
        "shuffled": {"repeats": 3},
    }
    write_config(folder, config)
    snakemake(folder, cores=2)
    return folder / "results" / "msi"


def test_shuffled_labels_give_chance(study):
    assert aurocs(study.parents[1])["signature", "cv"] > 0.75
    assert table(study / "tables" / "shuffled.csv")["auroc"].mean() == pytest.approx(0.5, abs=0.07)


def test_each_repeat_deals_the_same_cv_patients_into_new_stratified_folds(study):
    locked = table(study / "patients.csv").query("split == 'cv'").set_index("patient")
    for repeat in "12":
        own = table(study / "repeated_cv" / repeat / "patients.csv").set_index("patient")
        assert own["label"].equals(locked["label"])
        assert 0.2 < (own["fold"] == locked["fold"]).mean() < 0.5
        assert own.groupby("fold")["label"].sum().tolist() == [24] * 3
    areas = table(study / "tables" / "repeated_cv.csv")["auroc"]
    assert areas.nunique() == 2
    assert areas.min() > 0.75


def test_the_features_chosen_most_often_are_the_informative_ones(study):
    chosen = table(study / "tables" / "selection.csv")
    always = chosen.query("folds_chosen == 3")["feature"]
    assert set() < set(always) <= {"f0", "f1", "f2", "f3", "f4"}
    assert set(chosen.query("in_final_fit == 1")["feature"]) | {"(intercept)"} == set(
        table(study / "tables" / "formulas.csv")["term"]
    )
