"""Tells input that is unlike that of the patients whom the model, or a threshold, was set on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from msiscreen.bundle.evidence import Remark
from msiscreen.bundle.manifest import Source, Usual
from msiscreen.explain.wording import quantity
from msiscreen.study.errors import some
from msiscreen.study.spreadsheet import each
from msiscreen.study.values import fold

LIMITS = ("low fence", "2.5th centile", "97.5th centile", "high fence")
# Fences lie this share of the known range beyond it. An amount that was always above 0 is also
# fenced at a third of its least, or a unit ten times larger would pass.
REACH, SHRUNK = 0.25, 3
# Of many columns a few stray by chance. It takes this share, or one that is far out.
WIDE, STRAY_SHARE, FAR = 30, 0.1, 5
FEWEST_FOR_A_MEDIAN = 20


def describe(rows: pd.DataFrame) -> Usual:
    numbers = rows.select_dtypes("number").dropna(axis=1, how="all")
    low, lower, upper, high = numbers.quantile([0, 0.025, 0.975, 1]).to_numpy(np.float64)
    reach = REACH * (high - low) + 1e-6 * np.abs(high)
    floor = np.maximum(low - reach, np.where(low > 0, low / SHRUNK, -np.inf))
    return Usual(
        names=list(numbers.columns),
        limits=np.array([floor, lower, upper, high + reach]),
        never_empty=list(rows.columns[rows.notna().all()]),
    )


def remarks_on(name: str, source: Source, usual: Usual, rows: pd.DataFrame) -> Iterator[Remark]:
    """For the patients of one site."""
    values = rows[usual.names].to_numpy(np.float64)
    yield from _strays(name, source, usual, values, rows.index)
    yield from _shifts(name, usual, values, rows.index)
    for column, levels in source.levels:
        if column in source.needed:
            texts = rows[column].dropna()
            strange = texts[~each(texts, fold).isin(levels)]
            for text, patients in strange.groupby(strange).groups.items():
                yield Remark(patients, f"{column}: no training patient had '{text}'")
    yield from _gaps(name, usual, rows[source.needed].isna())


def _strays(
    name: str, source: Source, usual: Usual, values: np.ndarray, patients: pd.Index
) -> Iterator[Remark]:
    low, *_, high = usual.limits
    beyond = np.fmax(low - values, values - high)
    if source.is_table and len(low) <= WIDE:
        for at, column in enumerate(usual.names):
            span = f"{quantity(low[at])} to {quantity(high[at])}"
            yield Remark(patients[beyond[:, at] > 0], f"{column} is outside {span}: check its unit")
    elif len(low) <= WIDE:
        yield Remark(
            patients[(beyond > 0).any(axis=1)],
            f"{name}: the images look unlike the training images: check what they show",
        )
    else:
        is_far = ((beyond > FAR * (high - low)) & (usual.limits[1] < usual.limits[2])).any(axis=1)
        hint = "the units" if source.is_table else "the modality, the sequence and the mask"
        yield Remark(
            patients[is_far | ((beyond > 0).mean(axis=1) > STRAY_SHARE)],
            f"{name}: the features are unlike the training patients': check {hint}",
        )


def _shifts(name: str, usual: Usual, values: np.ndarray, patients: pd.Index) -> Iterator[Remark]:
    """A unit whose values overlap the right ones shows only in many patients together."""
    _, lower, upper, _ = usual.limits
    known = (~np.isnan(values)).sum(axis=0)
    one_side = np.maximum((values < lower).sum(axis=0), (values > upper).sum(axis=0))
    shifted = np.flatnonzero((known >= FEWEST_FOR_A_MEDIAN) & (one_side > known / 2))
    if len(shifted) > (STRAY_SHARE * len(lower) if len(lower) > WIDE else 0):
        columns = some([usual.names[at] for at in shifted], 2)
        yield Remark(
            patients[~np.isnan(values[:, shifted]).all(axis=1)],
            f"{name}: most patients of this site are unusual in {columns}",
        )


def _gaps(name: str, usual: Usual, gaps: pd.DataFrame) -> Iterator[Remark]:
    """A gap is filled as in training. A threshold holds for the kind of gaps that it was set on."""
    gaps = gaps[gaps.any(axis=1)]
    patterns, which = np.unique(gaps.to_numpy(bool), axis=0, return_inverse=True)
    for at, pattern in enumerate(patterns):
        empty = list(gaps.columns[pattern])
        text = f"{name}: filled in {some(empty, 3)}"
        new = len(set(empty).intersection(usual.never_empty))
        is_new = new > (STRAY_SHARE * len(pattern) if len(pattern) > WIDE else 0)
        if is_odd := is_new or pattern.mean() > 0.5:
            text += ", which no known patient lacked" if is_new else ", which is most of it"
        yield Remark(gaps.index[which.ravel() == at], text, bars=bool(is_odd))
