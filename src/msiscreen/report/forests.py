"""Forest plots: of the models' AUROCs, of subgroups and of odds ratios."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from msiscreen.report.panels import say, short
from msiscreen.report.results import TargetResults
from msiscreen.report.style import COLOURS, figure
from msiscreen.report.wording import number, split_title

MOST_LEVELS = 12
MOST_ROWS = 70
RATIO_LIMITS = (0.02, 50)


def draw_auroc(results: TargetResults, paths: Sequence[Path]) -> None:
    rows = results.metrics[results.metrics["metric"] == "auroc"]
    rows = rows.assign(key=rows["model"], panel=rows["split"].map(split_title))
    names = {model: short(model) for model in results.ranked}
    _forest(rows, names, [*map(split_title, results.splits)], "AUROC", paths)


def draw_subgroups(results: TargetResults, paths: Sequence[Path]) -> None:
    rows = results.table("subgroups")
    rows = rows[rows["model"] == results.primary].dropna(subset="low")
    rows = _keyed(rows, rows["level"]).assign(
        value=rows["auroc"], panel=rows["split"].map(split_title)
    )
    levels = rows.groupby("key", sort=False).agg({"variable": "first", "name": "first", "n": "sum"})
    largest = levels.groupby("variable")["n"].rank(method="first", ascending=False) <= MOST_LEVELS
    levels = levels[largest]
    levels = levels.iloc[np.argsort(pd.factorize(levels["variable"])[0], kind="stable")]
    titles = [split_title(split) for split in ["cv", *results.held_out]]
    _forest(rows, levels["name"].to_dict(), titles, "AUROC", paths)


def draw_odds_ratios(results: TargetResults, paths: Sequence[Path]) -> None:
    rows = results.table("odds_ratios")
    against = (" vs " + rows["reference"]).where(rows["reference"] != "", "")
    rows = _keyed(rows, rows["level"] + against)
    rows = rows.assign(value=rows["odds_ratio"], panel=rows["analysis"].map(str.capitalize))
    names = dict(zip(rows["key"], rows["name"], strict=True))
    _forest(rows, names, list(rows["panel"].unique()), "Odds ratio", paths)


def _keyed(rows: pd.DataFrame, levels: "pd.Series[str]") -> pd.DataFrame:
    pairs = list(zip(rows["variable"], levels, strict=True))
    names = [f"{short(variable, 22)}: {short(level, 26)}" for variable, level in pairs]
    return rows.assign(key=list(map(repr, pairs)), name=names)


def _forest(
    rows: pd.DataFrame,
    names: Mapping[Any, str],
    titles: list[str],
    measure: str,
    paths: Sequence[Path],
) -> None:
    """`rows` has `key`, `panel`, `value`, `low`, `high` and `n`. `names` orders the keys."""
    places = {key: at for at, key in enumerate(list(names)[:MOST_ROWS])}
    rows = rows[rows["key"].isin(list(places))].dropna(subset="value")
    margin, across = 0.3 + 0.062 * max(map(len, names.values()), default=0), max(1, len(titles))
    with figure(margin + 2.5 * across, 0.9 + 0.17 * max(3, len(places)), paths) as drawing:
        if rows.empty:
            say(axes := drawing.add_subplot(), "Too few patients of one label")
            axes.set_axis_off()
            return
        for position, title in enumerate(titles, 1):
            own = rows[rows["panel"] == title]
            axes, at = drawing.add_subplot(1, across, position), own["key"].map(places)
            axes.set(title=title, xlabel=measure, ylim=(len(places) - 0.4, -0.6), yticks=[])
            if measure == "AUROC":
                axes.set_xlim(min(0.45, np.nanmin(rows[["low", "value"]]) - 0.02), 1.02)
            else:
                ends = np.clip([rows["low"].min() / 1.2, rows["high"].max() * 1.2], *RATIO_LIMITS)
                axes.set(xscale="log", xlim=(min(ends[0], 0.5), max(ends[1], 2)))
                axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_locator=NullLocator())
                axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
            axes.axvline(0.5 if measure == "AUROC" else 1, color="0.6", lw=0.7, ls=":")
            axes.hlines(at, own["low"], own["high"], color=COLOURS[1], lw=1.2)
            axes.scatter(own["value"], at, 12, COLOURS[0], zorder=3)
            beside: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center"}
            for place, value, n in zip(at, own["value"], own["n"], strict=True):
                axes.text(1.02, place, f"{number(value)}  n={n:,}", size=6.5, **beside)
            for key, place in places.items() if position == 1 else []:
                axes.text(-0.03, place, names[key], ha="right", **beside)
