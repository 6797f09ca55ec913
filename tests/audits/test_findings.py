"""Each audit finds a planted fault, and passes the same data without it."""

import numpy as np
import pandas as pd
import pytest
from scored_studies import predictions
from shared_data import DATA, needs_shared
from sklearn.metrics import roc_auc_score

from msiscreen.audits import claims, shortcuts, subgroups
from msiscreen.audits.coverage import audit_coverage
from msiscreen.audits.restated import restating
from msiscreen.evaluation.metrics import with_calls
from msiscreen.pipeline.evaluating import evaluate_models
from msiscreen.report.results import TargetResults
from msiscreen.study.config.study import RuleOut
from msiscreen.study.outputs import write_csv


def levels(findings):
    return [finding.level for finding in findings]


def results_of(rows, folder):
    write_csv(rows, folder / "scores.csv")
    out = {name: folder / f"{name}.csv" for name in ("predictions", "metrics")}
    out |= {name: folder / "tables" / f"{name}.csv" for name in ("thresholds", "comparison")}
    evaluate_models({"rule_out": {}, "names": ["m0"], "frozen": []}, [folder / "scores.csv"], out)
    return TargetResults(folder, ["m0"], None)


def test_columns_that_restate_the_label_are_named_and_honest_predictors_are_not():
    rng, labels = np.random.default_rng(0), pd.Series(np.arange(300) % 6 // 5)
    rows = pd.DataFrame(
        {
            "mutations": rng.normal(size=300) - 3.5 * labels,
            "subtype": np.where(
                labels, rng.choice(["a", "b", "c"], 300), rng.choice(["d", "e"], 300)
            ),
            "mlh1": np.where(labels & (rng.random(300) < 0.7), "lost", "intact"),
            "methylation": np.where(labels, rng.random(300), np.nan),
            "strong": rng.normal(size=300) + 1.5 * labels,
            "ward": [f"w{at}" for at in range(300)],
            "empty": np.nan,
        }
    )
    assert list(dict(restating(rows, labels))) == ["mutations", "subtype", "mlh1", "methylation"]


def test_chance_among_thousands_of_columns_restates_nothing():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 1000)))
    assert not list(restating(rows, pd.Series(np.arange(12) % 2)))


@needs_shared
def test_the_known_leaks_of_a_public_table_are_found():
    table = pd.read_csv(DATA / "clinical" / "cptac_coad.csv").dropna(subset="MSI Status")
    columns = ["Mutation Phenotype", "Mutation Count", "Sex", "Tumor Site"]
    found = dict(restating(table[columns], (table["MSI Status"] == "MSI-H").astype(int)))
    assert list(found) == columns[:2]


@pytest.mark.parametrize(("is_fair", "level"), [(True, "passed"), (False, "serious")])
def test_a_model_that_fails_one_sex_is_found(is_fair, level):
    rows = predictions(n=800)
    sex = pd.DataFrame({"sex": ["female", "male"] * 400}, rows["patient"])
    if not is_fair:
        rows.loc[::2, "probability"] = np.random.default_rng(1).random(400)
    groups = subgroups.grouped(sex, sex.index)
    (finding,) = subgroups.audit_subgroups(rows, groups)
    assert finding.level == level
    assert is_fair or "where sex is female" in finding.sentence
    table = subgroups.subgroup_table(with_calls(rows, RuleOut()), groups)
    women = rows[::2].query("split == 'cv'")
    assert table["auroc"][0] == pytest.approx(roc_auc_score(women["label"], women["probability"]))


def test_age_is_cut_at_50_and_70_and_other_numbers_at_the_thirds_of_cv():
    columns = pd.DataFrame({"Age (years)": np.arange(40, 80), "cea": np.arange(40)})
    groups = subgroups.grouped(columns, columns.index[:31])
    assert groups["Age (years)"].value_counts(sort=False).tolist() == [10, 20, 10]
    assert list(groups["cea"].cat.categories) == ["under 10", "10 to under 20", "20 or more"]


@pytest.mark.parametrize(("shift", "level"), [(0, "passed"), (1, "serious")])
def test_a_model_that_scores_by_recognising_the_hospital_is_found(shift, level):
    rng, rows = np.random.default_rng(1), predictions(n=400, test=0)
    is_north = rng.random(400) < 0.5 + 0.6 * shift * (rows["label"] - 0.5)
    sites = np.where(is_north, "North", "South")
    cv = rows.set_index("patient").assign(site=sites)
    inputs = pd.DataFrame(
        rng.normal(size=(400, 20)) + shift * is_north.to_numpy()[:, None], cv.index
    )
    if shift:
        rows["probability"] = inputs.mean(axis=1).to_numpy()
    recognised = shortcuts.inputs_predict_site(inputs, cv["site"])
    table = shortcuts.shortcut_table(rows, cv["site"], {"m0": recognised})
    assert recognised == pytest.approx(0.5 + shift / 2, abs=0.08)
    assert table["auroc_within_sites"][0] == pytest.approx(
        0.5 if shift else table["auroc"][0], abs=0.08
    )
    assert shortcuts.audit_sites(cv, table.to_dict("records")).level == level


@pytest.mark.parametrize(("odds", "level"), [(1, "passed"), (0.1, "serious"), (30, "serious")])
def test_a_shift_on_held_out_patients_condemns_the_risks_and_the_threshold(tmp_path, odds, level):
    rows = predictions(n=500)
    shifted = 1 / (1 + (1 / rows["probability"] - 1) / odds)
    rows["probability"] = shifted.where(rows["split"] == "test", rows["probability"])
    results = results_of(rows, tmp_path)
    assert levels(claims.audit_rule_out(results, RuleOut())) == [level]
    assert levels(claims.audit_risks(results, rows)) == [level]


@pytest.mark.parametrize(
    ("study", "words"),
    [
        ({"n": 100, "test": 0.15}, "in the test set, its figures support no claim"),
        ({"test": 0}, "No held-out patient"),
        ({"strengths": [0.01]}, "not clearly better than chance"),
        ({"n": 700}, None),
    ],
)
def test_claims_that_the_patients_cannot_bear_are_serious(tmp_path, study, words):
    findings = claims.audit_size(results_of(predictions(**study), tmp_path), RuleOut())
    serious = " ".join(finding.sentence for finding in findings if finding.level == "serious")
    assert words in serious if words else not serious


@pytest.mark.parametrize(("area", "level"), [(0.53, "passed"), (0.7, "serious")])
def test_skill_on_shuffled_labels_is_a_leak(area, level):
    repeats = pd.DataFrame({"model": "m0", "auroc": [area] * 5, "n": 200, "positives": 40})
    assert claims.audit_shuffled(repeats).level == level


def test_a_modality_that_mostly_positives_have_or_a_fold_lacks_positives_in_is_named():
    numbers = np.arange(200)
    cv = pd.DataFrame({"label": (numbers % 4 == 0) * 1.0, "fold": numbers % 5})

    def found(has):
        return list(audit_coverage(cv, {"all": cv.index, "he": cv.index[has]}))

    assert found(numbers >= 0) == []
    assert levels(found(numbers < 100)) == ["passed"]
    (selected,) = found((numbers < 100) | (cv["label"] == 1))
    assert "he (40%, against 0% of the rest)" in selected.sentence
    (lopsided,) = found((numbers < 100) & (numbers % 20 != 0))
    assert "For he, a fold has patients of only one label" in lopsided.sentence
