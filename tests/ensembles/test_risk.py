import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from msiscreen.evaluation.risk import expit, fit_risk_map


def test_with_many_patients_the_map_is_platts():
    rng = np.random.default_rng(0)
    scores = rng.normal(40, 7, 20000)
    labels = rng.random(20000) < expit((scores - 50) / 5)
    ours, theirs = (
        fit_risk_map(scores, labels),
        LogisticRegression(C=1e9, tol=1e-9).fit(scores[:, None], labels),
    )
    assert (ours.slope, ours.intercept) == pytest.approx(
        (theirs.coef_.item(), theirs.intercept_.item()), rel=2e-3
    )


@given(st.integers(0, 10**6), st.integers(2, 6), st.sampled_from([-50, -1, 0, 1, 50]))
@settings(derandomize=True, max_examples=60, deadline=None)
def test_the_map_rises_and_keeps_the_prevalence_with_few_positives(seed, positives, shift):
    labels = np.arange(40) < positives
    scores = np.random.default_rng(seed).standard_normal(40) + shift * labels
    risks = fit_risk_map(scores, labels)(np.sort(scores))
    assert (np.diff(risks) > 0).all()
    assert 1e-6 < risks.min() < risks.max() < 1 - 1e-3
    assert risks.mean() == pytest.approx(labels.mean(), abs=1e-4)


def test_constant_scores_give_the_prevalence_asked_for():
    assert fit_risk_map(np.ones(10), np.arange(10) < 5, prevalence=0.1)([1.0]) == pytest.approx(0.1)


def test_near_logits_keep_their_slope_with_few_patients_and_lose_it_with_many():
    rng = np.random.default_rng(0)
    scores = rng.standard_normal(20000)
    labels = rng.random(20000) < expit(0.4 * scores)
    few, many = (fit_risk_map(scores[:n], labels[:n], near_logits=True).slope for n in (20, 20000))
    assert few == pytest.approx(1, abs=0.25)
    assert many == pytest.approx(0.4, abs=0.04)
