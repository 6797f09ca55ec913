"""The page's sections on the patients: who they are, and what the audits found among them."""

from collections.abc import Collection, Iterator

import pandas as pd

from msiscreen.report.blocks import Block, Cell, Folded, Grid, Picture, Text
from msiscreen.report.results import TargetResults
from msiscreen.report.wording import number, p_value, split_title, with_interval


def audits(results: TargetResults, figures: Collection[str]) -> Iterator[Block]:
    for finding in results.table("audits").to_dict("records"):
        yield Text(finding["sentence"], finding["level"])
    if "subgroups" in figures:
        caption = (
            f"AUROC of {results.primary} in the larger subgroups. tables/subgroups.csv has every "
            "model and group, with sensitivity, specificity and the patients ruled out."
        )
        yield Picture(results.figure("subgroups"), caption)
    shortcuts = results.table("shortcuts")
    if shortcuts["inputs_predict_site"].notna().any():
        names = ["inputs_predict_site", "auroc", "auroc_within_sites"]
        rows = [
            [own["model"], *(number(own[name]) for name in names), f"{own['n']:,}"]
            for own in shortcuts.to_dict("records")
        ]
        header = ["Model", "Its inputs predict the site", "Overall", "Within sites", "Patients"]
        note = (
            "AUROCs in cross-validation. Inputs are taken before any harmonisation. For a "
            "fine-tuned network they are its images' colour, contrast and grain."
        )
        yield Folded("The site, for every model", [Grid(header, rows, note, results.primary)])


def cohort(results: TargetResults, figures: Collection[str]) -> Iterator[Block]:
    yield Picture(results.figure("flow"), "Patients with no label are scored, but not evaluated.")
    yield Text("Table 1, for all patients with a label", "heading")
    by_label = results.table("table1_by_label")
    yield _table_one(by_label[by_label["split"] == "all"].iloc[:, 1:], ["Positive", "Negative"])
    by_split = results.table("table1_by_split")
    if len(splits := by_split.columns[2:-2]) > 1:
        yield Folded("Table 1 by split", [_table_one(by_split, [*map(split_title, splits)])])
    if "odds_ratios" in figures and len(ratios := results.table("odds_ratios")):
        caption = "Odds ratios in the cross-validation patients, on complete cases."
        yield Folded(
            "Odds ratios", [Picture(results.figure("odds_ratios"), caption), _odds(ratios)]
        )


def _table_one(table: pd.DataFrame, groups: list[str]) -> Grid:
    rows: list[list[Cell]] = []
    is_first = table["variable"] != table["variable"].shift()
    for first, (variable, *cells, test, p) in zip(is_first, table.to_numpy(), strict=True):
        rows.append([variable if first else "", *cells, p_value(float(p)) if p else "", test])
    return Grid(["", "", *groups, "p", "Test"], rows, "Percentages are of patients with a value.")


def _odds(ratios: pd.DataFrame) -> Grid:
    cells: dict[tuple[str, str], dict[str, Cell]] = {}
    for own in ratios.to_dict("records"):
        level = own["level"] + (f" vs {own['reference']}" if own["reference"] else "")
        firth = ", Firth's penalty" * (own["method"] == "Firth")
        cells.setdefault((own["variable"], level), {})[own["analysis"]] = (
            with_interval(own["odds_ratio"], own["low"], own["high"]),
            f"p {p_value(own['p'])}, n = {own['n']:,}{firth}",
        )
    analyses = list(ratios["analysis"].unique())
    rows = [[*term, *(own.get(name, "") for name in analyses)] for term, own in cells.items()]
    return Grid(["", "", *map(str.capitalize, analyses)], rows)
