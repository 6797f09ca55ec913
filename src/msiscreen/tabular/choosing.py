"""Runs a model's `select` steps in turn, and records what they chose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats
from msiscreen.study.config.selection import SelectionStep
from msiscreen.study.names import SELECTORS, resolve
from msiscreen.tabular.selection.icc import FEWEST_PAIRS

# The same patients' rows, as first read and as read again.
Readings = tuple[pd.DataFrame, pd.DataFrame]


class KeptColumns:
    """All that scoring needs of the selectors."""

    def __init__(self, positions: np.ndarray) -> None:
        self.positions = positions

    def transform(self, X: Floats) -> Floats:
        return X[:, self.positions]


@dataclass(frozen=True)
class Choice:
    kept: KeptColumns
    record: list[dict[str, Any]]
    notes: list[str]


def choose(
    steps: Sequence[SelectionStep],
    unscaled: Floats,
    scaled: Floats,
    y: Labels,
    names: np.ndarray,
    groups: np.ndarray,
    readings: Readings | None,
    seed: int,
) -> Choice:
    kept, record, notes = np.arange(len(names)), [], []
    for step in steps:
        selector = resolve(SELECTORS[step.step])(groups=groups[kept], **step.settings)
        if "random_state" in selector.get_params():
            selector.set_params(random_state=seed)
        both = {}
        if step.step == "icc":
            if readings is None or len(readings[1]) < FEWEST_PAIRS:
                notes.append(
                    f"icc was skipped: under {FEWEST_PAIRS} training patients were read twice."
                )
                continue
            first, second = (rows.reindex(columns=names[kept]).to_numpy(float) for rows in readings)
            both = {"first": first, "second": second}
        selector.fit((unscaled if step.step == "variance" else scaled)[:, kept], y, **both)
        path = _lasso_path(selector, names[kept]) if step.step == "lasso" else {}
        kept = kept[selector.get_support()]
        record.append({"step": step.step, "kept": len(kept), **path})
        if not len(kept):
            notes.append(
                f"{step.step} kept no column, so every patient gets the training prevalence."
            )
            break
    return Choice(KeptColumns(kept), record, notes)


def _lasso_path(lasso: Any, names: np.ndarray) -> dict[str, Any]:
    entered = np.flatnonzero(lasso.coef_path_.any(axis=0))
    return {
        "penalty": lasso.penalty_,
        "penalties": lasso.penalties_.tolist(),
        "deviance": lasso.cv_deviance_.tolist(),
        "deviance_error": lasso.cv_error_.tolist(),
        "paths": {names[at]: lasso.coef_path_[:, at].round(5).tolist() for at in entered},
    }
