"""Ties a fitted learner's matrix back to the spreadsheet: one variable a column, in its units."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.ensembles.stacking import stack_rows
from msiscreen.evaluation.risk import Floats
from msiscreen.explain.wording import percent, quantity
from msiscreen.study.values import fold
from msiscreen.tabular.fitting import RowModel, scores_of
from msiscreen.tabular.preparation import transformed


@dataclass(frozen=True)
class Variable:
    """`block` is its columns of the learner's matrix: one, or one for each of `levels`."""

    column: str
    block: np.ndarray
    levels: list[str]
    member: str | None = None

    @property
    def name(self) -> str:
        return f"{self.member} risk" if self.member else self.column

    def words(self, value: Any) -> str:
        if self.levels:
            return "missing" if pd.isna(value) else str(value)
        return percent(value) if self.member else quantity(value)


@dataclass(frozen=True)
class Reading:
    """A fitted learner with some patients' rows.

    A stack also has its members' risks and, for `imported` ones, the maps from score to risk.
    """

    model: RowModel
    rows: pd.DataFrame
    members: pd.DataFrame = field(default_factory=pd.DataFrame)
    imported: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @classmethod
    def of_stack(
        cls,
        model: RowModel,
        members: pd.DataFrame,
        passed: pd.DataFrame,
        imported: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> "Reading":
        own = members[model.facts["members"]]
        return cls(model, stack_rows(own, passed, model.facts["neutral"]), own, imported or {})

    @cached_property
    def variables(self) -> list[Variable]:
        """Those that reach the learner, in the order of its matrix."""
        if self.model.estimator is None:
            return []
        steps = dict(self.model.steps)
        encoder = steps["encode"]
        groups = encoder.groups_[steps["select"].positions if "select" in steps else slice(None)]
        columns = [*encoder.numbers_, *encoder.levels_]
        members = dict(zip(self.rows.columns, self.members.columns, strict=False))
        return [
            Variable(
                columns[group],
                np.flatnonzero(groups == group),
                self._spelt(columns[group], encoder.levels_),
                members.get(columns[group]),
            )
            for group in np.unique(groups)
        ]

    def values(self, variable: Variable) -> "pd.Series[Any]":
        """As the user knows them: before any filling or scaling, and a member as its risk."""
        return self.members[variable.member] if variable.member else self.rows[variable.column]

    def matrix(self, patients: pd.Index) -> Floats:
        return transformed(self.model.steps, self.rows.loc[patients])

    def logits(self, matrix: Floats) -> Floats:
        """The log odds of the risk that the model reports, calibration included."""
        return self.model.risk.logits(scores_of(self.model.estimator, matrix))

    def _spelt(self, column: str, levels: Mapping[str, list[str]]) -> list[str]:
        if column not in levels:
            return []
        spellings = {fold(text): text for text in sorted(self.rows[column].dropna().unique())}
        return [spellings.get(level, level) for level in levels[column]]
