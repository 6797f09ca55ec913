"""The page's sections on how well the models do."""

from collections.abc import Iterator, Sequence
from typing import Any

from msiscreen.report.answer import rule_out_in_words
from msiscreen.report.blocks import Block, Cell, Folded, Grid, Picture, Text, abridged
from msiscreen.report.curves import MOST_CURVES, MOST_RISK_CURVES
from msiscreen.report.results import TargetResults
from msiscreen.report.wording import (
    CUTOFF_TITLES,
    NOTHING,
    number,
    p_value,
    split_title,
    with_interval,
)
from msiscreen.study.config.study import Config

MOST_COMBINATIONS = 15
AT_CUTOFFS = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "f1": "F1",
    "balanced_accuracy": "Balanced accuracy",
    "true_negative_fraction": "True negatives, of all",
    "false_negative_fraction": "False negatives, of all",
}


def discrimination(results: TargetResults) -> Iterator[Block]:
    apparent = results.table("apparent").query("metric == 'auroc'").set_index("model")
    rows = _areas(results, results.ranked, "auroc")
    for row, model in zip(rows, results.ranked, strict=True):
        row.append(number(apparent["value"].get(model, float("nan"))))
    titles = [*map(split_title, results.splits)]
    note = (
        "AUROC of each model, on the patients that it has data for: rows with another n are not "
        "directly comparable. Intervals in cross-validation are widened for the overlap of the "
        "folds. Apparent figures are the final fit's on its own training patients, and flatter it."
    )
    yield from abridged(
        Grid(["Model", *titles, split_title("apparent")], rows, note, results.primary)
    )
    yield Picture(
        results.figure("roc"),
        f"ROC curves. The primary model is black.{_among(results, MOST_CURVES)}",
    )
    more: list[Block] = [
        Picture(results.figure("auroc"), "AUROCs with their 95% intervals."),
        Picture(results.figure("precision_recall"), "The dotted line is the prevalence."),
        Grid(["AUPRC", *titles], _areas(results, results.ranked, "auprc"), strong=results.primary),
    ]
    yield Folded("Forest plot, and precision and recall", more)
    areas = results.metrics.query("metric == 'auroc' and split == 'cv'")
    areas = areas[~areas["model"].isin(results.models)]
    if best := list(areas.nlargest(MOST_COMBINATIONS, "value")["model"]):
        note = f"The best {len(best)} of {len(areas)} in cross-validation, so optimistic there."
        grid = Grid(["AUROC", *titles], _areas(results, best, "auroc"), note)
        yield Folded("Combinations of an ensemble's members", [grid])
    if len(images := results.table("image_level").query("metric == 'auroc'")):
        yield Text("Frames and tiles beside patients", "heading")
        rows = [
            [
                own["model"],
                split_title(own["split"]),
                (_estimate(own, "value"), f"{own['images']:,} images"),
                (results.cell(own["split"], model=own["model"]), f"{own['n']:,} patients"),
            ]
            for own in images.to_dict("records")
        ]
        note = "Each image takes its patient's label. Intervals count patients, not images."
        yield Grid(["Model", "Split", "AUROC of images", "AUROC of patients"], rows, note)


def comparisons(results: TargetResults) -> Iterator[Block]:
    if len(results.models) < 2:
        return
    caption = (
        "Paired DeLong tests on the patients that both models scored: p after Holm's correction."
    )
    yield Picture(results.figure("delong"), caption)
    if len(added := results.table("added_value")):
        baseline = added["baseline"].iloc[0]
        yield Text(f"What each model adds to {baseline}", "heading")
        cells = {
            (own["model"], own["split"]): (
                _estimate(own, "difference"),
                f"{number(own['auroc_baseline'])} → {number(own['auroc_together'])}, "
                f"p {p_value(own['p_holm'])}, n = {own['n']:,}",
            )
            for own in added.dropna(subset="difference").to_dict("records")
        }
        rows: list[list[Cell]] = [
            [model, *(cells.get((model, split), NOTHING) for split in results.splits)]
            for model in results.ranked
            if model in set(added["model"])
        ]
        note = (
            f"The gain in AUROC over {baseline} alone. A model that lacks its data is first joined "
            "to it by logistic regression, learnt in cross-validation. p has Holm's correction."
        )
        header = ["Model", *map(split_title, results.splits)]
        yield from abridged(Grid(header, rows, note, results.primary))


