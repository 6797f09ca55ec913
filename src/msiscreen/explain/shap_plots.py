"""The bar, beeswarm and waterfall plots of SHAP values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap

from msiscreen.evaluation.risk import Floats, expit
from msiscreen.explain.contributions import Contributions
from msiscreen.explain.wording import clipped, inches_for, percent
from msiscreen.report.style import COLOURS, figure

LOWERS, RAISES, GREY = COLOURS[1], COLOURS[2], "#8C8C8C"
LOW_TO_HIGH = LinearSegmentedColormap.from_list("values", [LOWERS, "#E8D9B5", RAISES])
LEVELS = [COLOURS[at] for at in (0, 3, 4, 5, 6)]


def draw_bars(shap: Contributions, paths: Sequence[Path]) -> None:
    means = shap.values.abs().mean()
    with figure(6, 0.7 + 0.24 * len(means), paths) as drawing:
        axes = drawing.subplots()
        colours = [LOWERS] * len(shap.variables) + [GREY] * bool(shap.others)
        axes.bar_label(axes.barh(range(len(means)), means, color=colours), fmt="%.2f", padding=2)
        name_rows(axes, list(means.index))
        axes.set_xlabel("Mean absolute SHAP value (log odds)")
        axes.margins(x=0.1)


def draw_beeswarm(shap: Contributions, paths: Sequence[Path]) -> None:
    values = shap.values.to_numpy()
    span = float(np.ptp(values)) or 1.0
    with figure(
        5.2 + inches_for(shap.values.columns), 1 + 0.36 * values.shape[1], paths
    ) as drawing:
        axes = drawing.subplots()
        axes.axvline(0, color=GREY, linewidth=0.6)
        for row, own in enumerate(values.T):
            colours: Any = GREY
            if row < len(shap.variables):
                variable, shown = shap.variables[row], shap.shown.iloc[:, row]
                if variable.levels:
                    colours = _name_levels(axes, shown, own, row, span)
                else:
                    ranks = (shown.rank().to_numpy() - 0.5) / max(1, shown.count())
                    colours = LOW_TO_HIGH.with_extremes(bad=GREY)(ranks)
            axes.scatter(own, row + _swarm(own / span), 7, colours, linewidths=0)
        name_rows(axes, list(shap.values.columns))
        axes.set_xlabel("SHAP value (log odds): to the right, towards positive")
        axes.margins(x=0.08)
        if not all(variable.levels for variable in shap.variables):
            bar = drawing.colorbar(ScalarMappable(cmap=LOW_TO_HIGH), ax=axes, aspect=35)
            bar.set_ticks([0, 1], labels=["Low", "High"])
            bar.set_label("The feature's value", labelpad=-12)


def draw_waterfalls(
    shap: Contributions, titles: dict[str, str], most: int, paths: Sequence[Path]
) -> None:
    """One panel for each patient in `titles`."""
    rows = min(most + 1, shap.values.shape[1])
    with figure(6.5, len(titles) * (1 + 0.22 * rows), paths) as drawing:
        panels = drawing.subplots(len(titles), squeeze=False)[:, 0]
        for axes, (patient, title) in zip(panels, titles.items(), strict=True):
            _waterfall(axes, shap.leading(most, patient), patient)
            axes.set_title(title, loc="left")


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """The first at the top."""
    axes.set_yticks(range(len(names)), [clipped(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def _waterfall(axes: Axes, shap: Contributions, patient: str) -> None:
    steps = shap.values.loc[[patient]].to_numpy()[0]
    ends = shap.base + np.cumsum(steps[::-1])[::-1]
    rows = np.arange(len(steps))
    bars = axes.barh(rows, steps, 0.7, ends - steps, color=np.where(steps > 0, RAISES, LOWERS))
    labels = [f"{round(step, 2) + 0:+.2f}".replace("-", "−") for step in steps]
    axes.bar_label(bars, labels, padding=2, fontsize=7)
    axes.vlines(ends[1:], rows[:-1], rows[1:], GREY, linewidth=0.6, zorder=0)
    for at, style, name in ((shap.base, ":", "Base value"), (ends[0], "--", "This case")):
        label = f"{name}: risk {percent(float(expit(at)))}"
        axes.axvline(at, color=GREY, linestyle=style, linewidth=0.8, label=label, zorder=0)
    names = [
        f"{clipped(one.name, 38)} = {clipped(one.words(value), 14)}"
        for one, value in zip(shap.variables, shap.shown.loc[[patient]].iloc[0], strict=True)
    ]
    name_rows(axes, [*names, *shap.values.columns[len(names) :]])
    axes.use_sticky_edges = False
    axes.margins(x=0.14)
    axes.set_xlabel("Log odds")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=1, borderpad=0, borderaxespad=0.2)


def _swarm(places: Floats) -> Floats:
    """Offsets that fan out the points which share a hundredth of the axis."""
    bins = pd.Series(places).groupby(np.round(places * 100))
    turn, crowd = bins.cumcount().to_numpy(), bins.transform("size").to_numpy()
    return np.asarray((turn + 1) // 2 * (-1) ** turn * np.minimum(0.07, 0.5 / crowd))


def _name_levels(
    axes: Axes, shown: "pd.Series[Any]", values: Floats, row: int, span: float
) -> list[str]:
    """A category has no high or low, so its commonest levels are named. Gives the colours."""
    groups = pd.Series(values).groupby(shown.to_numpy())
    colours = dict(zip(groups.size().nlargest(len(LEVELS)).index, LEVELS, strict=False))
    medians = groups.median()[list(colours)].sort_values()
    texts = [clipped(str(level), 14) for level in medians.index]
    # Names are pushed apart until none overlap. A letter is about a sixtieth of the axis.
    widths = np.array([len(text) + 1 for text in texts]) * span / 60
    least = np.cumsum(widths) - widths / 2
    places = least + np.maximum.accumulate(medians.to_numpy() - least)
    places -= (places - medians.to_numpy()).sum() / max(1, len(places))
    for level, text, at in zip(medians.index, texts, places, strict=True):
        axes.text(at, row - 0.28, text, color=colours[level], size=6, ha="center", va="bottom")
    return [colours.get(level, GREY) for level in shown]
