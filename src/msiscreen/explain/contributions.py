"""SHAP values of a fitted learner or stack, on the log odds of its risk, at a bounded cost."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from msiscreen.evaluation.risk import Floats
from msiscreen.explain.shapley import EXACT_UP_TO, coalitions_needed, leverage, shapley_values
from msiscreen.explain.variables import Reading, Variable
from msiscreen.report.wording import counted

# A model is asked about this many rows, or cells if that is less, for every 200 patients.
ROWS, CELLS, PER = 250_000, 50_000_000, 200
BACKGROUND = (8, 50)
# Past ALL_PLAY variables, only the strongest get a value of their own.
ALL_PLAY, STRONGEST = 40, 20


@dataclass(frozen=True)
class Contributions:
    """A patient's log odds are `base`, plus that patient's row of `values`.

    `values` has a column for each of `variables`, the most important first, and then one for the
    `others` together. `shown` has the variables' own values.
    """

    base: float
    variables: list[Variable]
    others: int
    values: pd.DataFrame
    shown: pd.DataFrame
    is_exact: bool

    @property
    def logits(self) -> "pd.Series[float]":
        return self.base + self.values.sum(axis=1)

    def leading(self, most: int, patient: str | None = None) -> "Contributions":
        """The `most` weightiest variables, for one patient or overall, with the rest as one."""
        named = self.values.iloc[:, : len(self.variables)]
        weight = (named if patient is None else named.loc[[patient]]).abs().mean().to_numpy()
        kept = np.argsort(-weight.round(12), kind="stable")[:most]
        values = self.values.iloc[:, kept]
        if others := self.others + len(self.variables) - len(kept):
            rest = self.values.sum(axis=1) - values.sum(axis=1)
            values = pd.concat([values, rest.rename(counted(others, "other feature"))], axis=1)
        variables = [self.variables[at] for at in kept]
        shown = self.shown.iloc[:, kept]
        return Contributions(self.base, variables, others, values, shown, self.is_exact)


def contributions(
    reading: Reading, patients: pd.Index, training: pd.Index, seed: int = 0
) -> Contributions:
    """Of the first of `patients`, as many as the cost allows, against the `training` patients."""
    variables, known = reading.variables, reading.matrix(training.sort_values())
    if formula := reading.model.facts.get("formula"):
        # Additive, so a variable's value is its own term less that term's mean.
        centre = known.mean(axis=0)
        slopes = reading.model.risk.slope * reading.model.estimator.coef_[0]
        terms = (reading.matrix(patients) - centre) * slopes
        values = np.add.reduceat(terms, [variable.block[0] for variable in variables], axis=1)
        base, others = float(reading.logits(centre[None])[0]), 0
    else:
        known = known[np.argsort(reading.logits(known), kind="stable")]
        budget = min(ROWS, CELLS // known.shape[1])
        variables = _players(reading, known, budget)
        others = len(reading.variables) - len(variables)
        blocks = [variable.block for variable in variables]
        blocks += [np.setdiff1d(range(known.shape[1]), np.concatenate(blocks))] * bool(others)
        pairs = budget * max(len(patients), PER) // PER // coalitions_needed(len(blocks))
        size = min(int(np.clip(pairs // len(patients), *BACKGROUND)), len(known))
        patients = patients[: max(2, pairs // size)]
        # Evenly over the range of risks, which steadies the base value.
        background = known[((np.arange(size) + 0.5) / size * len(known)).astype(int)]
        values = shapley_values(reading.logits, reading.matrix(patients), background, blocks, seed)
        base = float(reading.logits(background).mean())
    shown = pd.concat([reading.values(variable) for variable in variables], axis=1).loc[patients]
    table = pd.DataFrame(values, patients, [one.name for one in variables] + [""] * bool(others))
    is_exact = bool(formula) or len(variables) <= EXACT_UP_TO
    return Contributions(base, variables, others, table, shown, is_exact).leading(len(variables))


def _players(reading: Reading, known: Floats, budget: int) -> list[Variable]:
    variables = reading.variables
    if len(variables) <= ALL_PLAY:
        return variables
    tries = int(np.clip(budget // (4 * len(variables)), 1, 16))
    moves = leverage(reading.logits, known, [variable.block for variable in variables], tries)
    return [variables[at] for at in np.argsort(-moves, kind="stable")[:STRONGEST]]
