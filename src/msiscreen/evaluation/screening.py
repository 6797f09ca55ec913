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
    with np.errstate(invalid="ignore"):
        drawn = {name: hits / (hits + misses) for name, (hits, misses) in proportions.items()}
        f1 = 2 * tp / (2 * tp + fp + fn)
    for name, (hits, misses) in proportions.items():
        is_rare = min(hits[0], misses[0]) < FEWEST_TO_RESAMPLE
        yield name, exact(hits[0], misses[0]) if is_rare else percentile(drawn[name])
    yield "f1", percentile(f1)
    yield "balanced_accuracy", percentile((drawn["sensitivity"] + drawn["specificity"]) / 2)


def net_benefit(labels: Labels, probabilities: Floats, thresholds: Floats) -> Floats:
    """True positives a patient, less false ones weighted by the odds of each threshold."""
    called = probabilities >= thresholds[:, None]
    true, false = called @ labels, called @ (1 - labels)
    return np.asarray((true - false * thresholds / (1 - thresholds)) / len(labels))
