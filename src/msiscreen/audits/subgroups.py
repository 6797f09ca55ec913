"""Performance within sites, sexes, age groups, stages and any named column."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.audits.finding import Finding, Level
from msiscreen.evaluation.differences import holm, two_sided
from msiscreen.evaluation.intervals import exact, widened, widening
from msiscreen.evaluation.predictions import by_model_and_split, by_split, labels_and_ranks
from msiscreen.evaluation.ranking import auroc, auroc_estimate, placements
from msiscreen.evaluation.screening import cells
from msiscreen.evaluation.table_one import as_categories, levels_of
from msiscreen.report.wording import split_phrase
from msiscreen.study.characteristics import AGE
from msiscreen.study.spreadsheet import header_key

AUDIT = "Subgroups"
AGE_CUTS = [50.0, 70.0]
MOST_VALUES = 6
FEWEST_OF_A_CLASS = 5
COLUMNS = [
    *("model", "split", "variable", "level", "n", "positives", "auroc", "low", "high"),
    *("sensitivity", "sensitivity_low", "sensitivity_high"),
    *("specificity", "specificity_low", "specificity_high", "ruled_out", "missed"),
]


def grouped(columns: pd.DataFrame, cv: pd.Index) -> pd.DataFrame:
    """Every column as categories: age cut at 50 and 70, other numbers at the thirds of `cv`."""
    found = {}
    for name, column in columns.items():
        if pd.api.types.is_numeric_dtype(column) and column.nunique() > MOST_VALUES:
            thirds = column.reindex(cv).quantile([1 / 3, 2 / 3]).dropna()
            cuts = sorted({float(f"{cut:.3g}") for cut in thirds})
            found[name] = _cut(column, AGE_CUTS if AGE.fullmatch(header_key(str(name))) else cuts)
        else:
            texts = as_categories(column, most=len(column))
            found[name] = texts.astype(pd.CategoricalDtype(levels_of(texts)))
    return pd.DataFrame(found, index=columns.index)


def subgroup_table(called: pd.DataFrame, groups: pd.DataFrame) -> pd.DataFrame:
    """From predictions with their calls. Sensitivity and specificity are at Youden's cut-off."""
    found = []
    for model, split, rows in by_model_and_split(called):
        (labels, ranks), factor = labels_and_ranks(rows), widening(rows["fold"])
        marks, kept = cells(labels, rows["youden"].to_numpy()), rows["rule_out"].to_numpy()
        for variable, level, inside, _ in _members(rows, groups):
            tp, fp, fn, tn = marks[:, inside].sum(axis=1)
            area = auroc_estimate(labels[inside], ranks[inside], factor)
            shares = *widened(exact(tp, fn), factor), *widened(exact(tn, fp), factor)
            out = labels[inside & ~kept]
            row = model, split, variable, level, inside.sum(), tp + fn
            found.append((*row, *area, *shares, len(out), out.sum()))
    return pd.DataFrame(found, columns=COLUMNS)


def audit_subgroups(own: pd.DataFrame, groups: pd.DataFrame) -> Iterator[Finding]:
    """For one model: each group against the rest of its split, with Holm's correction over all."""
    found = []
    for split, rows in by_split(own):
        labels, ranks = labels_and_ranks(rows)
        for variable, level, *sides in _members(rows, groups):
            counts = [np.bincount(labels[side], minlength=2) for side in sides]
            if np.min(counts) >= FEWEST_OF_A_CLASS:
                area, rest = (auroc(labels[side], ranks[side]) for side in sides)
                # DeLong's variance from the whole split: a small group's own vanishes near 1.
                spreads = np.array([side.var() for side in placements(labels, ranks)])
                variance = (spreads[::-1] / counts).sum()
                z = (area - rest) / (widening(rows["fold"]) * np.sqrt(variance + 1e-12))
                found.append((variable, level, split, area, rest, z, two_sided(z)))
    tests = pd.DataFrame(found, columns=["variable", "level", "split", "area", "rest", "z", "p"])
    tests["adjusted"] = holm(tests["p"].astype(float))
    for name in groups:
        if (mine := tests[tests["variable"] == name]).empty:
            text = f"No two groups of {name} have {FEWEST_OF_A_CLASS} patients of each label"
            yield Finding(AUDIT, "not run", f"{text}, so they cannot be compared.")
            continue
        worst, least = mine.sort_values("z", kind="stable").iloc[0], mine[["p", "adjusted"]].min()
        gap = (
            f"AUROC is {worst['area']:.2f} where {name} is {worst['level']} and "
            f"{worst['rest']:.2f} for the rest, in {split_phrase(worst['split'])}"
        )
        clearest = f"Among groups with {FEWEST_OF_A_CLASS} of each label, the clearest is: {gap}."
        verdicts: list[tuple[bool, Level, str]] = [
            (least["adjusted"] < 0.05, "serious", f"Performance differs by {name}: {gap}."),
            (least["p"] < 0.05, "caution", f"{gap}, which may be chance among so many groups."),
            (True, "passed", f"No difference by {name} exceeds chance. {clearest}"),
        ]
        yield next(Finding(AUDIT, level, text) for holds, level, text in verdicts if holds)


def _cut(column: "pd.Series[Any]", cuts: list[float]) -> "pd.Series[Any]":
    if not cuts:
        return pd.Series(index=column.index, dtype="category")
    inner = [f"{low:g} to under {high:g}" for low, high in pairwise(cuts)]
    names = [f"under {cuts[0]:g}", *inner, f"{cuts[-1]:g} or more"]
    return pd.cut(column, [-np.inf, *cuts, np.inf], right=False, labels=names)


def _members(rows: pd.DataFrame, groups: pd.DataFrame) -> Iterator[tuple[str, str, Any, Any]]:
    """Each group that occurs, with marks for its rows and for those of the other groups."""
    for variable, column in groups.reindex(rows["patient"]).items():
        codes = column.cat.codes.to_numpy()
        for code in np.unique(codes[codes >= 0]):
            level = column.cat.categories[code]
            yield str(variable), level, codes == code, (codes >= 0) & (codes != code)
