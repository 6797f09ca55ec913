"""Cross-validation run again, on new folds or shuffled labels, through the rules of any fit."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from msiscreen.evaluation.predictions import labels_and_ranks
from msiscreen.evaluation.ranking import auroc
from msiscreen.study.folds import read_patients, read_predictions
from msiscreen.study.outputs import write_csv


def reassigned(patients: pd.DataFrame, kind: str, number: int, seed: int) -> pd.DataFrame:
    """The `cv` patients alone, dealt into new stratified folds."""
    cv = patients[patients["split"] == "cv"].sort_index()
    rng = np.random.default_rng([seed, number, kind == "shuffled"])
    labels = rng.permutation(cv["label"]) if kind == "shuffled" else cv["label"].to_numpy()
    order = np.lexsort((rng.permutation(len(cv)), labels))
    names = np.array(sorted(set(cv["fold"]), key=int), object)
    return cv.assign(label=labels, fold=names[order.argsort() % len(names)])


def reassign_patients(patients: Path, kind: str, number: int, seed: int, out: Path) -> None:
    write_csv(reassigned(read_patients(patients), kind, number, seed).reset_index(), out)


def summarise_reruns(scores: Sequence[Path], out: Path) -> None:
    rows = []
    for path in scores:
        for model, own in read_predictions(path).groupby("model", sort=False):
            labels, ranks = labels_and_ranks(own)
            repeat = int(path.parents[1].name)
            rows.append((model, repeat, auroc(labels, ranks), len(labels), labels.sum()))
    write_csv(pd.DataFrame(rows, columns=["model", "repeat", "auroc", "n", "positives"]), out)
