"""Whether the `cv` patients whom each model scored, where those are not all, are a fair sample."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from msiscreen.audits.finding import Finding
from msiscreen.evaluation.group_tests import compare_counts
from msiscreen.report.wording import listed

AUDIT = "Patients with each modality"


def audit_coverage(cv: pd.DataFrame, scored: dict[str, pd.Index]) -> Iterator[Finding]:
    """`cv` has each patient's `fold` and `label`, and `scored` each model's patients."""
    partial = {name: cv.index.isin(own) for name, own in scored.items()}
    partial = {name: has for name, has in partial.items() if not has.all()}
    selected, lopsided = [], []
    for name, has in partial.items():
        counts = np.array(
            [np.bincount(cv["label"][own].astype(int), minlength=2) for own in (has, ~has)]
        )
        # Bonferroni's correction.
        if compare_counts(counts)[1] * len(partial) < 0.05:
            inside, outside = counts[:, 1] / counts.sum(axis=1)
            selected.append(f"{name} ({inside:.0%}, against {outside:.0%} of the rest)")
        if cv[has].groupby("fold")["label"].nunique().min() < 2:
            lopsided.append(name)
    if selected:
        text = (
            f"The share of positives is unusual among the patients with data for {listed(selected)}"
        )
        yield Finding(AUDIT, "caution", f"{text}, so those risks may not hold for all patients.")
    if lopsided:
        yield Finding(
            AUDIT,
            "caution",
            f"For {listed(lopsided)}, a fold has patients of only one label. Each fold is scored "
            "at the others' share of positives, so a weak model can then fall below chance.",
        )
    if partial and not (selected or lopsided):
        yield Finding(AUDIT, "passed", "Having a modality says nothing clear of the label.")
