"""Keeps the features of a binomial LASSO, its penalty chosen by inner cross-validation."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.model_selection import StratifiedKFold

from msiscreen.evaluation.risk import Floats
from msiscreen.tabular.selection.base import Flags, Indices, SupervisedSelector
from msiscreen.tabular.selection.lasso_path import LassoPath

STEPS = 100
PATIENCE = 15  # steps past the best before the path may be cut short
EXACT = 1e-13


class LassoSelector(SupervisedSelector):
    """As R's cv.glmnet with binomial deviance. A factor is kept if any of its columns is.

    `rule` takes the penalty with the least deviance, or the highest within one standard error of
    it. A given `penalty` (glmnet's lambda) is used with no cross-validation. There are no more
    folds than patients in the smaller class; with only one such patient, nothing is kept.

    `penalties_` is the path, with `coef_path_`, `cv_deviance_` and `cv_error_` along it. It ends
    once the deviance has clearly turned upwards. `coef_` and `intercept_` are those at
    `penalty_`. Coefficients are for standardised columns.
    """

    def __init__(
        self,
        folds: int = 5,
        rule: Literal["min", "1se"] = "min",
        penalty: float | None = None,
        groups: ArrayLike | None = None,
        random_state: int = 0,
    ) -> None:
        self.folds = folds
        self.rule = rule
        self.penalty = penalty
        self.groups = groups
        self.random_state = random_state

    def _select(self, X: Floats, positive: Flags, factors: Indices) -> Flags:
        if self.rule not in ("min", "1se") or (self.penalty is not None and self.penalty <= 0):
            raise ValueError("rule must be 'min' or '1se', and penalty above 0.")
        path = LassoPath(X, positive)
        lowest = 0.01 if len(X) < X.shape[1] else 1e-4  # glmnet's defaults
        penalties = path.penalty * np.geomspace(1, lowest, STEPS)
        smaller_class = int(min(positive.sum(), (~positive).sum()))
        self.cv_deviance_ = self.cv_error_ = np.empty(0)
        if self.penalty is not None:
            penalties = np.append(penalties[penalties > self.penalty], self.penalty)
            chosen = len(penalties) - 1
        elif smaller_class < 2 or path.penalty < 1e-12:
            penalties, chosen = penalties[:1], 0
        else:
            self._cross_validate(X, positive, penalties, min(self.folds, smaller_class))
            penalties, best = penalties[: len(self.cv_error_)], self.cv_deviance_.argmin()
            allowance = self.cv_error_[best] if self.rule == "1se" else 0
            chosen = int(np.argmax(self.cv_deviance_ <= self.cv_deviance_[best] + allowance))

        self.penalties_, self.penalty_ = penalties, float(penalties[chosen])
        self.coef_path_ = np.zeros((len(penalties), X.shape[1]))
        for step, penalty in enumerate(penalties):
            path.move_to(penalty)
            if step == chosen:
                path.move_to(penalty, EXACT)
                self.coef_, self.intercept_ = path.coef.copy(), path.intercept
            self.coef_path_[step] = path.coef
        return np.asarray(self.coef_ != 0)

    def _cross_validate(self, X: Floats, positive: Flags, penalties: Floats, folds: int) -> None:
        splitter = StratifiedKFold(folds, shuffle=True, random_state=self.random_state)
        fits = [
            (LassoPath(X[train], positive[train]), X[test], np.where(positive[test], 1, -1))
            for train, test in splitter.split(X, positive)
        ]
        shares = np.array([len(signs) for *_, signs in fits]) / len(X)
        means: list[float] = []
        errors: list[float] = []
        for step, penalty in enumerate(penalties):
            deviances = np.empty(folds)
            for fold, (path, held_out, signs) in enumerate(fits):
                path.move_to(penalty)
                likelihoods = expit(signs * path.logits(held_out)).clip(1e-5, 1 - 1e-5)
                deviances[fold] = -2 * np.log(likelihoods).mean()
            means.append(float(shares @ deviances))
            errors.append(float(np.sqrt(shares @ (deviances - means[-1]) ** 2 / (folds - 1))))
            # The far end of the path overfits, and would take most of the time.
            best = int(np.argmin(means))
            if step >= best + PATIENCE and means[-1] > means[best] + max(errors[best], 0.05):
                break
        self.cv_deviance_, self.cv_error_ = np.array(means), np.array(errors)
