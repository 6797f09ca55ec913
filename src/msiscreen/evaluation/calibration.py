"""How far probabilities are from risks: the calibration slope and intercept."""

import numpy as np

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats, logit

STEPS = 30


def calibration_slope(labels: Labels, probabilities: Floats, weights: Floats) -> Floats:
    """The slope of a logistic regression of the label on the logit, for each row of weights."""
    logits = logit(probabilities)
    design = np.stack([np.ones_like(logits), logits - logits.mean()])
    return _logistic(design, np.zeros_like(logits), labels, weights)[:, 1]


def calibration_intercept(labels: Labels, probabilities: Floats, weights: Floats) -> Floats:
    """Calibration in the large: the intercept with the slope held at 1."""
    return _logistic(np.ones((1, len(labels))), logit(probabilities), labels, weights)[:, 0]


def _logistic(design: Floats, offset: Floats, labels: Labels, weights: Floats) -> Floats:
    """Newton's method on all resamples at once. NaN where there is no finite answer."""
    terms = len(design)
    products = (design[:, None] * design[None]).reshape(terms * terms, -1).T
    observed = weights @ (design * labels).T
    coefficients = np.zeros((len(weights), terms))
    if len(weights) > 1:
        # Resamples lie near the answer for all the patients, so they start there.
        whole = _logistic(design, offset, labels, weights.mean(axis=0, keepdims=True))
        coefficients += np.nan_to_num(whole)
    active = np.arange(len(weights))
    for _ in range(STEPS):
        with np.errstate(over="ignore"):
            risk = 1 / (1 + np.exp(-(coefficients[active] @ design + offset)))
        expected = weights[active] * risk
        information = ((expected * (1 - risk)) @ products).reshape(-1, terms, terms)
        score = observed[active] - expected @ design.T
        step = np.linalg.solve(information + 1e-12 * np.eye(terms), score[..., None])[..., 0]
        size = np.abs(step @ design).mean(axis=1)
        coefficients[active] += step / np.maximum(1, size / 2)[:, None]
        active = active[size > 1e-5]
        if not len(active):
            break
    coefficients[active] = np.nan
    return coefficients if np.ptp(design[-1]) > 1e-9 or terms == 1 else coefficients * np.nan
