"""The views of a table of predictions that the statistics start from."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats


def in_order(splits: Iterable[str]) -> list[str]:
    """`cv`, `test`, then the external cohorts."""
    return sorted(set(splits), key=lambda split: (split != "cv", split != "test", split))


def by_split(rows: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each split's labelled rows, in the order of their patients, which the bootstrap relies on."""
    labelled = rows[rows["label"].notna()].sort_values("patient", kind="stable")
    for split in in_order(labelled["split"].unique()):
        yield split, labelled[labelled["split"] == split]


def by_model_and_split(predictions: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for model, own in predictions.groupby("model", sort=False):
        for split, rows in by_split(own):
            yield str(model), split, rows


def labels_and_scores(rows: pd.DataFrame) -> tuple[Labels, Floats]:
    return rows["label"].to_numpy(np.int64), rows["probability"].to_numpy(np.float64)


def labels_and_ranks(rows: pd.DataFrame) -> tuple[Labels, Floats]:
    """What orders the patients: an imported model's own scores, and else the probabilities.

    Each fold maps imported scores to risks in its own way, which reorders them between folds.
    """
    labels, probabilities = labels_and_scores(rows)
    given = rows["score"].to_numpy(np.float64) if "score" in rows else probabilities
    return labels, np.where(np.isnan(given), probabilities, given)


def by_patient(rows: pd.DataFrame) -> "tuple[pd.DataFrame, pd.Series[int]]":
    """For labelled rows: what each model ranks by, one column a model, and the labels."""
    ranked = rows.assign(rank=labels_and_ranks(rows)[1])
    ranks = ranked.pivot(index="patient", columns="model", values="rank")
    return ranks, rows.groupby("patient")["label"].first().astype(np.int64)
