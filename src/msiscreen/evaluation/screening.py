"""What follows from calling patients positive or negative: counts, shares and net benefit."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from msiscreen.evaluation.intervals import Estimate, exact, percentile
from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats

COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")
# Every resample of 12 out of 12 is 100% too, and with 2 misses the bootstrap is still too narrow.
FEWEST_TO_RESAMPLE = 10


def cells(labels: Labels, called: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """One row for each of `COUNTS`, which marks its patients."""
    truth = labels == 1
    return np.stack([truth & called, ~truth & called, truth & ~called, ~truth & ~called])


def shares(counts: Floats) -> Iterator[tuple[str, Estimate]]:
    """`counts` has a row for each of `COUNTS`, and a column for each resample."""
    tp, fp, fn, tn = counts
    proportions = {
        "sensitivity": (tp, fn),
        "specificity": (tn, fp),
        "ppv": (tp, fp),
        "npv": (tn, fn),
        "accuracy": (tp + tn, fp + fn),
        "negative_fraction": (tn + fn, tp + fp),
        "true_negative_fraction": (tn, tp + fp + fn),
        "false_negative_fraction": (fn, tp + fp + tn),
    }
    found = {name: _proportion(*counts) for name, counts in proportions.items()}
    yield from found.items()
    with np.errstate(invalid="ignore"):
        yield "f1", percentile(2 * tp / (2 * tp + fp + fn))
    # The two are independent, so their reaches add as squares, which keeps an exact limit's worth.
    values, lows, highs = np.array([found["sensitivity"], found["specificity"]]).T
    down, up = np.hypot(*(values - lows)) / 2, np.hypot(*(highs - values)) / 2
    yield "balanced_accuracy", (values.mean(), values.mean() - down, values.mean() + up)


def _proportion(hits: Floats, misses: Floats) -> Estimate:
    if min(hits[0], misses[0]) < FEWEST_TO_RESAMPLE:
        return exact(hits[0], misses[0])
    with np.errstate(invalid="ignore"):
        return percentile(hits / (hits + misses))


def net_benefit(labels: Labels, probabilities: Floats, thresholds: Floats) -> Floats:
    """True positives a patient, less false ones weighted by the odds of each threshold."""
    called = probabilities >= thresholds[:, None]
    true, false = called @ labels, called @ (1 - labels)
    return np.asarray((true - false * thresholds / (1 - thresholds)) / len(labels))
