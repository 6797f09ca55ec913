"""Stores a fitted learner with skops, and loads only the types that a fit can hold."""

import sys
from dataclasses import asdict
from functools import cache
from typing import Any

from msiscreen.evaluation.risk import RiskMap
from msiscreen.study.errors import StudyError, some
from msiscreen.study.fits import StoredFit
from msiscreen.tabular.fitting import RowModel

PART = "learner.skops"
TRUSTED = [
    "msiscreen.tabular.blend.Blend",
    "msiscreen.tabular.boosters.StoredBooster",
    "msiscreen.tabular.choosing.KeptColumns",
    "msiscreen.tabular.combat.ComBat",
    "msiscreen.tabular.sites.SiteHarmoniser",
    "msiscreen.tabular.clipping.FenceClipper",
    "msiscreen.tabular.encoding.ColumnEncoder",
    "msiscreen.tabular.imputation.ChainedImputer",
    "msiscreen.tabular.imputation.MedianImputer",
    "numpy.dtype",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
]


@cache
def _skops() -> Any:
    # skops walks all of scikit-learn, whose vendored array_api_compat would import torch: 1.5 s.
    blocked = "sklearn.externals.array_api_compat.torch"
    is_ours = sys.modules.setdefault(blocked, None) is None  # type: ignore[arg-type]
    try:
        import skops.io
    finally:
        if is_ours:
            del sys.modules[blocked]
    return skops.io


def stored(model: RowModel) -> StoredFit:
    content = _skops().dumps({"steps": model.steps, "estimator": model.estimator})
    return StoredFit({**model.facts, "risk": asdict(model.risk)}, {PART: content})


def restored(fit: StoredFit) -> RowModel:
    try:
        content = _skops().loads(fit.parts[PART], trusted=TRUSTED)
    except _skops().exceptions.UntrustedTypesFoundException:
        types = set(_skops().get_untrusted_types(data=fit.parts[PART])) - set(TRUSTED)
        raise StudyError(
            f"A stored fit holds {some(sorted(types))}, which is never loaded. Fit it again."
        ) from None
    return RowModel(content["steps"], content["estimator"], RiskMap(**fit.facts["risk"]), fit.facts)
