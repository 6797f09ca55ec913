"""Operating points. A patient at or above a threshold is called positive."""

import numpy as np
from scipy.special import bdtr

from msiscreen.evaluation.ranking import Labels, curves
from msiscreen.evaluation.risk import Floats


def youden(labels: Labels, scores: Floats) -> float:
    """The observed score with the best sum of sensitivity and specificity; the lowest, if tied."""
    cutoffs, sensitivity, false_rate, _ = curves(labels, scores)
    merit = sensitivity - false_rate
    return float(cutoffs[merit >= merit.max() - 1e-12].min())


def at_sensitivity(labels: Labels, scores: Floats, sensitivity: float) -> float:
    """The highest threshold that finds this share of these positives. It promises nothing."""
    positives = np.sort(scores[labels == 1])
    return float(positives[int((1 - sensitivity) * len(positives) + 1e-9)])


def rule_out(labels: Labels, scores: Floats, sensitivity: float, confidence: float) -> float:
    """The highest threshold that keeps this sensitivity with this confidence; 0 if there is none.

    Below the (k + 1)-th lowest of n positives lies a Beta(k + 1, n − k) share of all positives,
    which exceeds 1 − sensitivity with probability BinomialCDF(k; n, 1 − sensitivity).
    """
    positives = np.sort(scores[labels == 1])
    risks = bdtr(np.arange(len(positives)), len(positives), 1 - sensitivity)
    allowed = np.flatnonzero(risks <= 1 - confidence)
    return float(positives[allowed[-1]]) if len(allowed) else 0.0


def positives_needed(sensitivity: float, confidence: float) -> int:
    return int(np.ceil(np.log(1 - confidence) / np.log(sensitivity) - 1e-12))


def best_promise(positives: int, confidence: float) -> float:
    """The sensitivity that ruling out below the lowest of these positives can promise."""
    return float((1 - confidence) ** (1 / positives))
