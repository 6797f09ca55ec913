"""Fits a learner to rows: tuned, and if need be calibrated, in inner folds."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats, RiskMap, fit_risk_map, log_loss, logit
from msiscreen.study.config.models import Learning
from msiscreen.study.errors import StudyError
from msiscreen.tabular.formula import formula
from msiscreen.tabular.learners import PROBABILITY_MARGIN, Learner
from msiscreen.tabular.preparation import Prepared, Steps, prepare, transformed
from msiscreen.tabular.search import candidates, learner_name, learner_of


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
        return self.risk(scores_of(self.estimator, transformed(self.steps, rows)))


def fit_rows(
    rows: pd.DataFrame,
    labels: "pd.Series[int]",
    spec: Learning,
    seed: int,
    second: pd.DataFrame | None = None,
) -> RowModel:
    """Fit to the patients in `labels`. No other row, here or in `second`, is looked at."""
    labels = labels.sort_index()
    # A copy joins the columns into one array, from which each inner fold is cut at once.
    rows, y = rows.loc[labels.index].copy(), labels.to_numpy(np.int64)
    whole = prepare(rows, y, spec, seed, second)
    width = whole.X.shape[1]
    if not width:
        return RowModel(whole.steps, None, RiskMap(float(logit(y.mean()))), whole.facts)
    spec = spec.model_copy(update={"learner": learner_name(spec, width)})
    learner = learner_of(spec, width)
    settings = candidates(learner, spec, seed)
    # Selection overstates the columns that it keeps, and weights or SMOTE change the prevalence.
    is_skewed = spec.select or spec.imbalance != "none" or "class_weight" in settings[0]
    is_risk = learner.gives_risk and not is_skewed
    best, risk = 0, RiskMap()
    if len(settings) > 1 or not is_risk:
        held_out = _inner_scores(rows, y, len(settings), spec, seed, second)
        near = learner.near_logits and not is_skewed
        maps = [RiskMap() if is_risk else fit_risk_map(own, y, None, near) for own in held_out]
        losses = [log_loss(y, to.logits(scores)) for to, scores in zip(maps, held_out, strict=True)]
        best = int(np.argmin(losses))
        risk = maps[best]
    estimator = _fitted(whole, learner, settings[best], spec, seed)
    facts = {**whole.facts, "learner": spec.learner, "chosen": settings[best]}
    if spec.learner == "logistic":
        facts["formula"] = formula(whole, estimator, risk)
    return RowModel(whole.steps, estimator, risk, facts)


def scores_of(estimator: Any, X: Floats) -> Floats:
    if hasattr(estimator, "decision_function"):
        return np.asarray(estimator.decision_function(X), np.float64)
    return logit(estimator.predict_proba(X)[:, 1], PROBABILITY_MARGIN)


def _inner_scores(
    rows: pd.DataFrame,
    y: Labels,
    settings: int,
    spec: Learning,
    seed: int,
    second: pd.DataFrame | None,
) -> Floats:
    """Out-of-fold scores for each setting. Each inner fold is prepared once for all of them."""
    scores = np.full((settings, len(y)), np.nan)
    folds = min(spec.inner_folds, np.bincount(y).min())
    for train, held in StratifiedKFold(folds, shuffle=True, random_state=seed).split(y, y):
        inner = prepare(rows.iloc[train], y[train], spec, seed, second)
        if inner.X.shape[1]:
            X = transformed(inner.steps, rows.iloc[held])
            # A default grid can depend on how many columns this fold kept.
            learner = learner_of(spec, inner.X.shape[1])
            for position, setting in enumerate(candidates(learner, spec, seed)):
                scores[position, held] = _tried(inner, X, learner, setting, spec, seed)
    # A fold that kept no column gives each patient the average score, which tells nothing.
    scored = ~np.isnan(scores[0])
    scores[:, ~scored] = scores[:, scored].mean(axis=1, keepdims=True) if scored.any() else 0
    return scores


def _tried(
    data: Prepared,
    new: Floats,
    learner: Learner,
    setting: dict[str, Any],
    spec: Learning,
    seed: int,
) -> Floats:
    if learner.shortcut and not spec.grid and data.weights is None:
        return learner.shortcut(_configured(learner, setting, seed), data.X, data.y, new)
    return scores_of(_fitted(data, learner, setting, spec, seed), new)


def _configured(learner: Learner, setting: dict[str, Any], seed: int) -> Any:
    return clone(learner.estimator).set_params(**{"random_state": seed, **setting})


def _fitted(
    data: Prepared, learner: Learner, setting: dict[str, Any], spec: Learning, seed: int
) -> Any:
    weights = {} if data.weights is None else {"sample_weight": data.weights}
    try:
        estimator = _configured(learner, setting, seed)
        learner.start(estimator, data.y)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return learner.storable(estimator.fit(data.X, data.y, **weights))
    except MemoryError:
        raise
    except Exception as error:  # Each library has a type of its own for a bad setting.
        if not spec.grid:
            raise
        cause = str(error).strip().splitlines()[0]
        raise StudyError(f"grid: {setting} cannot be fitted. {cause} Correct it.") from None
