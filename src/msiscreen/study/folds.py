"""Who trains, and who is scored by, each of a model's fits. Every model goes through here."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msiscreen.study.errors import StudyError
from msiscreen.study.fits import FINAL
from msiscreen.study.outputs import read_csv

PREDICTION_COLUMNS = ["patient", "model", "split", "fold", "label", "probability"]
FEWEST_OF_A_CLASS = 4


def _among(patients: pd.DataFrame, having: pd.Index) -> NDArray[np.bool_]:
    # On Arrow's strings, `isin` is many times slower.
    return patients.index.astype(object).isin(having.astype(object))


def fit_names(patients: pd.DataFrame) -> list[str]:
    return [*sorted(set(patients["fold"]) - {""}, key=int), FINAL]


def training_labels(patients: pd.DataFrame, fit: str, having: pd.Index) -> "pd.Series[int]":
    """The labels that a fit may see: of the `cv` patients outside its fold who have data."""
    chosen = (patients["split"] == "cv") & (patients["fold"] != fit) & _among(patients, having)
    return patients.loc[chosen, "label"].astype(np.int64)


def require_both_classes(labels: "pd.Series[int]", who: str) -> None:
    positives, negatives = int(labels.sum()), int((labels == 0).sum())
    if min(positives, negatives) < FEWEST_OF_A_CLASS:
        raise StudyError(
            f"{who} would learn from {positives} positive and {negatives} negative patients in one "
            f"fold, and needs {FEWEST_OF_A_CLASS} of each. Add patients with these data, or "
            "remove it."
        )


def scored_by(patients: pd.DataFrame, fit: str, having: pd.Index) -> pd.Index:
    """A fold's fit scores that fold. The final fit scores everyone outside cross-validation."""
    is_outside = (patients["fold"] == "") & (patients["split"] != "cv")
    chosen = is_outside if fit == FINAL else patients["fold"] == fit
    return patients.index[chosen & _among(patients, having)]


def predict_all(
    model: str,
    patients: pd.DataFrame,
    having: pd.Index,
    score: Callable[[str, pd.Index], NDArray[np.float64]],
) -> pd.DataFrame:
    """A model's predictions, where `score` gives one fit's probabilities for some patients."""
    probabilities, is_scored = pd.Series(np.nan, patients.index), pd.Series(False, patients.index)
    for fit in fit_names(patients):
        if len(chosen := scored_by(patients, fit, having)):
            probabilities[chosen], is_scored[chosen] = score(fit, chosen), True
    table = patients.assign(model=model, probability=probabilities)[is_scored]
    if table["probability"].isna().any():
        raise ArithmeticError(f"{model} gave no probability for a patient that it has data for")
    return table.reset_index()[PREDICTION_COLUMNS]


def read_patients(path: Path) -> pd.DataFrame:
    return read_csv(path, {"label": "float64"}).set_index("patient")


def read_predictions(path: Path) -> pd.DataFrame:
    """Imported models also have `score`, the number as it was given."""
    return read_csv(path, dict.fromkeys(("label", "probability", "score"), "float64"))
