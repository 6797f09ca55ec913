"""Each logistic model's formula, and how often each feature is chosen across folds."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd

from msiscreen.study.fits import FINAL

# Each model's fits by name, as their stored facts.
Fits = Mapping[str, Mapping[str, Mapping[str, Any]]]


def formula_table(fits: Fits) -> pd.DataFrame:
    rows = []
    for model, own in fits.items():
        if formula := own[FINAL].get("formula"):
            intercept = {"term": "(intercept)", "coefficient": formula["intercept"]}
            rows += [{"model": model, **term} for term in [intercept, *formula["terms"]]]
    return pd.DataFrame(rows, columns=["model", "term", "coefficient", "low", "high"])


def selection_table(fits: Fits) -> pd.DataFrame:
    rows = []
    for model, own in fits.items():
        if "selection" in own[FINAL]:
            folds = [facts["columns"] for fit, facts in own.items() if fit != FINAL]
            counts, final = Counter(name for kept in folds for name in kept), own[FINAL]["columns"]
            for name in sorted({*counts, *final}, key=lambda name: (-counts[name], name)):
                rows.append((model, name, counts[name], len(folds), int(name in final)))
    return pd.DataFrame(rows, columns=["model", "feature", "folds_chosen", "folds", "in_final_fit"])
