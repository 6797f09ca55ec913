"""The metrics table: each model on each split, with 95% intervals."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from msiscreen.evaluation import calibration, screening, thresholds
from msiscreen.evaluation.intervals import Estimate, percentile, resamples, widened, widening
from msiscreen.evaluation.predictions import by_split, labels_and_ranks, labels_and_scores
from msiscreen.evaluation.ranking import auroc_estimate, average_precision
from msiscreen.study.config.study import RuleOut

COLUMNS = ["model", "split", "cutoff", "metric", "value", "low", "high", "n", "positives"]
CUTOFFS = ("youden", "0.25", "0.5", "0.75", "sensitivity_95", "rule_out")
APPARENT = "apparent"


def operating_points(rows: pd.DataFrame, promise: RuleOut) -> dict[str, float]:
    """The thresholds that these `cv` rows set."""
    labels, scores = labels_and_scores(rows)
    learnt = {
        "youden": thresholds.youden(labels, scores),
        "sensitivity_95": thresholds.at_sensitivity(labels, scores, 0.95),
        "rule_out": thresholds.rule_out(labels, scores, promise.sensitivity, promise.confidence),
    }
    return {name: learnt[name] if name in learnt else float(name) for name in CUTOFFS}


def threshold_table(predictions: pd.DataFrame, promise: RuleOut) -> pd.DataFrame:
    found = [
        (model, cutoff, value)
        for model, rows in predictions[predictions["split"] == "cv"].groupby("model", sort=False)
        for cutoff, value in operating_points(rows, promise).items()
    ]
    return pd.DataFrame(found, columns=["model", "cutoff", "threshold"])


def with_calls(own: pd.DataFrame, promise: RuleOut) -> pd.DataFrame:
    """One model's rows, with a column for each of `CUTOFFS` that is true for a positive call.

    Thresholds come from `cv` rows. Those rows are judged at the other folds' thresholds.
    """
    is_cv, folds = (own["split"] == "cv").to_numpy(), own["fold"].to_numpy()
    numbers = own[["label", "probability"]]
    limits = np.tile(list(operating_points(numbers[is_cv], promise).values()), (len(own), 1))
    for fold in set(folds[is_cv]):
        inside = is_cv & (folds == fold)
        limits[inside] = list(operating_points(numbers[is_cv & ~inside], promise).values())
    calls = own["probability"].to_numpy()[:, None] >= limits
    return own.assign(**dict(zip(CUTOFFS, calls.T, strict=True)))


def metrics_table(
    predictions: pd.DataFrame,
    promise: RuleOut,
    frozen: Collection[str] = (),
    only: str | None = None,
) -> pd.DataFrame:
    """For every split, or `only` one. The ranks of `frozen` models owe nothing to any fold."""
    found = []
    for model, own in predictions.groupby("model", sort=False):
        for split, rows in by_split(with_calls(own, promise)):
            if only in (None, split):
                size = (len(rows), int(rows["label"].sum()))
                factor = widening(rows["fold"])
                measures = [
                    *_discrimination(rows, 1 if model in frozen else factor),
                    *_calibration(rows, factor, split == APPARENT),
                ]
                found += [(model, split, "", name, *value, *size) for name, value in measures]
                found += [
                    (model, split, cutoff, name, *value, *size)
                    for cutoff, name, value in _at_cutoffs(rows, factor)
                ]
    return pd.DataFrame(found, columns=COLUMNS)


def _discrimination(rows: pd.DataFrame, factor: float) -> Iterator[tuple[str, Estimate]]:
    labels, ranks = labels_and_ranks(rows)
    yield "auroc", auroc_estimate(labels, ranks, factor)
    areas = average_precision(labels, ranks, resamples(len(labels)))
    yield "auprc", widened(percentile(areas if np.ptp(labels) else areas * np.nan), factor)


def _calibration(
    rows: pd.DataFrame, factor: float, is_apparent: bool
) -> Iterator[tuple[str, Estimate]]:
    labels, risks = labels_and_scores(rows)
    weights = resamples(len(labels))
    yield "brier", widened(percentile(weights @ (risks - labels) ** 2 / len(labels)), factor)
    drawn, test = np.full((3, 1), np.nan), (np.nan, np.nan)
    if np.ptp(labels):
        joint, slope = calibration.calibration_line(labels, risks, weights)
        drawn = np.stack([slope, calibration.calibration_intercept(labels, risks, weights), joint])
        test = calibration.hosmer_lemeshow(labels, risks, is_apparent)
    for name, values in zip(("slope", "intercept", "joint_intercept"), drawn, strict=True):
        yield f"calibration_{name}", widened(percentile(values), factor, (-np.inf, np.inf))
    yield "hosmer_lemeshow", (test[0], np.nan, np.nan)
    yield "hosmer_lemeshow_p", (test[1], np.nan, np.nan)


def _at_cutoffs(rows: pd.DataFrame, factor: float) -> Iterator[tuple[str, str, Estimate]]:
    labels = rows["label"].to_numpy(np.int64)
    marks = np.concatenate([screening.cells(labels, rows[name].to_numpy()) for name in CUTOFFS])
    drawn = marks.astype(np.float64) @ resamples(len(labels)).T
    for cutoff, counts in zip(CUTOFFS, np.split(drawn, len(CUTOFFS)), strict=True):
        for name, estimate in screening.shares(counts):
            yield cutoff, name, widened(estimate, factor)
        for name, count in zip(screening.COUNTS, counts[:, 0], strict=True):
            yield cutoff, name, (count, np.nan, np.nan)
