"""A logistic model as a nomogram: points for each variable, and the risk at each total."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from msiscreen.ensembles.stacking import MARGIN
from msiscreen.evaluation.risk import expit, logit
from msiscreen.explain.variables import Reading, Variable
from msiscreen.explain.wording import clipped, inches_for, quantity
from msiscreen.report.style import COLOURS, figure

RISKS = np.array([0.001, 0.01, 0.02, 0.05, *np.arange(1, 10) / 10, 0.95, 0.98, 0.99, 0.999])
Ticks = list[tuple[str, float]]


@dataclass(frozen=True)
class Nomogram:
    """logit(risk) = logit_at_zero + total points / points_per_logit, as in R's rms."""

    points: dict[str, Ticks]
    points_per_logit: float
    logit_at_zero: float

    def total_at(self, risk: float) -> float:
        return (float(logit(risk)) - self.logit_at_zero) * self.points_per_logit

    def table(self) -> pd.DataFrame:
        rows = [(name, *tick) for name, ticks in self.points.items() for tick in ticks]
        return pd.DataFrame(rows, columns=["feature", "value", "points"])


def nomogram(reading: Reading, training: pd.Index) -> Nomogram:
    """Each variable's lowest-risk value has 0 points, and the widest variable spans 100."""
    formula = reading.model.facts["formula"]
    rows = reading.rows.loc[training]
    if harmoniser := dict(reading.model.steps).get("harmonise"):
        rows = harmoniser.transform(rows)
    logits = {}
    for variable in reading.variables:
        terms = [formula["terms"][at] for at in variable.block]
        logits[variable.name] = _ticks(variable, terms, rows[variable.column])
    least = {name: min(at for _, at in ticks) for name, ticks in logits.items()}
    widest = max(at - least[name] for name, ticks in logits.items() for _, at in ticks)
    scale = 100 / (widest or 1)
    points = {
        name: [(label, (at - least[name]) * scale) for label, at in ticks]
        for name, ticks in logits.items()
    }
    return Nomogram(points, scale, formula["intercept"] + sum(least.values()))


def draw_nomogram(chart: Nomogram, paths: Sequence[Path]) -> None:
    most = sum(max(at for _, at in ticks) for ticks in chart.points.values()) or 100
    totals = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, most)
    shrink = 100 / totals[-1]
    ends = expit(chart.logit_at_zero + np.array([0, totals[-1]]) / chart.points_per_logit)
    within = RISKS[(ends[0] <= RISKS) & (ends[1] >= RISKS)]
    risks = within if len(within) > 1 else ends
    rulers = [
        ("Points", [(str(at), float(at)) for at in range(0, 101, 10)]),
        *chart.points.items(),
        ("Total points", [(quantity(at), at * shrink) for at in totals]),
        ("Risk", [(f"{100 * risk:.3g}%", chart.total_at(risk) * shrink) for risk in risks]),
    ]
    with figure(
        5.6 + inches_for(name for name, _ in rulers), 0.2 + 0.42 * len(rulers), paths
    ) as drawing:
        axes = drawing.subplots()
        for row, (_, ticks) in enumerate(rulers):
            _ruler(axes, row, ticks)
        axes.set_yticks(range(len(rulers)), [clipped(name) for name, _ in rulers])
        for at in (0, -2, -1):
            axes.get_yticklabels()[at].set_color(COLOURS[1])
        axes.set(xlim=(-7, 105), ylim=(len(rulers) - 0.5, -0.6), xticks=[], frame_on=False)
        axes.tick_params(length=0)


def _ticks(
    variable: Variable, terms: Sequence[dict[str, float]], values: "pd.Series[float]"
) -> Ticks:
    """Labels, with what each adds to the log odds."""
    if variable.levels:
        return [(at, term["coefficient"]) for at, term in zip(variable.levels, terms, strict=True)]
    slope, floor, ceiling = (
        terms[0].get(key, default)
        for key, default in (("coefficient", 0), ("low", -np.inf), ("high", np.inf))
    )
    low, high = np.clip([values.min(), values.max()], floor, ceiling)
    if variable.member:
        # From the last round risk at or below those seen, to the first at or above.
        marks = logit(RISKS, MARGIN)
        first, last = np.searchsorted(marks, low, "right") - 1, np.searchsorted(marks, high)
        own = slice(max(0, min(int(first), len(RISKS) - 2)), max(2, int(last) + 1))
        places = zip(RISKS[own], np.clip(marks[own], floor, ceiling), strict=True)
        return [(f"{100 * risk:.3g}%", slope * at) for risk, at in places]
    seen = np.sort(values.dropna().unique())
    rounded = seen if len(seen) <= 6 else MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low, high)
    # Beyond a fence the model sees the fence.
    signs = {floor: "≤", ceiling: "≥"}
    within = np.unique(np.clip(rounded, floor, ceiling))
    return [(signs.get(at, "") + quantity(at), slope * at) for at in within]


def _ruler(axes: Axes, row: int, ticks: Ticks) -> None:
    """Labels go above the line, or below it where they would collide. The ends come first."""
    ordered = sorted(ticks, key=lambda tick: tick[1])
    axes.hlines(row, ordered[0][1], ordered[-1][1], "black", linewidth=0.8)
    taken: dict[int, list[tuple[float, float]]] = {-1: [], 1: []}
    for label, at in [ordered[0], *ordered[:0:-1]]:
        text = clipped(label, 18)
        reach = 0.7 * len(text) + 0.4
        for side, spans in taken.items():
            if all(abs(at - centre) > reach + half for centre, half in spans):
                spans.append((at, reach))
                axes.plot([at, at], [row, row + 0.1 * side], color="black", linewidth=0.6)
                place = "bottom" if side < 0 else "top"
                axes.text(at, row + 0.14 * side, text, fontsize=7, ha="center", va=place)
                break