def risks(results: TargetResults) -> Iterator[Block]:
    splits = ["cv", *results.held_out]
    names = {
        "calibration_slope": "Slope (ideally 1)",
        "calibration_intercept": "Intercept (ideally 0)",
        "brier": "Brier score",
    }
    rows = [
        [title, *(results.cell(split, name) for split in splits)] for name, title in names.items()
    ]
    tests = [p_value(results.row(split, "hosmer_lemeshow_p").value) for split in splits]
    yield Grid([results.primary, *map(split_title, splits)], [*rows, ["Hosmer-Lemeshow p", *tests]])
    yield Picture(
        results.figure("calibration"),
        "Calibration. For the primary model, the band is a 95% interval and each dot a tenth of "
        f"the patients.{_among(results, MOST_RISK_CURVES)}",
    )
    yield Picture(
        results.figure("decision"),
        "Decision curves. A model helps where it lies above testing all and testing none (dotted). "
        "Testing all is drawn for the patients of the first model."
        + _among(results, MOST_RISK_CURVES),
    )


def screening(results: TargetResults, config: Config) -> Iterator[Block]:
    yield from rule_out_in_words(results, config.rule_out)
    rows: list[Sequence[Cell]] = []
    for split in [*results.held_out, "cv"]:
        rows.append([f"{split_title(split)}, n = {results.row(split).n:,}"])
        for cutoff, title in CUTOFF_TITLES.items():
            cells = [results.cell(split, name, cutoff).partition(" ") for name in AT_CUTOFFS]
            at = "" if title == cutoff else f"risk {results.threshold(cutoff):.3g}"
            rows.append(
                [
                    (title, at),
                    *((value, ends.strip("()").replace(" ", "\u00a0")) for value, _, ends in cells),
                ]
            )
    note = (
        f"{results.primary} as a test before the laboratory's. Every threshold comes from "
        "cross-validation, where each fold is judged at the thresholds of the others."
    )
    yield Grid(["Cut-off", *AT_CUTOFFS.values()], rows, note)
    yield Picture(results.figure("confusion"), f"Confusion matrices of {results.primary}.")


def reruns(results: TargetResults, config: Config) -> Iterator[Block]:
    for kind in config.reruns:
        yield Text(
            "Repeated cross-validation" if kind == "repeated_cv" else "Shuffled labels", "heading"
        )
        rows = [
            [
                str(model),
                str(len(own)),
                number(own.mean(), 3),
                f"{own.min():.3f} to {own.max():.3f}",
            ]
            for model, own in results.table(kind).groupby("model", sort=False)["auroc"]
        ]
        yield Grid(["Model", "Repeats", "Mean AUROC", "Range (no interval)"], rows)


def _among(results: TargetResults, most: int) -> str:
    count = len(results.ranked)
    return f" The first {most} of {count} models are shown." * (count > most)


def _areas(results: TargetResults, models: Sequence[str], metric: str) -> list[list[Cell]]:
    def cell(model: str, split: str) -> Cell:
        row = results.row(split, model=model)
        size = f"n = {row.n:,}, {row.positives:,} positive" if row else ""
        return results.cell(split, metric, model=model), size

    return [
        [model.replace("+", " + "), *(cell(model, split) for split in results.splits)]
        for model in models
    ]


def _estimate(row: dict[Any, Any], name: str) -> str:
    return with_interval(row[name], row["low"], row["high"])
