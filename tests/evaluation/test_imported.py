"""Scores from models fitted elsewhere."""

import numpy as np
import pandas as pd
import pytest
from scored_studies import write_patients
from shared_data import ROOT, needs_shared
from sklearn.metrics import roc_auc_score

from msiscreen.pipeline.evaluating import evaluate_models
from msiscreen.pipeline.importing import fit_imported, fit_scores, predict_scores, score_imported
from msiscreen.pipeline.survey import survey_study
from msiscreen.study.config.file import parse_config, read_config
from msiscreen.study.errors import StudyError
from msiscreen.study.outputs import write_csv


def evaluated(survey, folder):
    """The predictions and AUROCs of a study's imported models, through the jobs of its rules."""
    patients = folder / "patients.csv"
    write_csv(survey.patients["msi"].reset_index(), patients)
    for name, scores in survey.imported.items():
        fit_imported(scores, patients, folder / name)
        score_imported(name, scores, patients, folder / name, folder / f"{name}.csv")
    out = {name: folder / name for name in ("predictions", "metrics", "thresholds", "comparison")}
    spec = {"rule_out": {}, "names": list(survey.imported), "frozen": []}
    evaluate_models(spec, [folder / f"{name}.csv" for name in survey.imported], out)
    areas = pd.read_csv(out["metrics"]).query("metric == 'auroc'").set_index(["split", "model"])
    return pd.read_csv(out["predictions"]), areas


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_patients(tmp_path)


@needs_shared
def test_the_example_reproduces_the_published_scores_aurocs(tmp_path, monkeypatch):
    monkeypatch.chdir(study := ROOT / "examples" / "published_scores")
    _, areas = evaluated(survey_study(read_config(study / "config" / "config.yaml")), tmp_path)
    assert areas.loc["cv", "value"].round(3).tolist() == [0.872, 0.858, 0.807, 0.745]
    assert areas.loc["cptac", "value"].round(3).tolist() == [0.841, 0.824, 0.776, 0.791]
    assert set(areas["n"]) == {426, 105}


def test_scores_on_any_scale_become_risks_and_keep_their_own_auroc(config, tmp_path):
    rows, areas = evaluated(survey_study(parse_config(config)), tmp_path)
    cv = rows.query("split == 'cv'")
    assert cv["probability"].mean() == pytest.approx(cv["label"].mean(), abs=0.03)
    raw, mapped = (roc_auc_score(cv["label"], cv[name]) for name in ("score", "probability"))
    assert areas.loc[("cv", "vendor"), "value"] == pytest.approx(raw) != mapped


def test_changing_test_labels_changes_no_risk(config, tmp_path):
    survey = survey_study(parse_config(config))
    before, _ = evaluated(survey, tmp_path)
    patients = survey.patients["msi"]
    patients.loc[patients["split"] == "test", "label"] = 1
    assert evaluated(survey, tmp_path)[0]["probability"].equals(before["probability"])


def test_a_map_learnt_on_shares_still_rises_beyond_them():
    fit = fit_scores(pd.Series(np.linspace(0, 1, 40)), pd.Series(np.arange(40) % 4 // 3))
    assert (np.diff(predict_scores(fit, np.array([-2, -1, 0, 0.5, 1, 2]))) > 0).all()


@pytest.mark.parametrize("origin", [{}, {"trained_on": "these_patients"}])
def test_scores_need_the_word_that_their_model_never_saw_these_patients(config, origin):
    config["models"]["vendor"] = {"scores": "secret_table.csv", **origin}
    with pytest.raises(StudyError, match=r"vendor\.trained_on: .*neither validated nor stacked"):
        parse_config(config)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("PT00000,0.2\nPT00001,high", r"row 3 \(patient PT00001\): 'high' .* Correct the cell"),
        ("PT00000,0.2\nPT00001,30%", r"PT00001\): only some scores .* one scale"),
        ("PT00000,0.2\nPT00000,0.3", "PT00000 is repeated"),
        ("X1,0.2\nX2,0.3", "none of its IDs"),
        ("PT00000,1\nPT00001,1", "does not differ"),
    ],
)
def test_a_faulty_table_of_scores_gets_one_message(config, tmp_path, rows, message):
    (tmp_path / "vendor.csv").write_text(f"patient,score\n{rows}\n")
    config["models"]["vendor"]["scores"] = "vendor.csv"
    with pytest.raises(StudyError, match=rf"vendor\.csv.*{message}") as error:
        survey_study(parse_config(config))
    assert len(error.value.args) == 1
