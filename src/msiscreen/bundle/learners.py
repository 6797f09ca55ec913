"""A fitted learner as names and arrays. Its steps come back as the classes that training uses."""

from dataclasses import asdict
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from msiscreen.bundle.estimators import restore_estimator, shaped
from msiscreen.evaluation.risk import RiskMap
from msiscreen.tabular.choosing import KeptColumns
from msiscreen.tabular.clipping import FenceClipper
from msiscreen.tabular.combat import ComBat
from msiscreen.tabular.encoding import ColumnEncoder
from msiscreen.tabular.fitting import RowModel
from msiscreen.tabular.imputation import ChainedImputer, MedianImputer
from msiscreen.tabular.preparation import Steps
from msiscreen.tabular.sites import SiteHarmoniser

Stored = dict[str, Any]
_FILLS = ("low", "high", "two_valued", "fill")
# Steps on a matrix, in their order: the name in a fit, the class, and its values for each column.
COLUMNWISE: dict[str, tuple[str, Any, tuple[str, ...]]] = {
    "clip": ("clip", FenceClipper, ("low", "high")),
    "median": ("impute", MedianImputer, _FILLS),
    "chained": ("impute", ChainedImputer, (*_FILLS, "mean", "scale")),
    "scale": ("scale", StandardScaler, ("mean", "scale")),
}


def export_learner(model: RowModel) -> Stored:
    from msiscreen.bundle.exporting import export_estimator

    steps, stored = dict(model.steps), dict[str, Any](risk=asdict(model.risk))
    if harmoniser := steps.get("harmonise"):
        combat, columns = harmoniser.combat_, harmoniser.columns_
        stored["harmonise"] = {
            "columns": columns,
            "sites": combat.sites_.tolist() if columns else [],
            **{key: getattr(combat, f"{key}_", np.zeros((0, 0))) for key in ("scale", "offset")},
        }
    encoder = steps["encode"]
    stored["encode"] = {"numbers": encoder.numbers_, "levels": list(encoder.levels_.items())}
    for kind, (name, form, keys) in COLUMNWISE.items():
        if type(steps.get(name)) is form:
            stored[kind] = {key: getattr(steps[name], f"{key}_") for key in keys}
    if "chained" in stored:
        stored["chained"]["coefficients"] = steps["impute"].coefficients_
    if "select" in steps:
        stored["select"] = steps["select"].positions
    if model.estimator is not None:
        stored["estimator"] = export_estimator(model.estimator, len(model.facts["columns"]))
    return stored


def restore_learner(stored: Stored) -> RowModel:
    steps: Steps = []
    if "harmonise" in stored:
        steps.append(("harmonise", _harmoniser(**stored["harmonise"])))
    encoder = _encoder(**stored["encode"])
    steps.append(("encode", encoder))
    names = encoder.get_feature_names_out()
    width = len(names)
    for kind, (name, form, keys) in COLUMNWISE.items():
        if kind in stored:
            step = _fitted(form(), width, **{key: shaped(stored[kind][key], width) for key in keys})
            if kind == "chained":
                step.groups = encoder.groups_
                step.coefficients_ = shaped(stored[kind]["coefficients"], width + 1, width)
            steps.append((name, step))
    if "select" in stored:
        kept = shaped(stored["select"], None, whole_below=width)
        steps.append(("select", KeptColumns(kept)))
        names = names[kept]
    own = stored.get("estimator", {})
    facts = {"columns": list(names), "formula": own.get("form") == "linear"}
    estimator = restore_estimator(own, len(names)) if own else None
    return RowModel(steps, estimator, RiskMap(**stored["risk"]), facts)


def _fitted(step: Any, width: int, **learnt: Any) -> Any:
    vars(step).update({f"{key}_": value for key, value in learnt.items()}, n_features_in_=width)
    return step


def _encoder(numbers: list[str], levels: list[tuple[str, list[str]]]) -> ColumnEncoder:
    encoder = ColumnEncoder()
    encoder.numbers_, encoder.levels_ = numbers, dict(levels)
    widths = np.array([1] * len(numbers) + [len(own) for _, own in levels], int)
    encoder.groups_ = np.repeat(np.arange(len(widths)), widths)
    return encoder


def _harmoniser(columns: list[str], sites: list[str], **learnt: np.ndarray) -> SiteHarmoniser:
    harmoniser = SiteHarmoniser()
    arrays = {key: shaped(learnt[key], len(sites), len(columns)) for key in ("scale", "offset")}
    harmoniser.columns_ = columns
    harmoniser.combat_ = _fitted(ComBat(), len(columns), sites=sites, **arrays)
    return harmoniser
