"""How far probabilities are from risks: slope, intercept, curve and Hosmer-Lemeshow test."""

from functools import partial

import numpy as np
from scipy.special import chdtrc

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats, expit, logit

STEPS = 30
CELLS_IN_CACHE = 50_000
FEWEST_FOR_A_BEND = 20


def calibration_line(labels: Labels, probabilities: Floats, weights: Floats) -> Floats:
    """Intercepts and slopes of the label's logistic regression on the logit, by row of weights."""
    logits = logit(probabilities)
    design = np.stack([np.ones_like(logits), logits - logits.mean()])
    level, slope = _logistic(design, np.zeros_like(logits), labels, weights).T
    return np.stack([level - slope * logits.mean(), slope])


def calibration_intercept(labels: Labels, probabilities: Floats, weights: Floats) -> Floats:
    """Calibration in the large: the intercept with the slope held at 1."""
    return _logistic(np.ones((1, len(labels))), logit(probabilities), labels, weights)[:, 0]


def risk_breaks(probabilities: Floats) -> Floats:
    return np.unique(np.quantile(probabilities, np.arange(11) / 10))


def risk_groups(labels: Labels, probabilities: Floats) -> tuple[Floats, Floats, Floats]:
    """Patients, observed and expected positives in each tenth of the risks. Ties stay together."""
    group = np.searchsorted(risk_breaks(probabilities)[1:-1], probabilities, "left")
    sums = np.array([np.bincount(group, own) for own in (None, labels, probabilities)], np.float64)
    patients, observed, expected = sums[:, sums[0] > 0]
    return patients, observed, expected


def hosmer_lemeshow(
    labels: Labels, probabilities: Floats, is_apparent: bool
) -> tuple[float, float]:
    """The statistic and its p. A model judged on its own patients has spent two degrees."""
    patients, observed, expected = risk_groups(labels, probabilities)
    spread = np.maximum(expected * (1 - expected / patients), 1e-12)
    statistic = float(((observed - expected) ** 2 / spread).sum())
    degrees = len(patients) - 2 * is_apparent
    return statistic, float(chdtrc(degrees, statistic)) if degrees > 0 else np.nan


def calibration_curve(labels: Labels, probabilities: Floats, weights: Floats, at: Floats) -> Floats:
    """The observed risk at the probabilities `at`, for each row of weights.

    It is a restricted cubic spline in the logit, with three knots, or a line where few patients
    have the rarer label.
    """
    logits = logit(probabilities, 1e-4)
    knots = np.quantile(logits, [0.1, 0.5, 0.9])
    bends = np.bincount(labels).min() >= FEWEST_FOR_A_BEND and np.diff(knots).min() > 1e-3

    def design(values: Floats) -> Floats:
        terms = [np.ones_like(values), values - knots[1]]
        if bends:
            first, middle, last = (np.maximum(values - knot, 0) ** 3 for knot in knots)
            share = (knots[2] - knots[0]) / (knots[2] - knots[1])
            terms.append((first - share * middle + (share - 1) * last) / np.ptp(knots) ** 2)
        return np.stack(terms)

    fits = _logistic(design(logits), np.zeros_like(logits), labels, weights)
    with np.errstate(invalid="ignore"):
        return expit(fits @ design(logit(at, 1e-4)))


def _logistic(design: Floats, offset: Floats, labels: Labels, weights: Floats) -> Floats:
    """The coefficients for each resample. NaN where there is no finite answer."""
    terms = len(design)
    if terms > 1 and np.ptp(design[-1]) <= 1e-9:
        return np.full((len(weights), terms), np.nan)
    products = (design[:, None] * design[None]).reshape(terms * terms, -1).T
    solve = partial(_newton, design, products, offset, design * labels)
    # Resamples lie near the answer for all the patients, so they start there.
    whole = solve(weights.mean(axis=0, keepdims=True), np.zeros(terms))
    if len(weights) == 1:
        return whole
    rows, start = max(4, CELLS_IN_CACHE // len(labels)), np.nan_to_num(whole[0])
    return np.vstack([solve(weights[at : at + rows], start) for at in range(0, len(weights), rows)])


def _newton(
    design: Floats, products: Floats, offset: Floats, hits: Floats, weights: Floats, start: Floats
) -> Floats:
    """Newton's method on several resamples at once."""
    terms, observed = len(design), weights @ hits.T
    coefficients, active = np.tile(start, (len(weights), 1)), np.arange(len(weights))
    for _ in range(STEPS):
        with np.errstate(over="ignore"):
            risk = 1 / (1 + np.exp(-(np.dot(coefficients[active], design) + offset)))
        expected = weights[active] * risk
        information = ((expected * (1 - risk)) @ products).reshape(-1, terms, terms)
        score = observed[active] - expected @ design.T
        step = np.linalg.solve(information + 1e-12 * np.eye(terms), score[..., None])[..., 0]
        size = np.abs(np.dot(step, design)).mean(axis=1)
        coefficients[active] += step / np.maximum(1, size / 2)[:, None]
        active = active[size > 1e-5]
        if not len(active):
            break
    coefficients[active] = np.nan
    return coefficients
