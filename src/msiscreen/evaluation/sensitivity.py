"""The statistics of the sensitivity analyses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from msiscreen.evaluation.intervals import Z, widening
from msiscreen.evaluation.predictions import by_model_and_split, labels_and_ranks
from msiscreen.evaluation.ranking import Labels, auroc_estimate, placements
from msiscreen.evaluation.risk import Floats

AREA = ["auroc", "low", "high", "n", "positives"]


def areas(rows: pd.DataFrame, by: Sequence[str], means: Sequence[str] = ()) -> pd.DataFrame:
    """The AUROC of each model, split and value of `by`, averaged over any values of `draw`."""
    found = []
    keys = ["model", "split", *by]
    for model, split, own in by_model_and_split(rows.assign(draw=rows.get("draw", 0))):
        for (*values, _), some in own.sort_index().groupby([*by, "draw"], sort=False):
            labels, ranks = labels_and_ranks(some)
            area = auroc_estimate(labels, ranks, widening(some["fold"]))
            others = some[list(means)].mean()
            found.append((model, split, *values, *area, len(labels), labels.sum(), *others))
    table = pd.DataFrame(found, columns=[*keys, *AREA, *means]).dropna(subset="auroc")
    return table.groupby(keys, sort=False).mean().astype({"n": int, "positives": int}).reset_index()


def influence(labels: Labels, scores: Floats) -> Floats:
    """How much each patient raises the AUROC: that of all, less that without them."""
    found = np.zeros(len(labels))
    for label, side in zip((1, 0), placements(labels, scores), strict=True):
        found[labels == label] = (side - side.mean()) / max(len(side) - 1, 1)
    return found


def without_influential(predictions: pd.DataFrame, count: int) -> pd.DataFrame:
    parts = []
    for _, _, own in by_model_and_split(predictions):
        if own["label"].nunique() == 2:
            order = np.argsort(influence(*labels_and_ranks(own)), kind="stable")
            parts += [
                own.assign(setting="all"),
                own.iloc[order[:-count]].assign(setting=f"without the {count} that help most"),
                own.iloc[order[count:]].assign(setting=f"without the {count} that harm most"),
            ]
    return areas(pd.concat(parts, ignore_index=True), ["setting"])


def correlations(predictions: pd.DataFrame, columns: pd.DataFrame) -> pd.DataFrame:
    """Spearman's, with the interval of Bonett and Wright (2000)."""
    from scipy.stats import spearmanr

    found = []
    for model, split, own in by_model_and_split(predictions):
        for name, column in columns.items():
            pairs = pd.DataFrame(
                {"risk": labels_and_ranks(own)[1], "value": column.reindex(own["patient"])}
            )
            if len(pairs := pairs.dropna()) < 4 or pairs.nunique().min() < 2:
                continue
            rho, p = spearmanr(pairs["risk"], pairs["value"])
            reach = Z * np.sqrt((1 + rho**2 / 2) / (len(pairs) - 3))
            ends = np.tanh(
                np.arctanh(np.clip(rho, -1 + 1e-12, 1 - 1e-12)) + np.array([-reach, reach])
            )
            found.append((model, split, name, rho, *ends, p, len(pairs)))
    return pd.DataFrame(
        found, columns=["model", "split", "setting", "rho", "low", "high", "p", "n"]
    )
