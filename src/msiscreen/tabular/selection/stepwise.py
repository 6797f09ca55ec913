"""Stepwise logistic regression by AIC, as R's MASS::stepAIC."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from msiscreen.evaluation.risk import Floats
from msiscreen.tabular.selection.base import Flags, Indices, SupervisedSelector
from msiscreen.tabular.selection.logistic_fits import Fit, LogisticFits

SHORTLIST = 20


class StepwiseSelector(SupervisedSelector):
    """Adds or drops the factor that lowers the AIC most, until none does.

    "forward" starts from the intercept, and the others from all factors, less those that repeat
    earlier ones. A model has at most one coefficient for every two patients, since with more it
    would separate even random labels (Cover 1965). Where all factors exceed that, "both" starts
    from the intercept, and "backward" from the factors that are strongest alone. Of more than 20
    possible steps, the 20 that Wald and score tests favour are fitted.

    `steps_` gives the first column of each factor that entered or left, in order.
    """

    def __init__(
        self,
        direction: Literal["both", "backward", "forward"] = "both",
        groups: ArrayLike | None = None,
    ) -> None:
        self.direction = direction
        self.groups = groups

    def _select(self, X: Floats, positive: Flags, factors: Indices) -> Flags:
        if self.direction not in ("both", "backward", "forward"):
            raise ValueError("direction must be 'both', 'backward' or 'forward'.")
        fits, room = LogisticFits(X, positive, factors), len(X) // 2
        current = fits.fit(self._start(fits, room))
        steps = []
        while True:
            moves = self._moves(fits, current, room)
            trials = [fits.fit(current.factors ^ {factor}, current) for factor in moves]
            # A factor that repeats those in the model would enter at no cost.
            trials = [
                new for new in trials if new.rank > current.rank or new.factors < current.factors
            ]
            # Rounding makes copies of a column tie, so that the first of them wins.
            best = min(trials, key=lambda trial: round(trial.aic, 6), default=current)
            if best.aic > current.aic - 1e-6:
                break
            (factor,) = best.factors ^ current.factors
            steps.append(np.argmax(factors == factor))
            current = best
        self.steps_, self.aic_ = np.array(steps, dtype=np.intp), current.aic
        return np.isin(factors, list(current.factors))

    def _start(self, fits: LogisticFits, room: int) -> frozenset[int]:
        start: frozenset[int] = frozenset()
        order = np.arange(len(fits.widths))
        crowded = fits.widths.sum() > room
        if self.direction == "forward" or (crowded and self.direction == "both"):
            return start
        if crowded:
            order = np.argsort(fits.likely_changes(fits.fit(start)).round(6), kind="stable")
            room //= 2  # a start that separates the classes says little about what to drop
        rank = 1
        for factor in order.tolist():
            fitting = rank - 1 + fits.widths[factor] <= room
            if fitting and (grown := fits.rank(start | {factor})) > rank:
                start, rank = start | {factor}, grown
        return start

    def _moves(self, fits: LogisticFits, current: Fit, room: int) -> list[int]:
        inside = np.isin(np.arange(len(fits.widths)), list(current.factors))
        may_enter = (fits.widths > 0) & (current.rank - 1 + fits.widths <= room)
        may_enter &= self.direction != "backward"
        moves = np.flatnonzero(np.where(inside, self.direction != "forward", may_enter))
        if len(moves) > SHORTLIST:
            promise = fits.likely_changes(current)[moves].round(6)
            moves = np.sort(moves[np.argsort(promise, kind="stable")[:SHORTLIST]])
        return [int(factor) for factor in moves]
