"""Whether the patients bear out what is claimed of the primary model."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtr

from msiscreen.audits.finding import Finding
from msiscreen.evaluation.thresholds import positives_needed
from msiscreen.report.results import TargetResults
from msiscreen.report.wording import counted, listed, percent, split_phrase
from msiscreen.study.config.imported import ImportedModel
from msiscreen.study.config.study import RuleOut

TOO_FEW, FEW = 10, 50
# Risks that are off by a factor of two in their odds.
FAR_OFF = np.log(2)


def audit_size(results: TargetResults, promise: RuleOut) -> Iterator[Finding]:
    audit = "Enough patients"
    if not results.held_out:
        text = "No held-out patient was scored, so all figures come from cross-validation"
        yield Finding(audit, "serious", f"{text} and await an independent check.")
    for split in ["cv", *results.held_out]:
        row = results.row(split)
        fewest, word = min((row.positives, "positive"), (row.n - row.positives, "negative"))
        has = f"{counted(fewest, f'{word} patient')} in {split_phrase(split)}"
        if fewest < TOO_FEW:
            yield Finding(audit, "serious", f"With {has}, its figures support no claim.")
        elif fewest < FEW:
            yield Finding(audit, "caution", f"With only {has}, its figures are rough.")
        else:
            yield Finding(audit, "passed", f"The {has} give a usable estimate.")
        if fewest >= TOO_FEW and row.low <= 0.5:
            text = f"In {split_phrase(split)} the model is not clearly better than chance"
            yield Finding("Better than chance", "serious", f"{text}: AUROC {results.cell(split)}.")
    needed = positives_needed(promise.sensitivity, promise.confidence)
    if (positives := results.row("cv").positives) < needed:
        text = f"Ruling anyone out needs {needed} positive patients in cross-validation"
        yield Finding(audit, "caution", f"{text}, and there are {positives}.")


def audit_rule_out(results: TargetResults, promise: RuleOut) -> Iterator[Finding]:
    audit, aim = "The rule-out threshold on held-out patients", percent(promise.sensitivity)
    usual = results.row("cv", "negative_fraction", "rule_out").value
    for split in results.held_out if results.threshold("rule_out") else []:
        row = results.row(split, "false_negatives", "rule_out")
        missed, positives = int(row.value), row.positives
        text = f"In {split_phrase(split)}, {missed} of {positives} positive patients are ruled out"
        if not positives:
            continue
        if bdtr(positives - missed, positives, promise.sensitivity) < 0.05:
            text += f", clearly short of {aim} sensitivity: do not use the threshold there."
            yield Finding(audit, "serious", text)
        elif positives - missed < promise.sensitivity * positives:
            yield Finding(
                audit, "caution", f"{text}, short of {aim} sensitivity, perhaps by chance."
            )
        elif (spared := results.row(split, "negative_fraction", "rule_out")).high < usual / 2:
            text = (
                f"The rule-out threshold does not carry over to {split_phrase(split)}: it spares "
                f"{spared.value:.0%} of patients the test, against {usual:.0%} in cross-validation."
            )
            yield Finding(audit, "serious", text)
        else:
            yield Finding(audit, "passed", f"{text}, which keeps {aim} sensitivity.")


def audit_risks(results: TargetResults, own: pd.DataFrame) -> Iterator[Finding]:
    """`own` has the primary model's predictions."""
    audit = "Risks on held-out patients"
    for split in results.held_out:
        level, slope = (
            results.row(split, f"calibration_{name}") for name in ("intercept", "slope")
        )
        if np.isnan(level.low):
            continue
        means = own.loc[(own["split"] == split) & own["label"].notna(), ["probability", "label"]]
        predicted, observed = means.mean()
        facts = f"{predicted:.0%} of patients were expected to be positive, and {observed:.0%} were"
        where = f"In {split_phrase(split)}"
        if not level.low <= 0 <= level.high:
            text = f"{where} the risks are too {'high' if level.value < 0 else 'low'}: {facts}."
            yield Finding(audit, "serious" if abs(level.value) > FAR_OFF else "caution", text)
        elif slope.high < 1 or slope.low > 1:
            text = f"{where} the risks are too {'extreme' if slope.value < 1 else 'timid'}"
            yield Finding(audit, "caution", f"{text}: the calibration slope is {slope.value:.2f}.")
        else:
            yield Finding(audit, "passed", f"{where}, {facts}.")


def audit_shuffled(repeats: pd.DataFrame | None) -> Finding:
    audit = "Shuffled labels"
    if repeats is None:
        text = "The fits were not repeated on shuffled labels; `shuffled: {repeats: 10}` does so."
        return Finding(audit, "not run", text)
    own = repeats.groupby("model", sort=False)
    means, n, positives = (own[name].mean() for name in ("auroc", "n", "positives"))
    # Mann and Whitney's variance under chance, which cross-validation about doubles.
    errors = np.sqrt(2 * (n + 1) / (12 * positives * (n - positives)) / own.size())
    if len(leaking := means[means > 0.5 + 3 * errors]):
        names = listed(f"{model} ({mean:.2f})" for model, mean in leaking.items())
        text = f"With the labels shuffled, the AUROC stays above chance for {names}"
        return Finding(audit, "serious", f"{text}, so labels leak into the fit.")
    text = (
        f"With the labels shuffled, no model beats chance (mean AUROC {means.max():.2f} at best)."
    )
    return Finding(audit, "passed", text)


def audit_imported(models: Mapping[str, Any]) -> Iterator[Finding]:
    """`models` are those behind the primary one."""
    imported = {name: own for name, own in models.items() if isinstance(own, ImportedModel)}
    if names := [name for name, own in imported.items() if own.trained_on == "out_of_fold"]:
        yield Finding(
            "Imported scores",
            "caution",
            f"The scores of {listed(names)} were declared to be out of fold, so their models saw "
            "other patients of this study, and only an external cohort is wholly independent.",
        )
