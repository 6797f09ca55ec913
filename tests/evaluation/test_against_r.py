"""The statistics against values that R computed from public data."""

import json

import numpy as np
import pandas as pd
import pytest
from shared_data import DATA, needs_shared

from msiscreen.evaluation import calibration, group_tests, ranking, thresholds
from msiscreen.evaluation.differences import paired_delong, two_sided
from msiscreen.evaluation.intervals import normal
from msiscreen.evaluation.metrics import metrics_table
from msiscreen.evaluation.odds_ratios import odds_ratio_table
from msiscreen.evaluation.regression import fit_logistic
from msiscreen.evaluation.screening import net_benefit
from msiscreen.evaluation.table_one import by_label_table, summary
from msiscreen.study.config.study import RuleOut

pytestmark = needs_shared
COHORTS = ["TCGA", "SurGen", "CPTAC"]
VARIABLES = ["age", "sex", "side", "stage", "mucinous"]


def close(expected):
    return pytest.approx(expected, rel=1e-8, abs=1e-18)


@pytest.fixture(scope="module")
def r():
    return json.loads((DATA / "reference" / "r.json").read_text())


@pytest.fixture(scope="module")
def training():
    rows = pd.read_csv(DATA / "clinical" / "cohorts.csv", index_col="patient").dropna()
    rows = rows[rows["cohort"] == "TCGA"]
    return rows[VARIABLES], (rows["msi"] == "MSI-H").astype(int)


def scores(cohort):
    return pd.read_csv(DATA / "msi_scores" / "msi.csv").query("cohort == @cohort")


def risks(cohort):
    rows = pd.read_csv(DATA / "reference" / "predictions.csv").query("cohort == @cohort")
    return rows["y"].to_numpy(), rows["p"].to_numpy()


def assert_roc(labels, values, expected):
    assert (len(labels), labels.sum()) == (expected["n"], expected["positives"])
    assert ranking.auroc_estimate(labels, values) == close(
        (expected["auc"], *expected["delong_ci"])
    )
    variance = ranking.delong_variance(ranking.placements(labels, values))
    assert variance == close(expected["delong_var"])
    best = min(expected["youden"], key=lambda point: point["threshold"])
    assert thresholds.youden(labels, values) == close(best["lowest_positive_score"])
    cutoffs, sensitivity, false_rate, _ = ranking.curves(labels, values)
    for point in expected["youden"]:
        at = np.abs(cutoffs - point["lowest_positive_score"]).argmin()
        found = sensitivity[at], 1 - false_rate[at], cutoffs[at : at + 2].mean()
        assert found == close((point["sensitivity"], point["specificity"], point["threshold"]))


@pytest.mark.parametrize("cohort", ["TCGA", "CPTAC"])
def test_published_scores_have_procs_areas_intervals_and_cutoffs(r, cohort):
    rows = scores(cohort)
    for model, expected in r["roc"][cohort].items():
        assert_roc(rows["label"].to_numpy(), rows[model].to_numpy(), expected)


@pytest.mark.parametrize("cohort", COHORTS)
def test_risks_have_procs_areas_intervals_and_cutoffs(r, cohort):
    assert_roc(*risks(cohort), r["roc_glm"][cohort])


@pytest.mark.parametrize("cohort", ["TCGA", "CPTAC"])
def test_paired_delong_tests_are_procs(r, cohort):
    rows = scores(cohort)
    for model, expected in r["delong_paired"][cohort].items():
        columns = (rows[name].to_numpy() for name in ("label", "ctranspath_slidegraph", model))
        difference, _, _, z, p, *_ = paired_delong(*columns)
        assert {"difference": difference, "z": z, "p": p} == close(expected)


@pytest.mark.parametrize("cohort", COHORTS)
def test_the_metrics_table_has_rms_calibration(r, cohort):
    labels, values = risks(cohort)
    rows = pd.DataFrame({"patient": range(len(labels)), "label": labels, "probability": values})
    rows = rows.assign(model="glm", split="cv", fold=(rows["patient"] % 3).astype(str))
    found = metrics_table(rows, RuleOut()).set_index("metric")["value"]
    names = {
        "brier": "brier",
        "intercept": "calibration_joint_intercept",
        "slope": "calibration_slope",
        "intercept_slope_fixed": "calibration_intercept",
    }
    own = {key: found[name] for key, name in names.items()}
    assert own == pytest.approx(r["calibration"][cohort], abs=1e-5)
    assert found["hosmer_lemeshow_p"] == close(r["hosmer_lemeshow"][cohort]["p_df10"])


