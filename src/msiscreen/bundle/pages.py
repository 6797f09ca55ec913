"""A page for each patient: the risk, each source's part in it, SHAP values and heat maps."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from msiscreen.bundle import rules
from msiscreen.bundle.card import rule_in_words
from msiscreen.bundle.evidence import Evidence
from msiscreen.bundle.image_members import OnImages
from msiscreen.bundle.manifest import NOTICE
from msiscreen.bundle.members import Learner, Stack
from msiscreen.bundle.opening import Opened
from msiscreen.bundle.scoring import Scored
from msiscreen.evaluation.risk import RiskMap, expit, logit
from msiscreen.explain.contributions import PER, Contributions, contributions
from msiscreen.explain.variables import Reading
from msiscreen.explain.wording import percent
from msiscreen.pipeline.picturing import picture_names
from msiscreen.study.outputs import replacing
from msiscreen.study.progress import Progress

MOST_FEATURES = 8


def write_pages(bundle: Opened, scored: Scored, found: pd.DataFrame, folder: Path) -> None:
    loader = jinja2.PackageLoader("msiscreen.bundle", "forms")
    forms = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    forms.filters["percent"] = percent
    page, manifest, evidence = forms.get_template("patient.html"), bundle.manifest, scored.evidence
    without = {
        name: bundle.score(evidence.without(name, manifest.members)) for name in manifest.sources
    }
    rule_of = {
        patient: rule
        for patients, rule in rules.applied(manifest.rules, scored.table)
        for patient in patients
    }
    shap = {name: dict(_shap(bundle, name, evidence)) for name in reversed(manifest.members)}
    names = picture_names((patient, "") for patient in found["patient"])
    progress = Progress("pages", len(found))
    for name, row in zip(names, found.to_dict("records"), strict=True):
        patient, rule = row["patient"], rule_of.get(row["patient"])
        scale = RiskMap(rule.intercept, rule.slope) if rule else RiskMap()
        text = page.render(
            row,
            manifest=manifest,
            heading=NOTICE,
            rule=rule_in_words(rule) if rule else "",
            is_rescaled=scale != RiskMap(),
            sources=[
                (source, float(scale(logit(risks[patient]))) if patient in risks.index else None)
                for source, risks in without.items()
                if source in row["sources_used"].split("+")
            ],
            members=[
                (member, manifest.members[member].about, risks.get(patient))
                for member, risks in evidence.risks.items()
                if member != manifest.model
            ],
            charts=[
                _chart(one, own[patient], patient) for one, own in shap.items() if patient in own
            ],
            pictures=[
                (base64.b64encode(path.read_bytes()).decode(), caption)
                for path, caption in scored.pictures.get(patient, [])
            ],
        )
        with replacing(folder / f"{name}.html") as partial:
            partial.write_text(text, encoding="utf-8")
        progress.advance()


def _shap(bundle: Opened, name: str, evidence: Evidence) -> Iterator[tuple[str, Contributions]]:
    """Against the bundle's synthetic rows. An embedding's columns would tell no one anything."""
    scorer, case = bundle.scorers[name], bundle.manifest.members[name].case
    if not isinstance(scorer, Learner) or isinstance(scorer, OnImages):
        return
    inputs, kinds = (
        scorer.inputs(evidence),
        {bundle.manifest.sources[one].kind for one in scorer.sources},
    )
    if scorer.model.estimator is None or kinds == {"features"}:
        return
    waiting = inputs.index
    while len(waiting):
        chosen = waiting[:PER]
        members = pd.DataFrame(
            {own: evidence.risks[own] for own in scorer.members if isinstance(scorer, Stack)},
            chosen,
        )
        reading = Reading(scorer.model, pd.concat([inputs.loc[chosen], case]), members)
        found = contributions(reading, chosen, case.index)
        yield from ((patient, found) for patient in found.values.index)
        waiting = waiting[len(found.values) :]


def _chart(name: str, found: Contributions, patient: str) -> dict[str, Any]:
    leading = found.leading(MOST_FEATURES, patient)
    values = leading.values.loc[patient]
    words = [
        one.words(own)
        for one, own in zip(leading.variables, leading.shown.loc[patient], strict=True)
    ]
    reach = max(values.abs().max(), 0.5)
    bars = [
        {"name": label, "shown": shown, "value": value, "width": 50 * abs(value) / reach}
        for (label, value), shown in zip(values.items(), [*words, ""], strict=False)
    ]
    ends = {"base": float(expit(found.base)), "risk": float(expit(found.base + values.sum()))}
    return {"name": name, "bars": bars, "is_exact": found.is_exact, **ends}
