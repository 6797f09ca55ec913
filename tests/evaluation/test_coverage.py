"""Seeded simulations, where the truth is known, of what the intervals and the threshold promise."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, ndtr

from msiscreen.evaluation import calibration, screening, thresholds
from msiscreen.evaluation.differences import paired_delong
from msiscreen.evaluation.image_level import clustered_auroc
from msiscreen.evaluation.intervals import percentile, resamples, widening
from msiscreen.evaluation.ranking import auroc_estimate, average_precision

GAP, PREVALENCE = 1.2, 0.25
AREA = ndtr(GAP / np.sqrt(2))


def draw(rng, n):
    """Labels, and their true risks given a score that is normal in both classes."""
    labels = (rng.random(n) < PREVALENCE).astype(int)
    return labels, expit(logit(PREVALENCE) + GAP * (rng.normal(size=n) + GAP * (labels - 0.5)))


def coverage(estimates, truth):
    _, low, high = np.array(estimates).T
    return np.mean((low <= truth) & (truth <= high))


def test_delongs_interval_covers_a_frozen_models_auroc():
    rng = np.random.default_rng(0)
    assert 0.93 < coverage([auroc_estimate(*draw(rng, 200)) for _ in range(2000)], AREA) < 0.965


def test_the_paired_test_rejects_equal_models_once_in_twenty():
    rng, labels = np.random.default_rng(0), np.arange(200) % 4 // 3
    pairs = GAP * labels + rng.normal(size=(1500, 1, 200)) + rng.normal(size=(1500, 2, 200))
    assert 0.035 < np.mean([paired_delong(labels, *pair)[4] < 0.05 for pair in pairs]) < 0.07


def test_bootstrap_intervals_cover():
    def measures(labels, risks, weights):
        counts = screening.cells(labels, risks >= 0.2) @ weights.T
        return {
            "auprc": percentile(average_precision(labels, risks, weights)),
            "brier": percentile(weights @ (risks - labels) ** 2 / len(labels)),
            "slope": percentile(calibration.calibration_line(labels, risks, weights)[1]),
            "intercept": percentile(calibration.calibration_intercept(labels, risks, weights)),
            "band": percentile(
                calibration.calibration_curve(labels, risks, weights, np.array([0.3]))[:, 0]
            ),
            **dict(screening.shares(counts)),
        }

    rng = np.random.default_rng(0)
    truth = measures(*draw(rng, 300_000), np.ones((1, 300_000)))
    found = [measures(*draw(rng, 200), resamples(200)) for _ in range(200)]
    rates = {name: coverage([own[name] for own in found], truth[name][0]) for name in truth}
    # With 200 studies, a rate of 95% is measured to within 3 points.
    assert min(rates.values()) >= 0.9, rates
    assert 0.93 < np.mean(list(rates.values())) < 0.97, rates


@pytest.mark.parametrize(("columns", "gap"), [(50, 0), (50, 1), (5, 1.2)])
def test_the_widened_interval_covers_the_final_fit_from_cross_validation(columns, gap):
    rng, labels, folds = np.random.default_rng(0), (np.arange(200) < 40) * 1, np.arange(200) % 5
    factor, plain, wide, truths = widening(pd.Series(folds.astype(str))), [], [], []

    def fit(rows, seen):
        ones, zeros = (rows[seen & (labels == label)].mean(axis=0) for label in (1, 0))
        return (ones - zeros) / np.linalg.norm(ones - zeros), (ones + zeros) / 2

    for _ in range(600):
        rows, scores = rng.normal(size=(200, columns)), np.zeros(200)
        rows[:, 0] += gap * labels
        for fold in range(5):
            direction, centre = fit(rows, folds != fold)
            scores[folds == fold] = (rows[folds == fold] - centre) @ direction
        truths.append(ndtr(gap * fit(rows, folds >= 0)[0][0] / np.sqrt(2)))
        plain.append(auroc_estimate(labels, scores))
        wide.append(auroc_estimate(labels, scores, factor))
    assert coverage(wide, np.array(truths)) >= 0.935
    assert coverage(plain, np.array(truths)) < (0.9 if columns > 5 else 0.96)


def test_an_interval_for_images_counts_patients():
    rng, owners = np.random.default_rng(0), np.repeat(np.arange(100), np.arange(100) % 9 + 2)
    labels, clustered, naive = (owners % 10 < 4) * 1, [], []
    for _ in range(800):
        noise = 0.8 * rng.normal(size=100)[owners] + 0.6 * rng.normal(size=len(owners))
        clustered.append(clustered_auroc(labels, GAP * labels + noise, owners))
        naive.append(auroc_estimate(labels, GAP * labels + noise))
    assert 0.92 < coverage(clustered, AREA) < 0.97
    assert coverage(naive, AREA) < 0.8


@pytest.mark.parametrize(("positives", "confidence"), [(45, 0.9), (77, 0.9), (124, 0.95)])
def test_the_rule_out_threshold_keeps_its_sensitivity_at_the_stated_confidence(
    positives, confidence
):
    # A positive's score is uniform, so the true sensitivity is 1 − threshold.
    labels, samples = np.ones(positives, int), np.random.default_rng(0).random((4000, positives))
    kept = [1 - thresholds.rule_out(labels, own, 0.95, confidence) >= 0.95 for own in samples]
    plain = [1 - thresholds.at_sensitivity(labels, own, 0.95) >= 0.95 for own in samples]
    assert np.mean(kept) == pytest.approx(confidence, abs=0.012)
    assert np.mean(plain) < 0.6


def test_with_too_few_positives_no_one_is_ruled_out():
    needed = thresholds.positives_needed(0.95, 0.9)
    assert (needed, thresholds.positives_needed(0.95, 0.95)) == (45, 59)
    scores, labels = np.linspace(0.1, 0.9, needed), np.ones(needed, int)
    assert thresholds.rule_out(labels, scores, 0.95, 0.9) == 0.1
    assert thresholds.rule_out(labels[1:], scores[1:], 0.95, 0.9) == 0
    assert thresholds.best_promise(needed - 1, 0.9) < 0.95 < thresholds.best_promise(needed, 0.9)
