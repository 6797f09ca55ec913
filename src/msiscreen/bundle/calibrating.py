"""Fits a bundle's probability scale and rule-out thresholds to labelled patients of a site."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from msiscreen.bundle import rules
from msiscreen.bundle.card import result_in_words, rule_in_words
from msiscreen.bundle.manifest import NOTICE, Manifest, Result, Rule, Usual
from msiscreen.bundle.opening import Opened
from msiscreen.bundle.patients import Patients
from msiscreen.bundle.scoring import Scored, calls, commonest
from msiscreen.bundle.sketch import trained_among
from msiscreen.bundle.usual import FEWEST_FOR_A_MEDIAN, describe
from msiscreen.evaluation.ranking import auroc_estimate
from msiscreen.evaluation.risk import RiskMap, fit_risk_map, logit
from msiscreen.report.wording import counted
from msiscreen.study.config.study import RuleOut, Target
from msiscreen.study.errors import StudyError, some
from msiscreen.study.labels import read_labels
from msiscreen.study.spreadsheet import each
from msiscreen.study.values import fold

FEWEST_OF_A_CLASS = 5


def labels_of(manifest: Manifest, patients: Patients, label: Target) -> "pd.Series[float]":
    """Of the labelled patients. Finds what is amiss before any file is read."""
    table, sites = patients.table, patients.evidence.sites
    try:
        labels = read_labels(table, manifest.target, label, sites.index).dropna()
    except StudyError as error:
        hint = "To calibrate on other words for the label, give --label, --positive and --negative."
        raise StudyError(*error.args, hint) from None
    if labels.empty:
        raise StudyError(
            f"{table.path}: no patient has a label in {some(label.columns)}. Add some."
        )
    if manifest.site and len(nowhere := labels.index[sites[labels.index] == ""]):
        raise StudyError(
            f"{table.place(nowhere[0])}: the site is unknown. Fill in '{manifest.site}', or give "
            "--site NAME."
        )
    return labels


def calibrate(
    bundle: Opened,
    scored: Scored,
    labels: "pd.Series[float]",
    promise: RuleOut,
    prevalence: float | None = None,
) -> tuple[Manifest, str]:
    """The rules of other sites stay, and so do a site's own for other sets of sources."""
    manifest = bundle.manifest
    table = rules.judged(manifest.rules, scored.table).join(labels.rename("label"), how="inner")
    if table.empty:
        raise StudyError("No labelled patient could be scored. `msiscreen predict` says why.")
    _refuse_training_patients(bundle, scored, table.index)
    called = calls(manifest, scored).set_index("patient").loc[table.index]
    table["is_below"] = called["call"] == rules.RULED_OUT
    new, lines = manifest, [f"{NOTICE}."]
    if left := len(scored.evidence.patients) - len(table):
        lines.append(f"Left out, with no label or no usable data: {counted(left, 'patient')}.")
    if warnings := list(commonest(called["warnings"])):
        lines += ["Before calibration, `predict` would warn:", *warnings]
    for key, own in table.sort_index().groupby(each(table["site"], fold)):
        site = own["site"].iloc[0]
        found = list(_rules(own, site, promise, prevalence))
        before = _result(f"{site or 'The unnamed site'}, before calibration", own)
        new = _with_site(new, str(key), found, _usual(scored, own.index), before)
        lines += ["", *_report(before, found, own, prevalence)]
        if any(key in map(fold, rule.sites) for rule in manifest.rules if not rule.is_guaranteed):
            lines.append("The model learnt at this site. A guarantee needs all of these to be new.")
    return new, "\n".join(lines)


def _refuse_training_patients(bundle: Opened, scored: Scored, patients: pd.Index) -> None:
    for name, member in bundle.manifest.members.items():
        risks = bundle.scorers[name].risks_alone(scored.evidence).reindex(patients).dropna()
        if member.sketch is not None and (count := trained_among(member.sketch, risks)):
            raise StudyError(
                f"About {count} of these {len(patients)} patients trained {name}, so a threshold "
                "set on them would promise too much. Leave out those who are `cv` in the study's "
                f"splits/{bundle.manifest.target}.csv."
            )


def _scale(rows: pd.DataFrame, prevalence: float | None) -> RiskMap | None:
    if np.bincount(rows["label"].astype(int), minlength=2).min() < FEWEST_OF_A_CLASS:
        return None
    return fit_risk_map(logit(rows["risk"]), rows["label"], prevalence, near_logits=True)


def _rules(
    own: pd.DataFrame, site: str, promise: RuleOut, prevalence: float | None
) -> Iterator[Rule]:
    """Each set of sources has its own threshold, and its own scale if it has the patients.

    The threshold is on the model's own risk, which owes nothing to these patients.
    """
    shared = _scale(own, prevalence) or RiskMap()
    for _, group in own.groupby("sources"):
        scale = _scale(group, prevalence) or shared
        rule = rules.set_rule(group, promise, "calibration", [site])
        yield rule.model_copy(update={"intercept": scale.intercept, "slope": scale.slope})


def _usual(scored: Scored, patients: pd.Index) -> dict[str, Usual]:
    own = {name: rows[rows.index.isin(patients)] for name, rows in scored.evidence.rows.items()}
    return {name: describe(rows) for name, rows in own.items() if len(rows) >= FEWEST_FOR_A_MEDIAN}


def _with_site(
    manifest: Manifest, key: str, found: list[Rule], usual: dict[str, Usual], result: Result
) -> Manifest:
    renewed = [([key], rule.sources) for rule in found]
    kept = [
        rule
        for rule in manifest.rules
        if not rule.is_guaranteed or (list(map(fold, rule.sites)), rule.sources) not in renewed
    ]
    usual_at = {**manifest.usual_at, key: manifest.usual_at.get(key, {}) | usual}
    results = [*manifest.results, result]
    return manifest.model_copy(
        update={"rules": kept + found, "usual_at": usual_at, "results": results}
    )


def _result(where: str, rows: pd.DataFrame) -> Result:
    labels = rows["label"].to_numpy(np.int64)
    return rules.result_of(where, rows, auroc_estimate(labels, rows["probability"].to_numpy()))


def _report(
    before: Result, found: list[Rule], own: pd.DataFrame, prevalence: float | None
) -> Iterator[str]:
    yield result_in_words(before)
    if _scale(own, prevalence):
        after = rules.judged(found, own)["probability"]
        briers = [((risks - own["label"]) ** 2).mean() for risks in (own["probability"], after)]
        yield (
            f"The scale is refitted: the mean risk is now {after.mean():.1%}, and the Brier score "
            f"goes from {briers[0]:.3f} to {briers[1]:.3f} on these same patients."
        )
    else:
        yield f"The scale is the model's own: refitting needs {FEWEST_OF_A_CLASS} of each label."
    for rule in sorted(found, key=lambda rule: -rule.positives):
        yield rule_in_words(rule)
    if any(rule.threshold for rule in found):
        below = rules.judged(found, own)["is_below"]
        missed = counted(int(own.loc[below, "label"].sum()), "positive")
        yield f"Of these {len(own)} patients, {below.sum()} are below a threshold, with {missed}."
