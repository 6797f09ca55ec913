"""Fits a learner to rows: tuned, and if need be calibrated, in inner folds."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid, StratifiedKFold

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats, RiskMap, fit_risk_map, log_loss, logit
from msiscreen.study.config.models import Learning
from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.names import LEARNERS, resolve
from msiscreen.tabular.learners import Learner
from msiscreen.tabular.preparation import Prepared, Steps, prepare, transformed

# A forest can vote 0 or 1, whose logits would otherwise decide the calibration alone.
PROBABILITY_MARGIN = 0.005


@dataclass(frozen=True)
class RowModel:
    """With no usable column there is no estimator, and `risk` gives the prevalence."""

    steps: Steps
    estimator: Any
    risk: RiskMap
    facts: dict[str, Any]

    def predict(self, rows: pd.DataFrame) -> Floats:
        if self.estimator is None:
            return self.risk(np.zeros(len(rows)))
        return self.risk(_scores(self.estimator, transformed(self.steps, rows)))


def fit_rows(rows: pd.DataFrame, labels: "pd.Series[int]", spec: Learning, seed: int) -> RowModel:
    """Fit to the patients in `labels`. No other row is looked at."""
    labels = labels.sort_index()
    rows, y = rows.loc[labels.index], labels.to_numpy(np.int64)
    whole = prepare(rows, y, spec, seed)
    facts: dict[str, Any] = {"columns": whole.columns, "notes": whole.notes}
    if not whole.columns:
        return RowModel(whole.steps, None, RiskMap(float(logit(y.mean()))), facts)
    learner = learner_of(spec, len(whole.columns))
    settings = candidates(learner, spec)
    is_risk = learner.gives_risk and spec.imbalance == "none" and "class_weight" not in settings[0]
    best, risk = 0, RiskMap()
    if len(settings) > 1 or not is_risk:
        held_out = _inner_scores(rows, y, learner, settings, spec, seed)
        maps = [RiskMap() if is_risk else fit_risk_map(scores, y) for scores in held_out]
        losses = [log_loss(y, to.logits(scores)) for to, scores in zip(maps, held_out, strict=True)]
        best = int(np.argmin(losses))
        risk = maps[best]
    estimator = _fitted(learner, settings[best], whole, seed)
    return RowModel(whole.steps, estimator, risk, {**facts, "chosen": settings[best]})


def learner_of(spec: Learning, columns: int) -> Learner:
    learner: Learner = resolve(LEARNERS[spec.learner])(columns)
    return learner


def candidates(learner: Learner, spec: Learning) -> list[dict[str, Any]]:
    grid = learner.grid if spec.grid is None else spec.grid
    known = learner.estimator.get_params()
    for key in grid:
        if key not in known:
            raise StudyError(f"grid: {spec.learner} has no setting '{key}'. {suggest(key, known)}")
    return list(ParameterGrid(dict(grid)))


def _inner_scores(
    rows: pd.DataFrame,
    y: Labels,
    learner: Learner,
    settings: list[dict[str, Any]],
    spec: Learning,
    seed: int,
) -> Floats:
    """Out-of-fold scores for each setting. Each inner fold is prepared once for all of them."""
    scores = np.empty((len(settings), len(y)))
    folds = min(spec.inner_folds, np.bincount(y).min())
    for train, held in StratifiedKFold(folds, shuffle=True, random_state=seed).split(y, y):
        inner = prepare(rows.iloc[train], y[train], spec, seed)
        if not inner.columns:
            scores[:, held] = logit(y.mean()) if spec.imbalance == "none" else 0
            continue
        X = transformed(inner.steps, rows.iloc[held])
        for position, setting in enumerate(settings):
            scores[position, held] = _scores(_fitted(learner, setting, inner, seed), X)
    return scores


def _fitted(learner: Learner, setting: Mapping[str, Any], data: Prepared, seed: int) -> Any:
    estimator = clone(learner.estimator).set_params(**{"random_state": seed, **setting})
    weights = {} if data.weights is None else {"sample_weight": data.weights}
    try:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return estimator.fit(data.X, data.y, **weights)
    except ValueError as error:
        if all(value in learner.grid.get(key, []) for key, value in setting.items()):
            raise
        raise StudyError(f"grid: {dict(setting)} cannot be fitted. {error} Correct it.") from None


def _scores(estimator: Any, X: Floats) -> Floats:
    if hasattr(estimator, "decision_function"):
        return np.asarray(estimator.decision_function(X), np.float64)
    return logit(estimator.predict_proba(X)[:, 1], PROBABILITY_MARGIN)
