"""The patient flow: who was left out and why, and who has which data in each split."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.evaluation.predictions import in_order
from msiscreen.report.style import figure
from msiscreen.report.wording import counted, split_title
from msiscreen.study.folds import read_patients
from msiscreen.study.index import read_index, usable
from msiscreen.study.outputs import read_csv, write_csv

LINE = 0.145
GAP = 0.3
WIDTH = 2.3


def chart_flow(
    sources: Sequence[str],
    cohort: Path,
    patients: Path,
    rows: Sequence[Path],
    indexes: Sequence[Path],
    table: Path,
    figures: Sequence[Path],
) -> None:
    states = {path.stem: pd.Series("used", read_csv(path)["patient"]) for path in rows}
    states |= {path.stem: source_states(read_index(path)) for path in indexes}
    ordered = {source: states[source] for source in sources}
    flow = flow_table(read_csv(cohort), read_patients(patients), ordered)
    write_csv(flow, table)
    draw_flow(flow, figures)


def source_states(index: pd.DataFrame) -> "pd.Series[str]":
    """For each patient with files: `used`, or why none was."""
    states = pd.Series("all files dropped", index["patient"].unique())
    states[index.loc[index["problem"] != "", "patient"].unique()] = "no usable file"
    states[usable(index)["patient"].unique()] = "used"
    return states


def flow_table(
    cohort: pd.DataFrame, patients: pd.DataFrame, states: "dict[str, pd.Series[str]]"
) -> pd.DataFrame:
    rows: list[tuple[str, str, str, int, float | None]] = [("all", "", "", len(cohort), None)]
    reasons = cohort.loc[cohort["left_out"] != "", "left_out"].value_counts().sort_index()
    rows += [("left_out", "", str(reason), count, None) for reason, count in reasons.items()]
    group = patients["split"].where(patients["label"].notna(), "unlabelled")
    for split in sorted(in_order(group), key=lambda split: split == "unlabelled"):
        labels = patients.loc[group == split, "label"]
        rows.append((split, "", "", len(labels), labels.sum(min_count=1)))
        for source, state in states.items():
            found = state.reindex(labels.index)
            for name in ["used", *sorted(set(found.dropna()) - {"used"})]:
                own = labels[found == name]
                rows.append((split, source, name, len(own), own.sum(min_count=1)))
    return pd.DataFrame(rows, columns=["group", "source", "state", "patients", "positives"])


def _box(split: str, rows: pd.DataFrame) -> list[str]:
    lines = [split_title(split)]
    for source, state, patients, positives in rows.iloc[:, 1:].itertuples(index=False):
        among = "" if pd.isna(positives) else f" ({positives:,.0f} positive)"
        if not source:
            lines.append(counted(patients, "patient") + among)
        else:
            lines.append(
                f"{source}: {patients:,}{among}"
                if state == "used"
                else f"    {state}: {patients:,}"
            )
    return [part for line in lines for part in textwrap.wrap(line, 36)]


def draw_flow(flow: pd.DataFrame, paths: Sequence[Path]) -> None:
    total, left_out = int(flow["patients"].iloc[0]), flow[flow["group"] == "left_out"]
    groups = flow[~flow["group"].isin(["all", "left_out"])].groupby("group", sort=False)
    boxes = [_box(str(split), rows) for split, rows in groups]
    aside = [f"{count:,}  {reason}" for reason, count in left_out[["state", "patients"]].to_numpy()]
    aside = (
        ["Left out", *(part for line in aside for part in textwrap.wrap(line, 36))] if aside else []
    )
    width = WIDTH * max(3 if aside else 1, len(boxes))
    fork = 2 * LINE + 1.5 * GAP + (len(aside) * LINE + GAP) * bool(aside)
    height = fork + GAP + (max(map(len, boxes)) + 1) * LINE + 0.1
    with figure(width, height, paths) as drawing:
        drawing.set_layout_engine(None)
        axes = drawing.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, -0.05))
        axes.set_axis_off()

        def box(centre: float, top: float, lines: list[str], rows: int) -> None:
            left, right, bottom = (
                centre - WIDTH * 0.46,
                centre + WIDTH * 0.46,
                top + (rows + 0.8) * LINE,
            )
            axes.fill(
                [left, right, right, left],
                [top, top, bottom, bottom],
                fc="#F3F6F9",
                ec="0.3",
                lw=0.7,
            )
            for at, line in enumerate(lines):
                weight = "normal" if at else "bold"
                axes.text(
                    left + 0.07,
                    top + (at + 0.95) * LINE,
                    line,
                    va="center",
                    size=7.5,
                    weight=weight,
                )

        def arrow(start: tuple[float, float], end: tuple[float, float], head: str = "-|>") -> None:
            style: dict[str, Any] = {
                "arrowstyle": head,
                "color": "0.3",
                "lw": 0.7,
                "shrinkA": 0,
                "shrinkB": 0,
            }
            axes.annotate("", end, start, arrowprops=style)

        middle = width / 2
        box(middle, 0, ["In the patient table", counted(total, "patient")], 2)
        arrow((middle, 2.8 * LINE), (middle, fork), "-")
        if aside:
            top = 2 * LINE + GAP
            box(middle + WIDTH, top, aside, len(aside))
            level = top + (len(aside) + 0.8) * LINE / 2
            arrow((middle, level), (middle + WIDTH * 0.54, level))
        for at, lines in enumerate(boxes):
            centre = middle + (at - (len(boxes) - 1) / 2) * WIDTH
            arrow((middle, fork), (centre, fork), "-")
            arrow((centre, fork), (centre, fork + GAP))
            box(centre, fork + GAP, lines, max(map(len, boxes)))
