"""How well scores rank patients: AUROC with DeLong's interval, AUPRC and their curves."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msiscreen.evaluation.intervals import Estimate, exact, normal, widened
from msiscreen.evaluation.risk import Floats

Labels = NDArray[np.integer[Any]]


def placements(labels: Labels, scores: Floats) -> tuple[Floats, Floats]:
    """For each positive, the share of negatives below it; for each negative, of positives above."""

    def below(values: Floats, others: Floats) -> Floats:
        ordered = np.sort(others)
        ends = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
        return ends / (2.0 * len(others))

    positives, negatives = scores[labels == 1], scores[labels == 0]
    return below(positives, negatives), 1 - below(negatives, positives)


def auroc(labels: Labels, scores: Floats) -> float:
    if not 0 < labels.sum() < len(labels):
        return np.nan
    return float(placements(labels, scores)[0].mean())


def delong_variance(sides: Iterable[Floats]) -> float:
    """DeLong, DeLong and Clarke-Pearson (1988), from placements or from their differences."""
    return float(sum(side.var(ddof=1) / len(side) if len(side) > 1 else np.nan for side in sides))


def auroc_estimate(labels: Labels, scores: Floats, factor: float = 1) -> Estimate:
    """With DeLong's interval, normal on the AUROC's own scale and widened by `factor`."""
    if not 0 < labels.sum() < len(labels):
        return np.nan, np.nan, np.nan
    sides = placements(labels, scores)
    area, pairs = float(sides[0].mean()), min(map(len, sides))
    if area in (0, 1):
        # Separated classes show no variance. What is known is that so many disjoint pairs agree.
        return widened(exact(pairs * area, pairs * (1 - area)), factor)
    return widened(normal(area, np.sqrt(delong_variance(sides))), factor)


def counts_from_top(
    labels: Labels, scores: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """Distinct scores, falling, with the true and false positives at or above each.

    `weights` has a row for each resample: how often each patient was drawn.
    """
    order = np.argsort(-scores, kind="stable")
    last = np.append(np.flatnonzero(np.diff(scores[order])), len(scores) - 1)
    ordered = weights[:, order]
    true = np.cumsum(ordered * labels[order], axis=1)[:, last]
    return scores[order][last], true, np.cumsum(ordered, axis=1)[:, last] - true


def average_precision(labels: Labels, scores: Floats, weights: Floats) -> Floats:
    _, true, false = counts_from_top(labels, scores, weights)
    precision = true / np.maximum(true + false, 1)
    with np.errstate(invalid="ignore"):
        return np.asarray((np.diff(true, prepend=0) * precision).sum(axis=1) / true[:, -1])


def curves(labels: Labels, scores: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Each distinct score, with the sensitivity, 1 − specificity and precision at or above it."""
    cutoffs, (true,), (false,) = counts_from_top(labels, scores, np.ones((1, len(labels))))
    return cutoffs, true / true[-1], false / false[-1], true / (true + false)