@pytest.mark.parametrize("cohort", COHORTS)
def test_hosmer_lemeshow_has_the_same_groups_and_both_p_values(r, cohort):
    expected, (labels, values) = r["hosmer_lemeshow"][cohort], risks(cohort)
    assert calibration.risk_breaks(values) == close(expected["breaks"])
    groups = calibration.risk_groups(labels, values)
    for found, name in zip(groups, ("n", "observed", "expected"), strict=True):
        assert found == close(expected[name])
    for is_apparent, name in ((True, "p_df8"), (False, "p_df10")):
        found = calibration.hosmer_lemeshow(labels, values, is_apparent)
        assert found == close((expected["statistic"], expected[name]))


@pytest.mark.parametrize("cohort", COHORTS)
def test_net_benefit_is_the_same(r, cohort):
    expected, (labels, values) = pd.DataFrame(r["net_benefit"][cohort]), risks(cohort)
    at = expected["threshold"].to_numpy()
    assert net_benefit(labels, values, at) == close(expected["model"].tolist())
    assert net_benefit(labels, np.ones(len(labels)), at) == close(expected["treat_all"].tolist())


def test_logistic_regression_and_its_odds_ratios_are_glms(r, training):
    (columns, labels), expected = training, r["glm"]
    design = pd.get_dummies(columns, prefix_sep="", drop_first=True, dtype=float)
    fit = fit_logistic(design.to_numpy(), labels.to_numpy())
    terms = pd.DataFrame(expected["terms"]).T.loc[["(Intercept)", *design]]
    z = fit.coefficients / fit.errors
    ratios = np.exp(normal(fit.coefficients, fit.errors))
    found = np.column_stack([fit.coefficients, fit.errors, z, [*map(two_sided, z)], *ratios])
    assert found == pytest.approx(terms.to_numpy(), rel=1e-5)
    aic = 2 * len(z) - 2 * fit.log_likelihood
    assert (fit.log_likelihood, aic) == close((expected["loglik"], expected["aic"]))
    table = odds_ratio_table(columns, labels).query("analysis == 'multivariable'")
    assert table[["odds_ratio", "low", "high", "p"]].to_numpy() == pytest.approx(
        terms[["or", "or_low", "or_high", "p"]].to_numpy()[1:], rel=1e-5
    )
    assert {*zip(table["n"], table["positives"], strict=True)} == {
        (expected["n"], expected["positives"])
    }


def test_a_number_is_described_and_tested_as_in_r(r, training):
    (columns, labels), expected = training, r["table1"]["age"]
    groups = [columns["age"][labels == label].to_numpy() for label in (1, 0)]
    for group, name in zip(groups, ("positive", "negative"), strict=True):
        own = expected[name]
        assert len(group) == own["n"]
        assert [*summary(group).values()] == close([own["mean"], own["sd"], *own["quartiles"]])
    names = {"welch": "Welch's t", "student": "Student's t", "wilcoxon": "Mann-Whitney U"}
    for key, name in names.items():
        test = group_tests.OF_NUMBERS[name](*groups)
        degrees = {"df": test.df} if key != "wilcoxon" else {}
        assert {"statistic": test.statistic, "p": test.pvalue, **degrees} == close(expected[key])


@pytest.mark.parametrize("variable", VARIABLES[1:])
def test_a_category_is_counted_and_tested_as_in_r(r, training, variable):
    (columns, labels), expected = training, r["table1"][variable]
    table = by_label_table(columns[[variable]], pd.DataFrame({"label": labels, "split": "cv"}))
    cells = table.set_index("level").iloc[1:][["negative", "positive"]]
    counts = cells.map(lambda cell: int(cell.split()[0]))
    assert counts.to_dict("index") == expected["counts"]
    assert group_tests.fisher(counts.to_numpy()) == ("Fisher's exact", close(expected["fisher_p"]))
    names = {"chisq": "Chi-square", "chisq_yates": "Chi-square, Yates"}
    for key in names.keys() & expected.keys():
        test = group_tests.OF_COUNTS[names[key]](counts.to_numpy())
        assert {"statistic": test.statistic, "p": test.pvalue, "df": test.dof} == close(
            expected[key]
        )
    # Only 8.3 patients are expected to be mucinous and positive.
    used = "chisq_yates" if variable == "mucinous" else "chisq"
    assert table["p value"].iloc[1] == close(expected[used]["p"])
