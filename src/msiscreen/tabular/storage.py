"""Stores a fitted learner with skops, and loads only the types that a fit can hold."""

from dataclasses import asdict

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


def stored(model: RowModel) -> StoredFit:
    from msiscreen.tabular import skops_io

    content = skops_io.dumps({"steps": model.steps, "estimator": model.estimator})
    return StoredFit({**model.facts, "risk": asdict(model.risk)}, {PART: content})


def restored(fit: StoredFit) -> RowModel:
    from msiscreen.tabular import skops_io

    try:
        content = skops_io.loads(fit.parts[PART], trusted=TRUSTED)
    except skops_io.UntrustedTypesFoundException:
        types = set(skops_io.get_untrusted_types(data=fit.parts[PART])) - set(TRUSTED)
        raise StudyError(
            f"A stored fit holds {some(sorted(types))}, which is never loaded. Fit it again."
        ) from None
    return RowModel(content["steps"], content["estimator"], RiskMap(**fit.facts["risk"]), fit.facts)
