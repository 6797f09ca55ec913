"""Logistic models on subsets of factors, fitted quickly and defined for any data."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv
from scipy.special import expit

from msiscreen.evaluation.risk import Floats
from msiscreen.tabular.selection.base import Flags, Indices, columns_of, standardised

# Keeps coefficients finite under separation and unique under collinearity. It moves the AIC of
# an ordinary fit by about 1e-5.
RIDGE = 1e-6
MOST_STEPS = 60


@dataclass(frozen=True)
class Fit:
    factors: frozenset[int]
    columns: Indices
    coef: Floats  # for every column of the design, and 0 outside the model
    aic: float
    rank: int


class LogisticFits:
    """The design is an intercept, then an orthogonal basis of each factor's centred columns."""

    def __init__(self, X: Floats, positive: Flags, factors: Indices) -> None:
        scaled = standardised(X)
        bases = [_basis(scaled[:, columns]) for columns in columns_of(factors)]
        self.widths = np.array([basis.shape[1] for basis in bases])
        self.design = np.vstack([np.ones(len(X)), *(basis.T for basis in bases)])
        self.owners = np.repeat(np.arange(-1, len(bases)), [1, *self.widths])
        self.y, self.signs = positive.astype(float), np.where(positive, -1.0, 1.0)
        self.independent = len(self.design) <= len(X) and _rank(self.design) == len(self.design)

    def columns(self, factors: frozenset[int]) -> Indices:
        inside = np.zeros(len(self.widths) + 1, bool)
        inside[[*factors, -1]] = True
        return np.flatnonzero(inside[self.owners])

    def rank(self, factors: frozenset[int]) -> int:
        columns = self.columns(factors)
        return len(columns) if self.independent else _rank(self.design[columns])

    def fit(self, factors: frozenset[int], near: Fit | None = None) -> Fit:
        """Newton's method with step halving, from `near` if that is better than no model."""
        columns, coef = self.columns(factors), np.zeros(len(self.design))
        design, ridge = self.design[columns], RIDGE * np.eye(len(columns))

        def deviance_at(beta: Floats) -> float:
            loss = np.logaddexp(0, self.signs * (beta @ design)).sum()
            return float(2 * loss + RIDGE * beta @ beta)

        beta, deviance = coef[columns], 2 * len(self.y) * float(np.log(2))
        if near and (warm := deviance_at(near.coef[columns])) < deviance:
            beta, deviance = near.coef[columns], warm
        for _ in range(MOST_STEPS):
            risks = expit(beta @ design)
            gradient = design @ (self.y - risks) - RIDGE * beta
            step = dposv((design * (risks * (1 - risks))) @ design.T + ridge, gradient)[1]
            while (trial := deviance_at(beta + step)) > deviance + 1e-9:
                step /= 2
            beta, gain, deviance = beta + step, deviance - trial, trial
            if gain < 1e-4:  # Newton's next gain would be about the square of this
                break
        coef[columns] = beta
        rank = self.rank(factors)
        return Fit(factors, columns, coef, deviance + 2 * rank, rank)

    def likely_changes(self, fit: Fit) -> Floats:
        """A guess at the change in AIC if each factor left (Wald) or entered (score test)."""
        inside = self.design[fit.columns]
        risks = expit(fit.coef[fit.columns] @ inside)
        weights = risks * (1 - risks)
        covariance = np.linalg.inv((inside * weights) @ inside.T + RIDGE * np.eye(len(inside)))
        shared = self.design @ (inside * weights).T
        unshared = self.design**2 @ weights - ((shared @ covariance) * shared).sum(axis=1)
        changes = 2 - (self.design @ (self.y - risks)) ** 2 / np.maximum(unshared, RIDGE)
        changes[fit.columns] = fit.coef[fit.columns] ** 2 / covariance.diagonal() - 2
        return np.bincount(self.owners[1:], changes[1:], len(self.widths)).astype(float)


def _basis(columns: Floats) -> Floats:
    if columns.shape[1] == 1:
        return columns[:, : int(columns.any())]
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(vectors[:, lengths > 1e-7 * lengths[0]] * np.sqrt(len(columns)))


def _rank(rows: Floats) -> int:
    return int(np.linalg.matrix_rank(rows @ rows.T, hermitian=True, rtol=1e-12))
