"""Whether a model could score by recognising the hospital. All of it is measured on `cv` rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.audits.finding import Finding
from msiscreen.evaluation.group_tests import compare_counts
from msiscreen.evaluation.predictions import labels_and_ranks
from msiscreen.evaluation.ranking import Labels, auroc
from msiscreen.evaluation.risk import Floats

AUDIT = "Site as a shortcut"
COLUMNS = ["model", "inputs_predict_site", "auroc", "auroc_within_sites", "n"]
FOLDS = 5
FEWEST_AT_A_SITE = 10
RECOGNISED = 0.7
LARGE_DROP = 0.05


def site_predicts_label(sites: Labels, labels: Labels) -> tuple[float, float]:
    """The AUROC of each site's share of positives in the other folds, and p for equal shares."""
    folds, rates = _dealt(labels * (sites.max() + 1) + sites), np.zeros(len(labels))
    for fold in range(FOLDS):
        seen = folds != fold
        sizes, positives = (np.bincount(sites, own) for own in (seen, seen * labels))
        # Two average patients more keep a small site's share near the whole cohort's.
        rates[~seen] = ((positives + 2 * labels[seen].mean()) / (sizes + 2))[sites[~seen]]
    counts = np.array([np.bincount(sites, labels == label) for label in (0, 1)], np.int64)
    return auroc(labels, rates), compare_counts(counts.T)[1]


def inputs_predict_site(inputs: pd.DataFrame, sites: "pd.Series[Any]") -> float:
    """Each larger site against the rest, by cross-validated ridge regression: the mean AUROC."""
    sites = sites[sites.index.intersection(inputs.index)].sort_index()
    codes = pd.factorize(sites)[0]
    large = np.flatnonzero(np.bincount(codes) >= FEWEST_AT_A_SITE)
    if len(large) < 2:
        return np.nan
    columns, folds = _standardised(inputs.loc[sites.index]), _dealt(codes)
    wanted = (codes[:, None] == large).astype(np.int64)
    scores = np.zeros(wanted.shape)
    for fold in range(FOLDS):
        seen = folds != fold
        x, y = columns[seen] - columns[seen].mean(axis=0), wanted[seen] - wanted[seen].mean(axis=0)
        is_wide = x.shape[1] > len(x)
        gram = x @ x.T if is_wide else x.T @ x
        gram += x.shape[1] * np.eye(len(gram))
        weights = x.T @ np.linalg.solve(gram, y) if is_wide else np.linalg.solve(gram, x.T @ y)
        scores[~seen] = (columns[~seen] @ weights).round(9)
    areas = [auroc(truth, own) for truth, own in zip(wanted.T, scores.T, strict=True)]
    return float(np.average(areas, weights=wanted.sum(axis=0)))


def within_sites(labels: Labels, ranks: Floats, sites: Labels) -> float:
    """The AUROC over pairs from one site, which knowing the site cannot help."""
    groups = [sites == site for site in np.unique(sites)]
    pairs = np.array([labels[own].sum() * (1 - labels[own]).sum() for own in groups])
    areas = np.array([auroc(labels[own], ranks[own]) for own in groups])
    return float(np.nansum(areas * pairs) / pairs.sum()) if pairs.any() else np.nan


def shortcut_table(
    predictions: pd.DataFrame, sites: "pd.Series[Any]", recognised: Mapping[str, float]
) -> pd.DataFrame:
    """`sites` is for the `cv` patients who have one, and `recognised` is by model."""
    found = []
    for model, rows in predictions.join(sites, on="patient", how="inner").groupby(
        "model", sort=False
    ):
        labels, ranks = labels_and_ranks(rows)
        inside = within_sites(labels, ranks, pd.factorize(rows["site"])[0])
        found.append((model, recognised[str(model)], auroc(labels, ranks), inside, len(rows)))
    return pd.DataFrame(found, columns=COLUMNS)


def audit_sites(cv: pd.DataFrame, shortcuts: Sequence[Mapping[Any, Any]]) -> Finding:
    """`cv` has the patients with a site, and `shortcuts` the primary model's row, if it has one."""
    if cv["site"].nunique() < 2 or cv["label"].nunique() < 2 or not shortcuts:
        why = "name the column of hospitals as `site`" if cv.empty else "there is only one to learn"
        return Finding(AUDIT, "not run", f"Whether the model leans on the site is unknown: {why}.")
    (own,) = shortcuts
    area, p = site_predicts_label(pd.factorize(cv["site"])[0], cv["label"].to_numpy(np.int64))
    inputs, inside = own["inputs_predict_site"], own["auroc_within_sites"]
    facts = f"the site alone predicts the label with an AUROC of {area:.2f}"
    if not np.isnan(inputs):
        facts += f", the inputs of {own['model']} predict the site with {inputs:.2f}"
    if not np.isnan(inside):
        facts += f", and within sites its AUROC is {inside:.2f} against {own['auroc']:.2f} overall"
    is_linked, is_recognised = p < 0.05 and area > 0.55, inputs >= RECOGNISED
    holds_within = inside > own["auroc"] - LARGE_DROP
    if is_linked and (not holds_within or (is_recognised and area >= RECOGNISED)):
        return Finding(AUDIT, "serious", f"The model may be recognising the hospital: {facts}.")
    if is_linked:
        return Finding(AUDIT, "caution", f"Hospitals differ in their share of positives: {facts}.")
    if is_recognised:
        return Finding(
            AUDIT, "caution", f"The data reveal the hospital, and may shift at a new one: {facts}."
        )
    return Finding(AUDIT, "passed", f"No sign of a shortcut through the hospital: {facts}.")


def _dealt(strata: Labels) -> Labels:
    """Folds of the audit's own, since the study's may keep sites whole."""
    order = np.lexsort((np.random.default_rng(0).permutation(len(strata)), strata))
    return order.argsort() % FOLDS


def _standardised(inputs: pd.DataFrame) -> Floats:
    """Ranks of numbers and marks of categories, each with unit variance."""
    numbers = inputs.select_dtypes("number")
    parts = [numbers.rank(pct=True).fillna(0.5).to_numpy(np.float64)]
    for _, column in inputs.drop(columns=numbers.columns).items():
        parts.append(pd.get_dummies(column).to_numpy(np.float64))
    columns = np.hstack(parts)
    return np.asarray((columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-6))
