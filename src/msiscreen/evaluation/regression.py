"""Plain logistic regression, with Wald's errors."""

from dataclasses import dataclass

import numpy as np

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats, expit, log_loss

STEPS = 200
# On standardised columns, only separated classes drive a logit so far.
SEPARATED = 20


@dataclass(frozen=True)
class Regression:
    """The intercept comes first. A column that the others determine has NaN."""

    coefficients: Floats
    errors: Floats
    log_likelihood: float
    is_firth: bool

    def logits(self, columns: Floats) -> Floats:
        known = np.nan_to_num(self.coefficients)
        return np.asarray(known[0] + columns @ known[1:])


def fit_logistic(columns: Floats, labels: Labels) -> Regression:
    """By maximum likelihood or, where that has no finite answer, with Firth's penalty."""
    centre, spread = columns.mean(axis=0), columns.std(axis=0)
    spread = np.where(np.ptp(columns, axis=0) > 0, spread, np.inf)
    design = np.column_stack([np.ones(len(labels)), (columns - centre) / spread])
    kept: list[int] = []
    for at in range(design.shape[1]):
        if np.linalg.matrix_rank(design[:, [*kept, at]], tol=1e-7) > len(kept):
            kept.append(at)
    design = design[:, kept]
    found, covariance = _newton(design, labels, firth=False)
    if is_firth := bool(np.abs(design @ found).max() > SEPARATED and covariance.max() > 1e4):
        found, covariance = _newton(design, labels, firth=True)
    to_units = np.diag([1, *1 / spread])
    to_units[0, 1:] = -centre / spread
    coefficients, errors = np.full((2, len(to_units)), np.nan)
    to_units = to_units[np.ix_(kept, kept)]
    coefficients[kept] = to_units @ found
    errors[kept] = np.sqrt(np.diag(to_units @ covariance @ to_units.T))
    likelihood = -len(labels) * log_loss(labels, design @ found)
    return Regression(coefficients, errors, likelihood, is_firth)


def _newton(design: Floats, labels: Labels, firth: bool) -> tuple[Floats, Floats]:
    found = np.zeros(design.shape[1])
    for _ in range(STEPS):
        risk = expit(design @ found)
        weighted = design * (risk * (1 - risk))[:, None]
        covariance = np.linalg.inv(weighted.T @ design + 1e-12 * np.eye(len(found)))
        # Firth's score adds half of each patient's leverage to both outcomes.
        leverage = (weighted @ covariance * design).sum(axis=1) if firth else 0
        step = covariance @ design.T @ (labels - risk + leverage * (0.5 - risk))
        found += step / max(1 + firth, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    return found, np.asarray(covariance, np.float64)
