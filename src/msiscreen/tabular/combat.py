"""ComBat (Johnson, Li and Rabinovic 2007): removes each site's shift and scale from features."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from msiscreen.evaluation.risk import Floats

MOST_ITERATIONS = 200


class ComBat(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Parametric empirical-Bayes ComBat, with no covariates. Labels are never used.

    A row is left as it is if its site is missing, was not seen in training, or had fewer than
    `min_patients` there. Such rows play no part in the fit. The same holds for one feature at a
    site with too few values of it. A feature that fewer than two sites have, or that is constant
    within every site, is left as it is. NaN stays NaN.

    The value x at site `sites_[i]` becomes x × `scale_[i]` + `offset_[i]`.
    """

    def __init__(self, min_patients: int = 5) -> None:
        self.min_patients = min_patients

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, sites: ArrayLike | None = None) -> Self:
        values = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan")
        names, fewest = _names(sites, len(values)), max(self.min_patients, 2)
        found, patients = np.unique(names[names != ""], return_counts=True)
        self.sites_ = found[patients >= fewest]
        shape = len(self.sites_), values.shape[1]
        self.scale_, self.offset_ = np.ones(shape), np.zeros(shape)
        if len(self.sites_) < 2:
            return self

        summaries = [_summary(values[names == site], fewest) for site in self.sites_]
        counts, means, squares = np.stack(summaries, axis=1)
        total = np.maximum(counts.sum(axis=0), 1)
        centre = (counts * means).sum(axis=0) / total
        spread = np.sqrt(squares.sum(axis=0) / total)
        comparable = ((counts > 0).sum(axis=0) > 1) & (spread > 1e-12 * np.abs(means).max(axis=0))
        for site, used in enumerate((counts > 0) & comparable):
            n, mean, sd = counts[site, used], centre[used], spread[used]
            shift, variance = _shrink(
                (means[site, used] - mean) / sd, squares[site, used] / (n - 1) / sd**2, n
            )
            scale = 1 / np.sqrt(np.where(variance > 1e-12, variance, 1))
            self.scale_[site, used] = scale
            self.offset_[site, used] = mean - (mean + shift * sd) * scale
        return self

    def transform(self, X: ArrayLike, sites: ArrayLike | None = None) -> Floats:
        check_is_fitted(self)
        values: Floats = validate_data(
            self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False, copy=True
        )
        names = _names(sites, len(values))
        for site, scale, offset in zip(self.sites_, self.scale_, self.offset_, strict=True):
            values[names == site] = values[names == site] * scale + offset
        return values

    def fit_transform(
        self, X: ArrayLike, y: ArrayLike | None = None, sites: ArrayLike | None = None
    ) -> Floats:
        # scikit-learn's own would pass `sites` to the fit alone.
        return self.fit(X, y, sites).transform(X, sites)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _names(sites: ArrayLike | None, rows: int) -> NDArray[np.str_]:
    """Sites as text, empty where missing. One gap in a column of numbers turns 1 into 1.0."""
    if sites is None:
        return np.full(rows, "")
    if np.shape(sites) != (rows,):
        raise ValueError("sites must have one value for each row.")
    given = np.asarray(sites, dtype=object)
    names = [str(site).removesuffix(".0" if isinstance(site, float) else "") for site in given]
    return np.where(pd.isna(given), "", names)


def _summary(values: Floats, fewest: int) -> Floats:
    """Each column's count, mean and sum of squared deviations; all 0 with too few values."""
    known = ~np.isnan(values)
    known &= known.sum(axis=0) >= fewest
    count = known.sum(axis=0)
    mean = values.sum(axis=0, where=known) / np.maximum(count, 1)
    return np.array([count, mean, np.square(values - mean).sum(axis=0, where=known)])


def _shrink(shifts: Floats, variances: Floats, n: Floats) -> tuple[Floats, Floats]:
    """One site's posterior shifts and variances: the paper's equations 3.1, iterated.

    The priors, normal and inverse gamma, are matched to the moments across features.
    """
    if len(shifts) < 2 or not variances.any():
        return shifts, variances
    prior_shift, shift_spread = shifts.mean(), shifts.var(ddof=1)
    typical = variances.mean()
    shape = 2 + typical**2 / max(variances.var(ddof=1), 1e-12 * typical**2)
    rate = typical * (shape - 1)
    variance = np.maximum(variances, 1e-12)
    for _ in range(MOST_ITERATIONS):
        before, trust = variance, n * shift_spread / (n * shift_spread + variance)
        shift = trust * shifts + (1 - trust) * prior_shift
        squares = (n - 1) * variances + n * (shifts - shift) ** 2
        variance = (rate + squares / 2) / (n / 2 + shape - 1)
        if np.allclose(variance, before, rtol=1e-10, atol=0):
            break
    return shift, variance
