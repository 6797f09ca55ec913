"""Turns any score into a risk, by a strictly increasing map that is stable with few positives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
# The standard deviation of the log slope, for scores that were built to be logits.
LOGIT_DOUBT = 0.3


def expit(logits: ArrayLike) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -np.asarray(logits, np.float64))))


def logit(probabilities: ArrayLike, margin: float = 1e-9) -> Floats:
    """`margin` keeps 0 and 1 finite, and the order strict."""
    shares = np.asarray(probabilities, np.float64)
    return np.asarray(np.log(shares + margin) - np.log(1 - shares + margin))


def log_loss(labels: ArrayLike, logits: Floats) -> float:
    return float(np.mean(np.logaddexp(0, logits) - np.asarray(labels) * logits))


@dataclass(frozen=True)
class RiskMap:
    """risk = expit(intercept + slope × score), with a slope above 0."""

    intercept: float = 0.0
    slope: float = 1.0

    def logits(self, scores: ArrayLike) -> Floats:
        return self.intercept + self.slope * np.asarray(scores, np.float64)

    def __call__(self, scores: ArrayLike) -> Floats:
        return expit(self.logits(scores))


def fit_risk_map(
    scores: ArrayLike, labels: ArrayLike, prevalence: float | None = None, near_logits: bool = False
) -> RiskMap:
    """Platt scaling on held-out scores, with a standard normal prior on the log of the slope.

    The slope is taken per standard deviation of the scores. The prior keeps it positive when the
    scores are noise. Risks are at `prevalence`, by default that of these patients.
    For scores that are `near_logits` already, the prior is narrow and centred on a slope of 1.
    """
    raw, y = np.asarray(scores, np.float64), np.asarray(labels, np.float64)
    centre, spread = raw.mean(), raw.std() if np.ptp(raw) > 1e-9 else 1.0
    z = (raw - centre) / spread
    own = float(logit(y.mean()))
    # Up to one patient's worth of label changes sides, as in Platt (1999) but keeping the
    # prevalence. So a few well separated patients cannot make anyone's risk certain.
    sizes = np.array([len(y) - y.sum(), y.sum()])
    moved = sizes.min() / (sizes.min() + 2) / np.maximum(sizes, 1)
    y = np.where(y == 1, 1 - moved[1], moved[0])

    usual, firmness = (np.log(spread), 1 / LOGIT_DOUBT**2) if near_logits else (0.0, 1.0)

    def cost(point: Floats) -> float:
        return len(y) * log_loss(y, point[0] + np.exp(point[1]) * z) + float(
            firmness * (point[1] - usual) ** 2 / 2
        )

    point = np.array([own, usual])
    for _ in range(100):
        # Fisher scoring, with the step halved until it helps.
        design = np.stack([np.ones_like(z), np.exp(point[1]) * z])
        risk = expit(point[0] + design[1])
        gradient = design @ (risk - y) + [0, firmness * (point[1] - usual)]
        information = (design * risk * (1 - risk)) @ design.T + np.diag([1e-9, firmness])
        step = np.clip(np.linalg.solve(information, gradient), -2, 2)
        before = cost(point)
        while np.abs(step).max() > 1e-7 and cost(point - step) > before:
            step /= 2
        point = point - step
        if np.abs(step).max() <= 1e-7:
            break
    slope = float(np.exp(point[1]) / spread)
    shift = 0.0 if prevalence is None else float(logit(prevalence)) - own
    return RiskMap(float(point[0] - slope * centre + shift), slope)
