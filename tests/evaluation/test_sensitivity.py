import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from msiscreen.evaluation.sensitivity import areas, correlations, influence, without_influential


def predictions(seed, count=60):
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 3 == 0
    scores = (labels + rng.normal(size=count)).round(1)
    patients = [f"P{number:03}" for number in range(count)]
    table = pd.DataFrame({"patient": patients, "label": 1.0 * labels, "probability": scores})
    return table.assign(model="m", split="test", fold="")


@pytest.mark.parametrize("seed", range(3))
def test_influence_is_the_change_in_auroc_on_leaving_a_patient_out(seed):
    labels, scores = predictions(seed, 30)[["label", "probability"]].to_numpy().T
    without = [roc_auc_score(np.delete(labels, at), np.delete(scores, at)) for at in range(30)]
    expected = roc_auc_score(labels, scores) - np.array(without)
    np.testing.assert_allclose(influence(labels.astype(int), scores), expected, atol=1e-12)


def test_the_most_influential_patients_bound_the_auroc_from_both_sides():
    table = without_influential(predictions(0), 3)
    whole, lowered, raised = table["auroc"]
    assert lowered < whole < raised
    assert list(table["n"]) == [60, 57, 57]


def test_an_area_is_the_mean_over_the_draws():
    draws = [predictions(seed).assign(draw=seed, setting="few") for seed in range(3)]
    expected = np.mean([roc_auc_score(own["label"], own["probability"]) for own in draws])
    (row,) = areas(pd.concat(draws, ignore_index=True), ["setting"]).itertuples()
    assert (row.auroc, row.n) == (pytest.approx(expected), 60)


def test_a_correlation_is_that_of_the_ranks_and_its_interval_covers_the_truth():
    rng, covered = np.random.default_rng(0), []
    rows, truth = predictions(0), 6 / np.pi * np.arcsin(0.5 / 2)
    risks = rng.normal(size=(200, 60))
    for risk in risks:
        value = pd.Series(0.5 * risk + 0.75**0.5 * rng.normal(size=60), rows["patient"])[::-1][5:]
        (row,) = correlations(rows.assign(probability=risk), value.to_frame("tmb")).itertuples()
        covered.append(row.low < truth < row.high)
    ranks = pd.Series(risk, rows["patient"])[value.index].rank()
    assert (row.rho, row.n) == (pytest.approx(np.corrcoef(ranks, value.rank())[0, 1]), 55)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.04)
