"""Sets rule-out thresholds, each for some sites and one set of sources, and makes the calls."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.bundle.evidence import Evidence, Remark
from msiscreen.bundle.manifest import STUDY_SITE, Manifest, Result, Rule
from msiscreen.evaluation import thresholds
from msiscreen.evaluation.risk import RiskMap, logit
from msiscreen.study.config.study import RuleOut
from msiscreen.study.patient_ids import is_among
from msiscreen.study.spreadsheet import each
from msiscreen.study.values import fold

RULED_OUT, TEST = "ruled out", "test"
# A threshold is a positive patient's own risk. Its last digits must not rule out that one's twin.
TIE = 1e-4


def sources_used(members: Mapping[str, Any], evidence: Evidence) -> "pd.Series[str]":
    """For each patient, the sources that reached a model, in order and joined by `+`."""
    used: dict[str, np.ndarray] = {}
    for name, member in members.items():
        is_scored = is_among(evidence.patients, evidence.risks[name].index)
        for source in member.sources:
            has = is_scored & is_among(evidence.patients, evidence.rows[source].index)
            used[source] = used.get(source, False) | has
    joined = np.full(len(evidence.patients), "", object)
    for source in sorted(used):
        joined[used[source]] += f"+{source}"
    return pd.Series([names[1:] for names in joined.tolist()], evidence.patients, object)


def set_rule(group: pd.DataFrame, promise: RuleOut, origin: Any, sites: Sequence[str]) -> Rule:
    """`group` has the `label` and `risk` of patients with the same `sources`."""
    labels, risks = group["label"].to_numpy(np.int64), group["risk"].to_numpy()
    return Rule(
        sites=sorted(sites),
        sources=group["sources"].iloc[0].split("+"),
        origin=origin,
        patients=len(labels),
        positives=int(labels.sum()),
        promise=promise,
        threshold=thresholds.rule_out(labels, risks, promise.sensitivity, promise.confidence),
    )


def study_rules(cv: pd.DataFrame, promise: RuleOut) -> list[Rule]:
    """A threshold rests on positive patients alone, so it holds for the sites that gave some."""
    rules = []
    for _, group in cv.groupby("sources"):
        sites = set(group.loc[group["label"] == 1, "site"]) - {""}
        rules.append(set_rule(group, promise, "cross-validation", list(sites)))
    return sorted(rules, key=lambda rule: -rule.positives)


def applied(rules: Sequence[Rule], scored: pd.DataFrame) -> Iterator[tuple[pd.Index, Rule | None]]:
    """The patients of each `site` and set of `sources`, with the rule that holds for them."""
    holding = {(fold(site), "+".join(rule.sources)): rule for rule in rules for site in rule.sites}
    keys = pd.DataFrame({"site": each(scored["site"], fold), "sources": scored["sources"]})
    for key, places in keys.groupby(["site", "sources"]).indices.items():
        yield scored.index[places], holding.get(key)  # type: ignore[call-overload]


def judged(rules: Sequence[Rule], scored: pd.DataFrame) -> pd.DataFrame:
    """`scored` with `probability`, on its site's scale, and whether it `is_below` a threshold."""
    risks = scored["risk"].to_numpy()
    shown, below = risks.copy(), np.zeros(len(risks), bool)
    for patients, rule in applied(rules, scored):
        if rule:
            at = scored.index.get_indexer(patients)
            if (rule.intercept, rule.slope) != (0, 1):
                shown[at] = RiskMap(rule.intercept, rule.slope)(logit(risks[at]))
            below[at] = logit(risks[at]) < logit(rule.threshold) - TIE
    return scored.assign(probability=shown, is_below=below)


def missing_thresholds(manifest: Manifest, scored: pd.DataFrame) -> Iterator[Remark]:
    known = {fold(site) for rule in manifest.rules for site in rule.sites}
    tuned = {fold(site) for rule in manifest.rules if rule.is_guaranteed for site in rule.sites}
    for patients, rule in applied(manifest.rules, scored):
        site, sources = scored.loc[patients[0], ["site", "sources"]]
        if rule and not rule.threshold:
            yield Remark(patients, f"no threshold for {sources}: {shortfall(rule)}")
        elif rule:
            continue
        elif fold(site) in tuned:
            text = f"this site was not calibrated for the sources {sources}"
            yield Remark(patients, f"{text}: no threshold, and the study's scale of risks")
        elif fold(site) in known:
            yield Remark(patients, f"no threshold for the sources {sources} at this site")
        elif site:
            yield Remark(patients, f"no threshold for the site {site}: run msiscreen calibrate")
        else:
            hint = f"fill in '{manifest.site}'" if manifest.site else None
            hint = hint or f"if these patients are from the study's own, give --site {STUDY_SITE}"
            yield Remark(patients, f"no threshold for an unknown site: {hint}")


def shortfall(rule: Rule) -> str:
    needed = thresholds.positives_needed(rule.promise.sensitivity, rule.promise.confidence)
    if rule.positives >= needed:
        return "a positive patient had a risk of 0"
    return f"it needs {needed} positive patients and had {rule.positives}"


def result_of(where: str, rows: pd.DataFrame, auroc: Sequence[float]) -> Result:
    """`rows` have a `label`, a `probability` and, if that can be told fairly, `is_below`."""
    below = rows.get("is_below")
    return Result(
        where=where,
        patients=len(rows),
        positives=int(rows["label"].sum()),
        auroc=(auroc[0], auroc[1], auroc[2]) if np.isfinite(auroc).all() else None,
        mean_risk=float(rows["probability"].mean()),
        ruled_out=None if below is None else int(below.sum()),
        missed=None if below is None else int(rows.loc[below, "label"].sum()),
    )
