"""Apparent predictions: a final fit scoring the patients that it learnt from."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from msiscreen.evaluation.risk import Floats
from msiscreen.study import folds
from msiscreen.study.outputs import write_csv


def predict_apparent(
    model: str, patients: pd.DataFrame, having: pd.Index, score: Callable[[str, pd.Index], Floats]
) -> pd.DataFrame:
    """As `folds.predict_all`. A patient with no fold is scored by the final fit."""
    training = patients.query("split == 'cv' and fold != ''").assign(split="apparent", fold="")
    return folds.predict_all(model, training, having, score)


def gather_apparent(paths: Sequence[Path], out: Path) -> None:
    tables = [folds.read_predictions(path) for path in paths]
    write_csv(pd.concat(tables or [pd.DataFrame(columns=folds.PREDICTION_COLUMNS)]), out)
