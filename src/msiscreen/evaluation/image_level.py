"""How well single frames and tiles are scored, with intervals that count patients."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from msiscreen.evaluation import screening
from msiscreen.evaluation.intervals import (
    Estimate,
    normal,
    percentile,
    resamples,
    widened,
    widening,
)
from msiscreen.evaluation.predictions import by_split, labels_and_ranks
from msiscreen.evaluation.ranking import Labels, placements
from msiscreen.evaluation.risk import Floats
from msiscreen.evaluation.thresholds import youden

COLUMNS = ["model", "split", "metric", "value", "low", "high", "images", "n"]


def clustered_auroc(labels: Labels, scores: Floats, owners: Labels) -> Estimate:
    """Obuchowski's (1997) form of DeLong's variance, for patients who each have one label."""
    if not np.ptp(labels):
        return np.nan, np.nan, np.nan
    sides, variance = placements(labels, scores), 0.0
    area = float(sides[0].mean())
    for label, side in zip((1, 0), sides, strict=True):
        own = np.unique(owners[labels == label], return_inverse=True)[1]
        sums = np.bincount(own, side - area)
        many = len(sums) / (len(sums) - 1) if len(sums) > 1 else np.nan
        variance += many * (sums**2).sum() / len(side) ** 2
    return normal(area, np.sqrt(variance))


def image_table(image_scores: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """By network. Every image takes its patient's label, and calls are at Youden's cut-off."""
    found = []
    for model, images in image_scores.items():
        images = images.assign(probability=images["score"])
        cv = images.loc[images["split"] == "cv", ["fold", "label", "probability"]]
        limits = {
            fold: youden(*labels_and_ranks(cv[cv["fold"] != fold])) for fold in {"", *cv["fold"]}
        }
        for split, rows in by_split(images):
            labels, scores = labels_and_ranks(rows)
            owners = pd.factorize(rows["patient"])[0]
            marks = screening.cells(labels, scores >= rows["fold"].map(limits).to_numpy())
            counts = np.array([np.bincount(owners, own) for own in marks])
            tp, fp, fn, tn = counts @ resamples(counts.shape[1]).T
            with np.errstate(invalid="ignore"):
                estimates = {
                    "auroc": clustered_auroc(labels, scores, owners),
                    "sensitivity": percentile(tp / (tp + fn)),
                    "specificity": percentile(tn / (tn + fp)),
                    "accuracy": percentile((tp + tn) / (tp + fp + fn + tn)),
                }
            factor, size = widening(rows["fold"]), (len(rows), counts.shape[1])
            found += [
                (model, split, name, *widened(own, factor), *size)
                for name, own in estimates.items()
            ]
    return pd.DataFrame(found, columns=COLUMNS)
