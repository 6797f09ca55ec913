"""Fits the steps between a table and a learner, on training patients alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats
from msiscreen.study.config.models import Learning
from msiscreen.study.errors import StudyError
from msiscreen.tabular.clipping import FenceClipper
from msiscreen.tabular.encoding import ColumnEncoder
from msiscreen.tabular.imputation import ChainedImputer, MedianImputer
from msiscreen.tabular.resampling import smote

AUTO_MICE_UP_TO = 150
MICE_UP_TO = 400

Steps = list[tuple[str, Any]]


@dataclass(frozen=True)
class Prepared:
    """The fitted steps, and the training matrix that they give. It may have no columns."""

    steps: Steps
    X: Floats
    y: Labels
    weights: Floats | None
    columns: list[str]
    notes: list[str]


def prepare(rows: pd.DataFrame, y: Labels, spec: Learning, seed: int) -> Prepared:
    encoder = ColumnEncoder(spec.max_missing).fit(rows)
    X, groups, columns = encoder.transform(rows), encoder.groups_, encoder.get_feature_names_out()
    steps: Steps = [("encode", encoder)]
    notes = [
        f"'{name}' is empty for over {spec.max_missing:.0%} of the training patients, and was dropped."
        for name in encoder.too_sparse_
    ]
    if not X.shape[1]:
        notes.append("No column was usable, so every patient gets the training prevalence.")
        return Prepared(steps, X, y, None, [], notes)
    cleaning = [("clip", FenceClipper(spec.clip))] if spec.clip else []
    for name, step in [*cleaning, ("impute", _imputer(spec, groups)), ("scale", StandardScaler())]:
        X = step.fit_transform(X)
        steps.append((name, step))
    if spec.imbalance == "smote":
        X, y = smote(X, y, groups, seed)
    weights = len(y) / (2 * np.bincount(y)[y]) if spec.imbalance == "weights" else None
    return Prepared(steps, X, y, weights, list(columns), notes)


def transformed(steps: Steps, rows: pd.DataFrame) -> Floats:
    X: Any = rows
    for _, step in steps:
        X = step.transform(X)
    return np.asarray(X)


def _imputer(spec: Learning, groups: np.ndarray) -> MedianImputer:
    if spec.impute == "mice" and len(groups) > MICE_UP_TO:
        raise StudyError(
            f"`impute: mice` takes up to {MICE_UP_TO} columns, and a model has {len(groups)}. "
            "Use `impute: median`."
        )
    chained = spec.impute == "mice" or (spec.impute == "auto" and len(groups) <= AUTO_MICE_UP_TO)
    return ChainedImputer(groups) if chained else MedianImputer(groups)
