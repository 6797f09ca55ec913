"""Finds columns that restate the label, as mismatch-repair stains and mutation counts do."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from msiscreen.audits.finding import Finding
from msiscreen.evaluation.differences import two_sided
from msiscreen.evaluation.ranking import Labels, auroc
from msiscreen.evaluation.risk import Floats
from msiscreen.report.wording import counted

AUDIT = "Columns that restate the label"
TOO_GOOD = 0.95
# Among thousands of columns and few patients, some come that close by chance.
CHANCE = 0.01
MOST_NAMED = 5


def restating(rows: pd.DataFrame, labels: "pd.Series[Any]") -> Iterator[tuple[str, str]]:
    """Each such column, with how it gives the label away."""
    shared = rows.index.intersection(labels.index)
    truth, limit = labels[shared].to_numpy(np.int64), CHANCE / max(1, rows.shape[1])
    if len(set(truth)) < 2:
        return
    for name, column in rows.loc[shared].items():
        has, is_number = column.notna().to_numpy(), pd.api.types.is_numeric_dtype(column)
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        values = column.to_numpy(np.float64) if is_number else _others_rate(codes, truth)
        if area := _separation(truth[has], values[has], limit, is_number):
            yield str(name), f"it alone has an AUROC of {area:.2f}"
        elif _marks_positives(has.astype(np.int64), truth, limit):
            yield str(name), "whether it is filled in marks most positives and hardly anyone else"
        elif _marks_positives(codes, truth, limit):
            yield str(name), "one of its values marks most positives and hardly anyone else"


def audit_columns(sources: Mapping[str, pd.DataFrame], labels: "pd.Series[Any]") -> list[Finding]:
    found = [
        f"the column '{name}' of {source} seems to restate the label ({how})"
        for source, rows in sources.items()
        for name, how in restating(rows, labels)
    ]
    if not found:
        checked = counted(sum(rows.shape[1] for rows in sources.values()), "column")
        passed = Finding(AUDIT, "passed", f"Of the {checked} in tables, none restates the label.")
        return [passed] if sources else []
    more = f"; so do {len(found) - MOST_NAMED} more" if len(found) > MOST_NAMED else ""
    text = "; ".join(found[:MOST_NAMED]) + more
    advice = "remove any that is known only once the laboratory test is done"
    return [Finding(AUDIT, "serious", f"{text[0].upper()}{text[1:]}: {advice}.")]


def _others_rate(codes: Labels, truth: Labels) -> Floats:
    """The share of positives among a category's other patients, so a rare one cannot fit."""
    sizes, positives = np.bincount(codes)[codes], np.bincount(codes, truth)[codes]
    return np.asarray((positives - truth + truth.mean()) / sizes)


def _separation(truth: Labels, values: Floats, limit: float, either_way: bool) -> float | None:
    area = auroc(truth, values)
    area = max(area, 1 - area) if either_way else area
    if not area >= TOO_GOOD:
        return None
    pairs = truth.sum() * (1 - truth).sum()
    return (
        area if two_sided((area - 0.5) * np.sqrt(12 * pairs / (len(truth) + 1))) < limit else None
    )


def _marks_positives(codes: Labels, truth: Labels, limit: float) -> bool:
    """A lost MLH1 stain misses a third of the positives, but is nearly never wrong."""
    sizes, positives = np.bincount(codes), np.bincount(codes, truth)
    best = int(positives.argmax())
    hits, size = positives[best], sizes[best]
    is_sure = hits >= truth.sum() / 2 and hits >= 0.9 * size
    is_rare_otherwise = size - hits <= (1 - TOO_GOOD) * (1 - truth).sum()
    return bool(is_sure and is_rare_otherwise and bdtrc(hits - 1, size, truth.mean()) < limit)
