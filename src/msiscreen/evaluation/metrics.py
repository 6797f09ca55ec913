"""The metrics table: each model on each split, with 95% intervals."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from msiscreen.evaluation import thresholds
from msiscreen.evaluation.calibration import calibration_intercept, calibration_slope
from msiscreen.evaluation.ranking import Labels, auroc, auroc_interval, average_precision
from msiscreen.evaluation.risk import Floats
from msiscreen.study.config.study import RuleOut

COLUMNS = ["model", "split", "cutoff", "metric", "value", "low", "high", "n", "positives"]
DRAWS = 1000
PROPORTIONS = ("sensitivity", "specificity", "ppv", "npv", "accuracy")


def operating_points(rows: pd.DataFrame, promise: RuleOut) -> dict[str, float]:
    """The thresholds that these `cv` rows set."""
    labels, scores = labels_and_scores(rows)
    return {
        "youden": thresholds.youden(labels, scores),
        "rule_out": thresholds.rule_out(labels, scores, promise.sensitivity, promise.confidence),
        "0.5": 0.5,
    }


def threshold_table(predictions: pd.DataFrame, promise: RuleOut) -> pd.DataFrame:
    found = [
        (model, cutoff, value)
        for model, rows in predictions[predictions["split"] == "cv"].groupby("model", sort=False)
        for cutoff, value in operating_points(rows, promise).items()
    ]
    return pd.DataFrame(found, columns=["model", "cutoff", "threshold"])


def metrics_table(predictions: pd.DataFrame, promise: RuleOut) -> pd.DataFrame:
    """Thresholds come from `cv` rows. Those rows are judged at the other folds' thresholds."""
    found = []
    labelled = predictions[predictions["label"].notna()].reset_index(drop=True)
    for model, own in labelled.groupby("model", sort=False):
        cv = own[own["split"] == "cv"]
        limits = pd.DataFrame(operating_points(cv, promise), index=own.index)
        for fold, rows in cv.groupby("fold"):
            others = operating_points(cv[cv["fold"] != fold], promise)
            limits.loc[rows.index, list(others)] = list(others.values())
        for split in in_order(own["split"]):
            rows = own[own["split"] == split]
            labels, scores = labels_and_scores(rows)
            calls = {str(name): scores >= limits[name][rows.index].to_numpy() for name in limits}
            size = (len(labels), int(labels.sum()))
            found += [(model, split, *row, *size) for row in _measure(labels, scores, calls)]
    return pd.DataFrame(found, columns=COLUMNS)


def in_order(splits: Iterable[str]) -> list[str]:
    """`cv`, `test`, then the external cohorts."""
    return sorted(set(splits), key=lambda split: (split != "cv", split != "test", split))


def labels_and_scores(rows: pd.DataFrame) -> tuple[Labels, Floats]:
    return rows["label"].to_numpy(np.int64), rows["probability"].to_numpy(np.float64)


@lru_cache(maxsize=8)
def _resamples(patients: int) -> Floats:
    """How often each patient is drawn. The first row is the patients as they are."""
    drawn = np.random.default_rng(0).integers(patients, size=(DRAWS, patients))
    return np.array([np.ones(patients), *(np.bincount(row, minlength=patients) for row in drawn)])


def _measure(
    labels: Labels, scores: Floats, calls: Mapping[str, np.ndarray]
) -> Iterator[tuple[str, str, float, float, float]]:
    weights = _resamples(len(labels))
    yield "", "auroc", auroc(labels, scores), *auroc_interval(labels, scores)
    yield "", "brier", *_summary(weights @ (scores - labels) ** 2 / len(labels))
    for metric, measure in (
        ("auprc", average_precision),
        ("calibration_slope", calibration_slope),
        ("calibration_intercept", calibration_intercept),
    ):
        has_both = 0 < labels.sum() < len(labels)
        yield (
            "",
            metric,
            *_summary(measure(labels, scores, weights) if has_both else np.array([np.nan])),
        )
    truth = labels == 1
    for cutoff, called in calls.items():
        cells = np.stack([truth & called, ~truth & called, truth & ~called, ~truth & ~called])
        tp, fp, fn, tn = cells @ weights.T
        for metric, (hits, misses) in {
            "sensitivity": (tp, fn),
            "specificity": (tn, fp),
            "ppv": (tp, fp),
            "npv": (tn, fn),
            "f1": (2 * tp, fp + fn),
            "accuracy": (tp + tn, fp + fn),
        }.items():
            with np.errstate(invalid="ignore"):
                value, low, high = _summary(hits / (hits + misses))
            if metric in PROPORTIONS and value in (0, 1):
                # Every resample of 12 out of 12 is 100% too, so take Clopper and Pearson's limit.
                limit = 0.025 ** (1 / float(hits[0] + misses[0]))
                low, high = (limit, 1.0) if value else (0.0, 1 - limit)
            yield cutoff, metric, value, low, high


def _summary(values: Floats) -> tuple[float, float, float]:
    """The value, and its percentile interval if most resamples define it."""
    defined = values[1:][np.isfinite(values[1:])]
    if np.isnan(values[0]) or len(defined) < DRAWS / 2:
        return float(values[0]), np.nan, np.nan
    low, high = np.quantile(defined, [0.025, 0.975])
    return float(values[0]), float(low), float(high)
