"""Fits the steps between a table and a learner, on training patients alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats
from msiscreen.study.config.models import Learning
from msiscreen.study.errors import StudyError, some
from msiscreen.study.names import SITE
from msiscreen.tabular.choosing import choose
from msiscreen.tabular.clipping import FenceClipper
from msiscreen.tabular.encoding import ColumnEncoder
from msiscreen.tabular.imputation import ChainedImputer, MedianImputer
from msiscreen.tabular.resampling import smote
from msiscreen.tabular.sites import SiteHarmoniser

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
    facts: dict[str, Any]


def prepare(
    rows: pd.DataFrame, y: Labels, spec: Learning, seed: int, second: pd.DataFrame | None = None
) -> Prepared:
    """`second` has second readings for `icc`. Only those of the patients in `rows` are used."""
    steps: Steps = []
    notes: list[str] = []
    table = rows
    if spec.combat:
        steps.append(("harmonise", SiteHarmoniser().fit(rows)))
        table, notes = steps[0][1].transform(rows), steps[0][1].notes(rows[SITE])
    encoder = ColumnEncoder(spec.max_missing).fit(table)
    X, groups, names = encoder.transform(table), encoder.groups_, encoder.get_feature_names_out()
    steps.append(("encode", encoder))
    if encoder.too_sparse_:
        notes.append(
            f"Dropped as empty for over {spec.max_missing:.0%} of the training patients: "
            f"{some(encoder.too_sparse_, 8)}."
        )
    if not X.shape[1]:
        notes.append("No column was usable, so every patient gets the training prevalence.")
        return Prepared(steps, X, y, None, {"columns": [], "notes": notes})
    cleaning = [("clip", FenceClipper(spec.clip))] if spec.clip else []
    for name, step in [*cleaning, ("impute", _imputer(spec, groups))]:
        X = step.fit_transform(X)
        steps.append((name, step))
    scaler = StandardScaler().fit(X)
    # Logits share a scale already. A z-score would blow up a member that says almost nothing.
    scaler.scale_[np.isin(names, spec.logit_columns)] = 1
    unscaled, X = X, scaler.transform(X)
    steps.append(("scale", scaler))
    facts: dict[str, Any] = {}
    if spec.select:
        twice = rows.index.intersection([] if second is None else second.index)
        readings = None if second is None else (rows.loc[twice], second.loc[twice])
        choice = choose(spec.select, unscaled, X, y, names, groups, readings, seed)
        steps.append(("select", choice.kept))
        kept = choice.kept.positions
        X, groups, names = X[:, kept], groups[kept], names[kept]
        facts["selection"], notes = choice.record, notes + choice.notes
    if spec.imbalance == "smote" and X.shape[1]:
        X, y = smote(X, y, groups, seed)
    weights = len(y) / (2 * np.bincount(y)[y]) if spec.imbalance == "weights" else None
    return Prepared(steps, X, y, weights, {**facts, "columns": list(names), "notes": notes})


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
