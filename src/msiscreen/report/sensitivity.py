"""The figures of the sensitivity analyses and of transfer: one panel a split."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from msiscreen.evaluation.predictions import in_order
from msiscreen.report.style import COLOURS, figure
from msiscreen.report.wording import split_title

MARKERS = "os^Dv"


def draw_analysis(
    table: pd.DataFrame,
    x: str,
    y: str,
    labels: tuple[str, str],
    is_curve: bool,
    paths: Sequence[Path],
) -> None:
    """`y` with its interval against `x`, which holds numbers or the names of settings."""
    splits, models = in_order(table["split"]), sorted(set(table["model"]))
    is_named = not pd.api.types.is_numeric_dtype(table[x])
    names = list(dict.fromkeys(table[x]))
    places = table[x].map(names.index) if is_named else table[x]
    # Side by side, so that the models' intervals do not hide each other.
    room = 0.5 if is_named else 0.04 * float(np.ptp(places))
    across = min(len(splits), 3)
    down = -(-len(splits) // across)
    with figure(1.8 + 2.4 * across, max(2.7 * down, 0.6 + 0.16 * len(models)), paths) as drawing:
        panels = drawing.subplots(down, across, sharey=True, sharex=True, squeeze=False).ravel()
        handles = {}
        for panel, split in zip(panels, splits, strict=False):
            for model, own in table[table["split"] == split].groupby("model"):
                at = models.index(model)
                handles[model] = panel.errorbar(
                    places[own.index] + room * ((at + 0.5) / len(models) - 0.5),
                    own[y],
                    np.abs(own[["low", "high"]].sub(own[y], axis=0).to_numpy().T),
                    fmt=MARKERS[at // len(COLOURS) % len(MARKERS)] + "-" * is_curve,
                    color=COLOURS[at % len(COLOURS)],
                    markersize=3,
                    linewidth=1,
                    elinewidth=0.5,
                )
            panel.axhline(0.5 if y == "auroc" else 0, color="0.7", linewidth=0.6, linestyle=":")
            panel.set(title=split_title(split), xlabel=labels[0])
            if is_named:
                tilt = {"rotation": 30, "ha": "right"} if sum(map(len, names)) > 24 else {}
                panel.set_xticks(range(len(names)), names, **tilt)
                panel.set_xlim(-0.5, len(names) - 0.5)
        for panel in panels[len(splits) :]:
            panel.remove()
        for panel in panels[::across]:
            panel.set_ylabel(labels[1])
        drawing.legend(list(handles.values()), list(map(str, handles)), loc="outside right upper")
