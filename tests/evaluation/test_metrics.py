"""The tables made from predictions, against scikit-learn, statsmodels and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scored_studies import predictions
from sklearn import metrics
from statsmodels.stats.multitest import multipletests

from msiscreen.evaluation.comparison import compare_on_shared
from msiscreen.evaluation.differences import added_value, delong_table, paired_delong
from msiscreen.evaluation.image_level import image_table
from msiscreen.evaluation.intervals import exact, resamples
from msiscreen.evaluation.metrics import CUTOFFS, metrics_table, threshold_table, with_calls
from msiscreen.evaluation.ranking import auroc_estimate, average_precision
from msiscreen.study.config.study import RuleOut

PROMISE = RuleOut(sensitivity=0.9)


def measured(rows, **options):
    return (
        metrics_table(rows, PROMISE, **options)
        .set_index(["split", "cutoff", "metric"])
        .sort_index()
    )


@pytest.mark.parametrize("cutoff", ["youden", "0.25", "sensitivity_95", "rule_out"])
def test_values_with_ties_are_scikit_learns(cutoff):
    rows = predictions().round({"probability": 2})
    found = measured(rows).loc["test", "value"]
    labels, risks = rows.query("split == 'test'")[["label", "probability"]].to_numpy().T
    called = risks >= threshold_table(rows, PROMISE).set_index("cutoff")["threshold"][cutoff]
    tn, fp, fn, tp = metrics.confusion_matrix(labels, called).ravel()
    assert found[cutoff].to_dict() == pytest.approx(
        {
            "sensitivity": metrics.recall_score(labels, called),
            "specificity": metrics.recall_score(labels, called, pos_label=0),
            "ppv": metrics.precision_score(labels, called),
            "npv": metrics.precision_score(labels, called, pos_label=0),
            "f1": metrics.f1_score(labels, called),
            "accuracy": metrics.accuracy_score(labels, called),
            "balanced_accuracy": metrics.balanced_accuracy_score(labels, called),
            "negative_fraction": 1 - called.mean(),
            "true_negative_fraction": tn / len(labels),
            "false_negative_fraction": fn / len(labels),
            **{"true_positives": tp, "false_positives": fp},
            **{"true_negatives": tn, "false_negatives": fn},
        }
    )
    assert found["", "auroc"] == pytest.approx(metrics.roc_auc_score(labels, risks))
    assert found["", "auprc"] == pytest.approx(metrics.average_precision_score(labels, risks))


def test_a_bootstrap_interval_is_that_of_a_loop_over_the_same_draws():
    rows = predictions(n=200)
    labels, risks = rows.query("split == 'test'")[["label", "probability"]].to_numpy().T
    draws = [np.repeat(np.arange(60), own.astype(int)) for own in resamples(60)[1:]]
    areas = [metrics.average_precision_score(labels[at], risks[at]) for at in draws[:20]]
    assert average_precision(labels, risks, resamples(60)[1:21]) == pytest.approx(areas)
    briers = [np.mean((labels[at] - risks[at]) ** 2) for at in draws]
    found = measured(rows).loc[("test", "", "brier"), ["low", "high"]].tolist()
    assert found == pytest.approx(np.quantile(briers, [0.025, 0.975]))


@pytest.mark.parametrize("hits", [0, 3, 12])
def test_exact_intervals_are_scipys(hits):
    assert exact(hits, 12 - hits)[1:] == pytest.approx(stats.binomtest(hits, 12).proportion_ci())


def test_separated_classes_do_not_give_a_certain_auroc():
    assert auroc_estimate(np.arange(40) // 35, np.arange(40.0)) == pytest.approx(
        (1, 0.478, 1), 1e-3
    )


def test_the_order_of_rows_changes_no_figure():
    rows = predictions()
    assert metrics_table(rows, PROMISE).equals(
        metrics_table(rows.sample(frac=1, random_state=0), PROMISE)
    )


def test_no_label_moves_the_threshold_that_its_own_patient_is_judged_at():
    rows = predictions()
    calls = with_calls(rows, PROMISE)[list(CUTOFFS)]
    for chosen in (rows["split"] == "test", rows["fold"] == "2"):
        flipped = rows.assign(label=rows["label"].mask(chosen, 1 - rows["label"]))
        after = with_calls(flipped, PROMISE)[list(CUTOFFS)]
        assert after[chosen].equals(calls[chosen])
    assert not after.equals(calls)


def test_only_fitted_models_get_the_wider_interval_in_cross_validation():
    rows, key = predictions(strengths=[1]), ("cv", "", "auroc")
    fitted, frozen = (measured(rows, frozen=names).loc[key] for names in ([], ["m0"]))
    assert fitted["high"] - fitted["low"] == pytest.approx(1.5 * (frozen["high"] - frozen["low"]))


def test_a_cohort_of_one_label_has_a_specificity_and_no_auroc():
    rows = predictions().query("split == 'cv' or label == 0")
    found = measured(rows).loc["test", "value"]
    assert found[""].dropna().index.tolist() == ["brier"]
    assert 0 < found["youden", "specificity"] < 1


def test_pairs_are_tested_on_shared_patients_with_holms_correction():
    rows = predictions(strengths=(1.5, 1.4, 0.8, 0.3))
    rows = rows[(rows["model"] != "m1") | (rows.index % 3 > 0)]
    table = delong_table(rows, ["m0", "m1", "m2", "m3"]).query("split == 'test'")
    assert table["p_holm"].tolist() == pytest.approx(multipletests(table["p"], method="holm")[1])
    both = rows.query("split == 'test'").pivot(
        index=["patient", "label"], columns="model", values="probability"
    )
    both = both.dropna().reset_index()
    test = paired_delong(both["label"].to_numpy(int), both["m0"].to_numpy(), both["m1"].to_numpy())
    assert (table["n"].iloc[0], table["p"].iloc[0]) == (60, test[4])


def test_the_primary_model_is_chosen_on_shared_patients():
    rows = predictions(strengths=(1.5, 1.0))
    is_easy = (rows["probability"] > 0.3) == (rows["label"] == 1)
    easy = rows.loc[is_easy & (rows["model"] == "m0"), "patient"]
    rows = rows[(rows["model"] == "m0") | rows["patient"].isin(easy)]
    table = compare_on_shared(rows, ["m1", "m0"])
    assert (table["model"].iloc[0], table["auroc"].iloc[0], table["n"].nunique()) == ("m0", 1, 1)


def test_a_weaker_model_adds_value_if_it_knows_something_else_and_a_copy_adds_none():
    rows = predictions(n=2000, strengths=(1.2, 1.0))
    rows = pd.concat([rows, rows.query("model == 'm0'").assign(model="copy")])
    table = added_value(rows, "m0", ["m1", "copy"], []).query("split == 'test'").set_index("model")
    together = stats.norm.cdf(np.hypot(1.2, 1.0) / np.sqrt(2))
    assert table.loc["m1", "auroc_together"] == pytest.approx(together, abs=0.03)
    assert table.loc["m1", "low"] > 0
    assert table.loc["copy", ["difference", "p"]].tolist() == [0, 1]


def test_repeating_every_image_does_not_narrow_the_image_level_intervals():
    images = predictions().rename(columns={"probability": "score"})
    once, tenfold = (image_table({"net": pd.concat([images] * times)}) for times in (1, 10))
    numbers = ["value", "low", "high", "n"]
    assert tenfold[numbers].to_numpy() == pytest.approx(once[numbers].to_numpy())
    assert (tenfold["images"] == 10 * once["images"]).all()
