"""Compares models on the patients that they share, and so chooses the primary one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from msiscreen.evaluation.predictions import by_patient
from msiscreen.evaluation.ranking import auroc

FEWEST_OF_A_CLASS = 5


def compare_on_shared(predictions: pd.DataFrame, candidates: Sequence[str]) -> pd.DataFrame:
    """`model, auroc, n, positives` on the `cv` patients that all candidates scored, best first.

    Until they share half of the patients, the candidate with the fewest is left out: a choice made
    on the few who have every modality would be noise.
    """
    cv = predictions[predictions["split"] == "cv"]
    scores, labels = by_patient(cv)
    scores = scores[list(candidates)]
    while True:
        shared = scores.dropna()
        truth = labels[shared.index].to_numpy()
        has_both = np.bincount(truth, minlength=2).min() >= FEWEST_OF_A_CLASS
        if scores.shape[1] == 1 or (has_both and 2 * len(shared) >= scores.count().max()):
            break
        scores = scores.drop(columns=scores.count().idxmin())
    rows = [
        (name, auroc(truth, shared[name].to_numpy()), len(truth), truth.sum()) for name in shared
    ]
    table = pd.DataFrame(rows, columns=["model", "auroc", "n", "positives"])
    return table.sort_values("auroc", ascending=False, kind="stable", ignore_index=True)
