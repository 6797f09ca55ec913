"""Writes a logistic model out as a formula in the columns' own units."""

from typing import Any

import numpy as np

from msiscreen.evaluation.risk import RiskMap
from msiscreen.tabular.preparation import Prepared


def formula(data: Prepared, estimator: Any, risk: RiskMap) -> dict[str, Any]:
    """logit(risk) = intercept + Σ coefficient × value, with the value clipped to low and high.

    A category's term is 1 or 0. With ComBat, the values are the harmonised ones.
    """
    steps = dict(data.steps)
    kept = steps["select"].positions if "select" in steps else slice(None)
    slopes = risk.slope * estimator.coef_[0] / steps["scale"].scale_[kept]
    intercept = float(risk.logits(estimator.intercept_[0]) - slopes @ steps["scale"].mean_[kept])
    open_ended = np.full(len(slopes), np.inf)
    low, high = (
        (steps["clip"].low_[kept], steps["clip"].high_[kept])
        if "clip" in steps
        else (open_ended,) * 2
    )
    terms = [
        {"term": name, "coefficient": float(slope)}
        | ({"low": float(bottom), "high": float(top)} if np.isfinite(top) else {})
        for name, slope, bottom, top in zip(data.facts["columns"], slopes, low, high, strict=True)
    ]
    return {"intercept": intercept, "terms": terms}
