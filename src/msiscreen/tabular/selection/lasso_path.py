"""The binomial LASSO along a falling penalty, after Friedman, Hastie and Tibshirani (2010).

It minimises −loglik / n + penalty × Σ|coefficient|, with a free intercept.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from scipy.special import logit

from msiscreen.evaluation.risk import Floats
from msiscreen.tabular.selection.base import Flags, standardised, varies

MOST_NEWTON_STEPS = 50
MOST_SWEEPS = 2000


class LassoPath:
    """The solution for standardised columns. Each `move_to` starts from the one before."""

    def __init__(self, X: Floats, positive: Flags) -> None:
        self.columns = np.ascontiguousarray(standardised(X).T)
        self.mean, self.spread = X.mean(axis=0), np.where(varies(X), X.std(axis=0), np.inf)
        self.y = positive.astype(np.float64)
        self.coef = np.zeros(len(self.columns))
        self.intercept = float(logit(self.y.mean()))
        self.gradient = self.columns @ (self.y - self.y.mean()) / len(X)
        self.penalty = float(np.abs(self.gradient).max())  # the lowest that keeps nothing

    def move_to(self, penalty: float, tolerance: float = 1e-7) -> None:
        # The strong rule (Tibshirani et al. 2012) guesses the columns that may enter.
        working = (self.coef != 0) | (np.abs(self.gradient) > 2 * penalty - self.penalty)
        while True:
            self.intercept, residuals = _descend(
                self.columns,
                np.flatnonzero(working),
                self.y,
                self.coef,
                self.intercept,
                penalty,
                tolerance,
            )
            self.gradient = self.columns @ residuals / len(residuals)
            missed = ~working & (np.abs(self.gradient) > penalty)
            if not missed.any():
                break
            working |= missed
        self.penalty = penalty

    def logits(self, X: Floats) -> Floats:
        used = np.flatnonzero(self.coef)
        scaled = (X[:, used] - self.mean[used]) / self.spread[used]
        return np.asarray(self.intercept + scaled @ self.coef[used])


def _compiled(function: Callable[..., Any]) -> Any:
    """On import, so that an installation can compile ahead."""
    types = "(f8[:, ::1], intp[::1], f8[::1], f8[::1], f8, f8, f8)"
    # Sums may be reordered, so that the processor can take several terms at once.
    flags = {"reassoc", "contract"}
    try:
        return numba.njit(types, cache=True, fastmath=flags)(function)
    except RuntimeError:  # neither the install nor the home folder can be written to
        return numba.njit(types, fastmath=flags)(function)


@_compiled
def _descend(
    columns: Floats,
    working: Any,
    y: Floats,
    coef: Floats,
    intercept: float,
    penalty: float,
    tolerance: float,
) -> tuple[float, Floats]:
    """Newton steps, each solved by coordinate descent over `working`. Changes `coef` in place."""
    n = len(y)
    curvatures = np.empty(len(working))
    logits, weights, residuals = np.empty(n), np.empty(n), np.empty(n)
    settled = False
    for step in range(MOST_NEWTON_STEPS + 1):
        logits[:] = intercept
        for j in working:
            if coef[j] != 0:
                for i in range(n):
                    logits[i] += coef[j] * columns[j, i]
        for i in range(n):
            risk = 1 / (1 + np.exp(-logits[i]))
            residuals[i], weights[i] = y[i] - risk, max(risk * (1 - risk), 1e-5)
        if settled or step == MOST_NEWTON_STEPS:
            break
        total_weight = weights.sum()
        for k, j in enumerate(working):
            curvature = 0.0
            for i in range(n):
                curvature += weights[i] * columns[j, i] ** 2
            curvatures[k] = curvature / n

        everything = True  # sweeps over the columns in the model alternate with full ones
        for sweep in range(MOST_SWEEPS):
            shift = residuals.sum() / total_weight
            intercept += shift
            for i in range(n):
                residuals[i] -= shift * weights[i]
            largest = total_weight / n * shift**2
            for k, j in enumerate(working):
                if curvatures[k] == 0 or not (everything or coef[j] != 0):
                    continue
                pull = 0.0
                for i in range(n):
                    pull += columns[j, i] * residuals[i]
                pull = pull / n + curvatures[k] * coef[j]
                # The margin keeps rounding from admitting a copy of a column in the model.
                excess = abs(pull) - penalty
                new = np.sign(pull) * excess / curvatures[k] if excess > 1e-12 else 0.0
                change = new - coef[j]
                if change != 0:
                    coef[j] = new
                    for i in range(n):
                        residuals[i] -= change * weights[i] * columns[j, i]
                    largest = max(largest, curvatures[k] * change**2)
            if largest < tolerance and everything:
                settled = sweep == 0
                break
            everything = largest < tolerance
    return intercept, residuals
