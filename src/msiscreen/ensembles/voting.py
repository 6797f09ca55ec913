"""Soft, hard and weighted votes among the members that scored a patient."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from msiscreen.evaluation.ranking import Labels
from msiscreen.evaluation.risk import Floats, RiskMap, fit_risk_map, log_loss, logit
from msiscreen.evaluation.thresholds import youden
from msiscreen.study.config.models import Ensemble
from msiscreen.study.fits import StoredFit

FEWEST_OF_A_CLASS = 10


def fit_vote(
    members: pd.DataFrame, labels: "pd.Series[int]", spec: Ensemble, teams: Sequence[Sequence[str]]
) -> StoredFit:
    """`members` has one column of probabilities a member, NaN where it has no data.

    The mean of few members spreads wider than that of many, so each set of members that occurs, and
    each of `teams` (members with the same sources), is mapped to a risk on its own. All maps are at
    the training prevalence, so that having had a scan is no evidence in itself.
    """
    risks, y = members.loc[labels.index, spec.of].to_numpy(), labels.to_numpy(np.int64)
    present = ~np.isnan(risks)
    cutoffs = None
    if spec.method == "hard":
        cutoffs = [youden(y[has], own[has]) for own, has in zip(risks.T, present.T, strict=True)]
    votes = _votes(risks, cutoffs, spec.average)
    weights = np.array(spec.weights or np.ones(len(spec.of)), np.float64)
    if spec.method == "weighted" and spec.weights is None:
        weights = _search_weights(votes, y, spec.average)
    on_logits = cutoffs is None and spec.average == "probability"
    maps = {"any": fit_risk_map(_tally(votes, weights, on_logits), y)}
    for chosen in [*np.unique(present, axis=0), *(np.isin(spec.of, team) for team in teams)]:
        have = present[:, chosen].all(axis=1)
        if chosen.any() and np.bincount(y[have], minlength=2).min() >= FEWEST_OF_A_CLASS:
            scores = _tally(votes[have][:, chosen], weights[chosen], on_logits)
            maps[_pattern(chosen)] = fit_risk_map(scores, y[have], float(y.mean()))
    return StoredFit(
        {
            "members": spec.of,
            "average": spec.average,
            "cutoffs": cutoffs,
            "weights": (weights / weights.sum()).tolist(),
            "risks": {pattern: asdict(risk) for pattern, risk in maps.items()},
        }
    )


def predict_vote(fit: StoredFit, members: pd.DataFrame) -> Floats:
    facts = fit.facts
    risks = members[facts["members"]].to_numpy()
    votes = _votes(risks, facts["cutoffs"], facts["average"])
    on_logits = facts["cutoffs"] is None and facts["average"] == "probability"
    scores = _tally(votes, np.array(facts["weights"]), on_logits)
    patterns, which = np.unique(~np.isnan(risks), axis=0, return_inverse=True)
    for position, pattern in enumerate(patterns):
        risk = RiskMap(**facts["risks"][_nearest(pattern, facts["risks"])])
        scores[which.ravel() == position] = risk(scores[which.ravel() == position])
    return scores


def _pattern(present: np.ndarray) -> str:
    return "".join("01"[int(flag)] for flag in present)


def _nearest(present: np.ndarray, known: Iterable[str]) -> str:
    """The largest set with a map among the members present. Fewer members err towards caution."""
    within = [
        pattern
        for pattern in sorted(known)
        if pattern != "any"
        and all(has or flag == "0" for has, flag in zip(present, pattern, strict=True))
    ]
    return max(within, key=lambda pattern: pattern.count("1"), default="any")


def _votes(risks: Floats, cutoffs: Sequence[float] | None, average: str) -> Floats:
    if cutoffs is not None:
        return np.where(np.isnan(risks), np.nan, risks >= np.array(cutoffs))
    return logit(risks) if average == "logit" else risks


def _tally(votes: Floats, weights: Floats, to_logit: bool) -> Floats:
    mean = np.nansum(votes * weights, axis=1) / (~np.isnan(votes) * weights).sum(axis=1)
    return logit(np.clip(mean, 0, 1)) if to_logit else np.asarray(mean)


def _search_weights(votes: Floats, y: Labels, average: str) -> Floats:
    """The weights with the least log loss once calibrated, drawn towards equal by a prior."""
    from scipy.optimize import minimize

    start = fit_risk_map(_tally(votes, np.ones(votes.shape[1]), average == "probability"), y)

    def cost(point: Floats) -> float:
        scores = _tally(votes, np.exp(point[2:]), average == "probability")
        fit = len(y) * log_loss(y, point[0] + np.exp(point[1]) * scores)
        return fit + float(point[1:] @ point[1:]) / 2

    point = np.array([start.intercept, np.log(start.slope), *np.zeros(votes.shape[1])])
    bounds = [(None, None)] + [(-8, 8)] * (len(point) - 1)
    return np.asarray(np.exp(minimize(cost, point, method="L-BFGS-B", bounds=bounds).x[2:]))
