"""The job that measures, draws and captions a target's sensitivity analyses and its transfer."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from msiscreen.evaluation.sensitivity import areas, correlations, without_influential
from msiscreen.explain.exhibits import Exhibits
from msiscreen.pipeline.rescoring import ALL, DRAWS
from msiscreen.pipeline.shares import RESTING, TUNES
from msiscreen.report.sensitivity import draw_analysis
from msiscreen.study.folds import read_patients, read_predictions


class Analysis(NamedTuple):
    title: str
    caption: str
    x: str = "setting"
    axis: str = ""
    is_curve: bool = False


_DRAWN = f"No model was fitted again. Each point is the mean of {DRAWS} random draws."
_TWIN = "on the patients that both scored. The DeLong tests of the comparisons include the twins."
ANALYSES = {
    "patients": Analysis(
        "AUROC against the number of training patients",
        "Each model was fitted again on nested shares of the cross-validation patients, and scored "
        "the same patients each time. A fold's fit leaves out its own fold of those counted.",
        "patients",
        "Patients to learn from",
        True,
    ),
    "tiles": Analysis(
        "AUROC against images a patient", _DRAWN, "setting", "Images a patient, at most", True
    ),
    "biopsy": Analysis(
        "AUROC from a region of a biopsy's size",
        f"From the stored tiles in one square of one slide. {_DRAWN} Where a slide was sampled, a "
        "real biopsy has more tiles than the table counts. It also shows other tissue.",
        "setting",
        "Side of the region (mm)",
        True,
    ),
    "pooling": Analysis("The pooling rule", "The same image scores by each rule, uncalibrated."),
    "tissue": Analysis("Tumour against other tissue", f"Each model beside its twin, {_TWIN}"),
    "stain": Analysis("Stain normalisation", f"Each model beside its twin, {_TWIN}"),
    "influential": Analysis(
        "Without the most influential patients",
        "A patient's influence is the change in AUROC on leaving them out. Leaving out those at "
        "either end bounds what a few patients can do. It estimates nothing.",
    ),
    "correlations": Analysis(
        "Correlation of the risk with other columns",
        "Over positive and negative patients together, so whatever goes with the label correlates.",
    ),
    "transfer": Analysis(
        "Transfer to a new site",
        "Networks went on from the study's final fit, on the new site's patients alone. Learners "
        "were fitted again with those patients added. Every point scores the same held-out rest, "
        "which nothing was tuned on. The study's own models are unchanged.",
        "share",
        "Share of the cohort tuned on",
        True,
    ),
}


def analyse_sensitivity(
    spec: Mapping[str, Any],
    given: Mapping[str, Sequence[Path]],
    columns: pd.DataFrame,
    out: Mapping[str, Path],
) -> None:
    exhibits = Exhibits("", out["figures"], out["tables"])
    tables = dict(_tables(spec, given, columns))
    for name, (title, caption, x, axis, is_curve) in ANALYSES.items():
        if (table := tables.get(name)) is not None and len(table):
            y, label = ("rho", "Spearman's correlation") if "rho" in table else ("auroc", "AUROC")
            paths = exhibits.figure(
                name, "Sensitivity", title, f"{caption} Bars are 95% intervals.", table
            )
            draw_analysis(table, x, y, (axis, label), is_curve, paths)
    exhibits.save(out["manifest"])


def _tables(
    spec: Mapping[str, Any], given: Mapping[str, Sequence[Path]], columns: pd.DataFrame
) -> Iterator[tuple[str, pd.DataFrame]]:
    predictions = read_predictions(given["predictions"][0])
    chosen = predictions[predictions["model"].isin(spec["models"])]
    if given["fewer_patients"]:
        yield "patients", _learning_curves(chosen, given["fewer_patients"])
    if given["transfer"]:
        yield "transfer", _transfer(predictions, given["transfer"], spec["cohort"])
    if given["rescored"]:
        rescored = pd.concat(map(read_predictions, given["rescored"]), ignore_index=True)
        # All images come last on the axis.
        rescored = rescored.sort_values("setting", key=lambda own: own == ALL, kind="stable")
        for analysis, rows in rescored.astype({"images": int}).groupby("analysis"):
            yield str(analysis), areas(rows.reset_index(drop=True), ["setting"], ["images"])
    for analysis in ("tissue", "stain"):
        if twins := [twin for twin in spec["twins"] if twin[1] == analysis]:
            yield analysis, _with_twins(predictions, twins)
    if spec["influential"]:
        yield "influential", without_influential(chosen, spec["influential"])
    if spec["correlate"]:
        yield "correlations", correlations(chosen, columns[spec["correlate"]])


def _learning_curves(own: pd.DataFrame, steps: Sequence[Path]) -> pd.DataFrame:
    parts = []
    for rows in [*map(read_predictions, steps), own]:
        counts = (rows["split"] == "cv").groupby(rows["model"]).transform("sum")
        parts.append(rows.assign(patients=counts, split=rows["split"].replace(RESTING, "cv")))
    rows = pd.concat(parts, ignore_index=True).drop_duplicates(["model", "patients", "patient"])
    return areas(rows[rows["model"].isin(own["model"])], ["patients"])


def _transfer(predictions: pd.DataFrame, steps: Sequence[Path], cohort: str) -> pd.DataFrame:
    parts = []
    for path in steps:
        tunes = read_patients(path.parents[1] / "patients.csv")[TUNES] != ""
        own = predictions[(predictions["model"] == path.stem) & (predictions["split"] == cohort)]
        own, rows = own.dropna(subset="label"), read_predictions(path)
        count = own["patient"].isin(tunes.index[tunes]).sum()
        before = own[own["patient"].isin(rows["patient"])].assign(tuned_on=0, share=0.0)
        parts += [before, rows.assign(tuned_on=count, share=count / len(own))]
    rows = pd.concat(parts, ignore_index=True).drop_duplicates(["model", "share", "patient"])
    return areas(rows, ["share", "tuned_on"])


def _with_twins(predictions: pd.DataFrame, twins: Sequence[Sequence[str]]) -> pd.DataFrame:
    parts = []
    for model in dict.fromkeys(twin[0] for twin in twins):
        names = {model: "as configured"}
        names |= {f"{name}_{suffix}": label for name, _, suffix, label in twins if name == model}
        rows = pd.concat(predictions[predictions["model"] == name] for name in names)
        shared = rows[rows.groupby("patient")["model"].transform("size") == len(names)]
        parts.append(shared.assign(setting=shared["model"].map(names), model=model))
    return areas(pd.concat(parts, ignore_index=True), ["setting"])
