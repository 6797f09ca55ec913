"""Stepwise selection, against MASS::stepAIC and a plain search with statsmodels."""

import numpy as np
import pandas as pd
import pytest
from selection_tables import TERMS, encoded, from_r, synthetic, training_rows
from shared_data import DATA, needs_shared
from statsmodels.discrete.discrete_model import Logit

from msiscreen.tabular.selection.stepwise import StepwiseSelector


@needs_shared
@pytest.mark.parametrize("key", ["backward", "forward", "both_with_scores"])
def test_steps_terms_and_aic_are_rs(key):
    rows, terms, expected = training_rows(), TERMS, from_r("step_aic")[key]
    if key == "both_with_scores":
        scores = pd.read_csv(DATA / "msi_scores" / "msi.csv", index_col="patient").iloc[:, -4:]
        rows, terms = rows.join(scores, on="patient", how="inner"), [*TERMS, *scores]
    X, groups = encoded(rows, terms)
    fitted = StepwiseSelector(key.split("_")[0], groups).fit(X, rows.y)
    assert [terms[term] for term in groups[fitted.steps_]] == [s[2:] for s in expected["steps"]]
    assert {terms[term] for term in groups[fitted.get_support()]} == set(expected["terms"])
    assert fitted.aic_ == pytest.approx(expected["aic"], abs=1e-4)


@pytest.mark.parametrize("direction", ["both", "backward", "forward"])
def test_the_result_is_that_of_fitting_every_possible_step(direction):
    X, y = synthetic(1, 200, 24)

    def aic(columns):
        return Logit(y, np.c_[np.ones(len(y)), X[:, sorted(columns)]]).fit(disp=0).aic

    everything = set(range(X.shape[1]))
    kept = set() if direction == "forward" else everything
    while True:
        moves = {"both": everything, "backward": kept, "forward": everything - kept}[direction]
        best = min([kept, *(kept ^ {column} for column in moves)], key=aic)
        if best == kept:
            break
        kept = best
    fitted = StepwiseSelector(direction).fit(X, y)
    assert set(fitted.get_support(indices=True)) == kept
    assert fitted.aic_ == pytest.approx(aic(kept), abs=1e-4)


@pytest.mark.parametrize("direction", ["both", "backward", "forward"])
@pytest.mark.parametrize("columns", [8, 300])
def test_a_column_that_separates_the_classes_is_kept_alone_and_once(direction, columns):
    X, y = synthetic(columns=columns)
    X[:, 4] = X[:, 6] = X[:, 4] + 10 * y
    assert StepwiseSelector(direction).fit(X, y).get_support(indices=True).tolist() == [4]


def test_a_level_that_two_factors_share_costs_one_degree_of_freedom():
    rng = np.random.default_rng(0)
    levels = rng.integers(1, 3, (300, 2)) * (rng.random((300, 1)) < 0.8)  # 0 is unknown in both
    y = rng.random(300) < 0.1 + 0.4 * (levels == 2).sum(axis=1)
    X = np.eye(3)[levels].reshape(300, 6)
    fitted = StepwiseSelector(groups=[0, 0, 0, 1, 1, 1]).fit(X, y)
    assert fitted.aic_ == pytest.approx(Logit(y, X[:, [0, 1, 2, 5]]).fit(disp=0).aic, abs=1e-4)
