"""95% intervals: the bootstrap's draws, exact limits, and the widening for cross-validation."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from msiscreen.evaluation.risk import Floats

DRAWS = 1000
Z = NormalDist().inv_cdf(0.975)

# A value, with the low and high ends of its interval.
Estimate = tuple[float, float, float]


@lru_cache(maxsize=8)
def resamples(patients: int) -> Floats:
    """How often each patient is drawn. The first row is the patients as they are."""
    drawn = np.random.default_rng(0).integers(patients, size=(DRAWS, patients))
    return np.array([np.ones(patients), *(np.bincount(row, minlength=patients) for row in drawn)])


def percentile(values: Floats) -> Estimate:
    """From one value for each row of `resamples`. There is an interval if most draws define it."""
    defined = values[1:][np.isfinite(values[1:])]
    if np.isnan(values[0]) or len(defined) < DRAWS / 2:
        return float(values[0]), np.nan, np.nan
    low, high = np.quantile(defined, [0.025, 0.975])
    return float(values[0]), float(low), float(high)


def exact(hits: float, misses: float) -> Estimate:
    """Clopper and Pearson's interval for a proportion."""
    if not hits + misses:
        return np.nan, np.nan, np.nan
    low = betaincinv(hits, misses + 1, 0.025) if hits else 0.0
    high = betaincinv(hits + 1, misses, 0.975) if misses else 1.0
    return hits / (hits + misses), float(low), float(high)


def widening(folds: "pd.Series[str]") -> float:
    """The factor on a standard error of these rows: 1, unless they are out of fold.

    Folds learn from each other's patients, so their errors are correlated. Nadeau and Bengio's
    correction turns a variance of s² / K into s² (1 / K + 1 / (K − 1)). It is applied here to the
    variance over patients, which is far steadier than that of K folds.
    """
    count = len(set(folds.unique()) - {""})
    return float(np.sqrt(1 + count / (count - 1))) if count > 1 else 1.0


def widened(estimate: Estimate, factor: float, limits: tuple[float, float] = (0, 1)) -> Estimate:
    value, low, high = estimate
    ends = np.clip([value + factor * (low - value), value + factor * (high - value)], *limits)
    return value, float(ends[0]), float(ends[1])


def normal(value: float, error: float) -> Estimate:
    return value, value - Z * error, value + Z * error
