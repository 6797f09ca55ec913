"""The points of calibration curves and decision curves, as tables."""

import numpy as np
import pandas as pd

from msiscreen.evaluation.calibration import calibration_curve
from msiscreen.evaluation.intervals import percentile, resamples, widened, widening
from msiscreen.evaluation.predictions import by_model_and_split, labels_and_scores
from msiscreen.evaluation.screening import net_benefit

FEWEST_OF_A_CLASS = 5
POINTS = 30
RISKS = np.arange(1, 81) / 100


def calibration_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """The observed risk with its band, over the middle 96% of each model's probabilities."""
    found = []
    for model, split, rows in by_model_and_split(predictions):
        labels, risks = labels_and_scores(rows)
        if np.bincount(labels, minlength=2).min() >= FEWEST_OF_A_CLASS:
            lowest, highest = np.quantile(risks, [0.02, 0.98])
            at, factor = np.linspace(lowest, highest, POINTS), widening(rows["fold"])
            drawn = calibration_curve(labels, risks, resamples(len(labels)), at)
            found += [
                (model, split, risk, *widened(percentile(own), factor))
                for risk, own in zip(at, drawn.T, strict=True)
            ]
    return pd.DataFrame(found, columns=["model", "split", "predicted", "observed", "low", "high"])


def decision_table(predictions: pd.DataFrame) -> pd.DataFrame:
    """Each model's net benefit, beside that of testing all of the same patients."""
    found = []
    for model, split, rows in by_model_and_split(predictions):
        labels, risks = labels_and_scores(rows)
        own, everyone = (net_benefit(labels, one, RISKS) for one in (risks, np.ones(len(risks))))
        found += [(model, split, *point) for point in zip(RISKS, own, everyone, strict=True)]
    return pd.DataFrame(found, columns=["model", "split", "threshold", "net_benefit", "test_all"])
