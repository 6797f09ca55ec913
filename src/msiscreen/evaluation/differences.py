"""Paired DeLong tests: between models, and of what each model adds to a baseline."""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import ndtr

from msiscreen.evaluation.intervals import normal, widening
from msiscreen.evaluation.predictions import by_patient, by_split
from msiscreen.evaluation.ranking import Labels, auroc, delong_variance, placements
from msiscreen.evaluation.regression import fit_logistic
from msiscreen.evaluation.risk import Floats, logit

TEST = ["difference", "low", "high", "z", "p", "n", "positives"]


def two_sided(z: float) -> float:
    return float(2 * ndtr(-abs(z)))


def holm(values: "pd.Series[float]") -> "pd.Series[float]":
    """Holm's adjusted p-values. A test that could not be made does not count."""
    ordered = values.dropna().sort_values(kind="stable")
    adjusted = (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1)
    return adjusted.reindex(values.index)


def paired_delong(labels: Labels, first: Floats, second: Floats, factor: float = 1) -> list[float]:
    """The values of `TEST`, for the first AUROC less the second."""
    size = [len(labels), int(labels.sum())]
    if np.bincount(labels, minlength=2).min() < 2:
        return [*[np.nan] * 5, *size]
    pairs = zip(placements(labels, first), placements(labels, second), strict=True)
    gaps = [one - other for one, other in pairs]
    difference, error = float(gaps[0].mean()), factor * np.sqrt(delong_variance(gaps))
    z = difference / error if error > 1e-12 else np.nan if difference else 0.0
    return [*normal(difference, error), z, two_sided(z), *size]


def delong_table(predictions: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """Each pair on the patients that both scored. Holm's family is the pairs of one split."""
    found = []
    for split, rows in by_split(predictions):
        table, truth = by_patient(rows)
        ranks = {model: own.to_numpy() for model, own in table.reindex(columns=[*models]).items()}
        labels, factor = truth.to_numpy(), widening(rows["fold"])
        for first, second in combinations(models, 2):
            both = ~np.isnan(ranks[first] + ranks[second])
            test = paired_delong(labels[both], ranks[first][both], ranks[second][both], factor)
            found.append((split, first, second, *test))
    return _adjusted(pd.DataFrame(found, columns=["split", "model", "other", *TEST]))


def added_value(
    predictions: pd.DataFrame, baseline: str, models: Sequence[str], containing: Collection[str]
) -> pd.DataFrame:
    """The AUROC of each model together with the baseline, against the baseline's alone.

    Models `containing` the baseline's data stand as they are. The others are joined to it by a
    logistic regression on both logits, learnt from `cv` rows and cross-fitted within them.
    """
    found = []
    base = predictions[predictions["model"] == baseline].dropna(subset="label")
    for model in models:
        own = predictions.loc[predictions["model"] == model].set_index("patient")["probability"]
        shared = base.join(own.rename("own"), on="patient", how="inner").sort_values("patient")
        shared["joined"] = shared["own"] if model in containing else _joined(shared)
        for split, rows in by_split(shared.dropna(subset="joined")):
            alone, labels = by_patient(rows)
            truth, before, after = labels.to_numpy(), alone[baseline].to_numpy(), rows["joined"]
            test = paired_delong(truth, after.to_numpy(), before, widening(rows["fold"]))
            areas = auroc(truth, before), auroc(truth, after.to_numpy())
            found.append((split, model, baseline, *areas, *test))
    names = ["split", "model", "baseline", "auroc_baseline", "auroc_together", *TEST]
    return _adjusted(pd.DataFrame(found, columns=names))


def _joined(shared: pd.DataFrame) -> Floats:
    columns = logit(shared[["probability", "own"]], 1e-4)
    labels, folds = shared["label"].to_numpy(np.int64), shared["fold"].to_numpy()
    joined = np.full(len(shared), np.nan)
    for fold in set(folds):
        seen = (shared["split"] == "cv").to_numpy() & (folds != fold)
        if np.bincount(labels[seen], minlength=2).min() > 1:
            fit = fit_logistic(columns[seen], labels[seen])
            joined[folds == fold] = fit.logits(columns[folds == fold])
    return joined


def _adjusted(tests: pd.DataFrame) -> pd.DataFrame:
    return tests.assign(p_holm=tests["p"].astype(float).groupby(tests["split"]).transform(holm))
