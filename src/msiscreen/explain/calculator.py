"""A logistic model as a calculator: a fragment of HTML that needs no network.

Users' text appears only as escaped HTML. The script is fixed, and reads numbers from attributes.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import pandas as pd

from msiscreen.ensembles.stacking import MARGIN
from msiscreen.explain.variables import Reading, Variable
from msiscreen.explain.wording import quantity

FORM = (
    "display:grid;grid-template-columns:repeat(auto-fill,minmax(min(13rem,100%),1fr));"
    "gap:.6rem 1rem;align-items:end;overflow-wrap:anywhere"
)
FIELD = "display:block;width:100%;box-sizing:border-box;font:inherit;padding:.2rem"
SCRIPT = """(form => {
  const riskOf = logit => 1 / (1 + Math.exp(-logit));
  const logitOf = (risk, margin) => Math.log((risk + margin) / (1 - risk + margin));
  const mapped = (score, map) => {
    const inside = Math.min(1, Math.max(0, score));
    unusual ||= map.are_shares && Math.abs(score - inside) > 0;
    if (map.are_shares) score += logitOf(inside, map.margin) - inside;
    return riskOf(map.risk.intercept + map.risk.slope * score);
  };
  let unusual;
  const update = () => {
    const site = form.querySelector("[data-site]");
    let logit = Number(form.dataset.intercept), complete = !site || site.value !== "";
    unusual = false;
    for (const field of form.querySelectorAll("select:not([data-site])")) {
      complete &&= field.value !== "";
      logit += Number(field.value);
    }
    for (const field of form.querySelectorAll("input")) {
      const term = JSON.parse(field.dataset.term);
      let value = field.valueAsNumber;
      complete &&= field.validity.valid;
      unusual ||= value < term.least || value > term.most;
      if ("absent" in term) {
        const given = term.imported ? mapped(value, term.imported) : value / 100;
        value = logitOf(field.value === "" ? term.absent : given, term.margin);
      }
      const [scale, offset] = term.sites?.[site.value] ?? [1, 0];
      value = Math.max(term.low ?? -Infinity, scale * value + offset);
      logit += term.coefficient * Math.min(term.high ?? Infinity, value);
    }
    const risk = riskOf(logit), output = form.querySelector("output");
    output.dataset.probability = complete ? risk : "";
    output.textContent = !complete ? "Fill in each field with a valid value." :
      `Risk: ${risk < 0.0005 ? "<0.1" : risk >= 0.9995 ? ">99.9" : (100 * risk).toFixed(1)}%` +
      (unusual ? ". A value lies outside those of the training patients: check its unit." : "");
  };
  form.addEventListener("input", update);
  form.addEventListener("submit", event => event.preventDefault());
  update();
})(document.currentScript.previousElementSibling);"""


def calculator(reading: Reading, training: pd.Index) -> str:
    formula = reading.model.facts["formula"]
    sites, adjustments = _harmonisation(reading)
    fields = []
    if sites:
        options = [*enumerate(sites), (len(sites), "another site")]
        fields.append(_label("site", _select(options, "data-site")))
    for variable in reading.variables:
        terms = [formula["terms"][at] for at in variable.block]
        if variable.levels:
            worth = [term["coefficient"] for term in terms]
            fields.append(_label(variable.name, _select(zip(worth, variable.levels, strict=True))))
        else:
            term = {key: value for key, value in terms[0].items() if key != "term"}
            if variable.column in adjustments:
                term["sites"] = adjustments[variable.column]
            fields.append(_number(reading, variable, term, training))
    return (
        f'<form class="calculator" data-intercept="{formula["intercept"]!r}" style="{FORM}">'
        + "".join(fields)
        + '<output aria-live="polite" style="grid-column:1/-1;font-weight:600"></output></form>'
        + f"<script>{SCRIPT}</script>"
    )


def _harmonisation(reading: Reading) -> tuple[Sequence[str], dict[str, Any]]:
    """ComBat's sites, and each column's scale and offset at each of them."""
    step = dict(reading.model.steps).get("harmonise")
    if step is None or not step.columns_:
        return [], {}
    combat = step.combat_
    return list(combat.sites_), {
        column: [
            [scale[at], offset[at]]
            for scale, offset in zip(combat.scale_, combat.offset_, strict=True)
        ]
        for at, column in enumerate(step.columns_)
        if len(combat.sites_)
    }


def _number(
    reading: Reading, variable: Variable, term: Mapping[str, Any], training: pd.Index
) -> str:
    if variable.member:
        more = {"absent": reading.model.facts["neutral"][variable.member], "margin": MARGIN}
        name, rules = f"{variable.name} (%)", 'min="0" max="100" placeholder="empty if not done"'
        if to_risk := reading.imported.get(variable.member):
            more["imported"] = to_risk
            name, rules = f"{variable.member} score", 'placeholder="empty if not done"'
    else:
        seen = reading.values(variable)[training]
        more = {"least": float(seen.min()), "most": float(seen.max())}
        hint = " to ".join(map(quantity, more.values()))
        name, rules = variable.name, f'required placeholder="{hint}"'
    data = escape(json.dumps({**term, **more}))
    return _label(
        name, f'<input type="number" step="any" {rules} data-term="{data}" style="{FIELD}">'
    )


def _select(options: Iterable[tuple[float, str]], mark: str = "") -> str:
    items = "".join(f'<option value="{at!r}">{escape(text)}</option>' for at, text in options)
    return f'<select {mark} style="{FIELD}"><option value=""></option>{items}</select>'


def _label(name: str, field: str) -> str:
    return f"<label><span>{escape(name)}</span>{field}</label>"
