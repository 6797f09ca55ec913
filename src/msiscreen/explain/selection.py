"""Figures of how features were chosen: the LASSO's path, and each feature's share of the folds."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.explain.shap_plots import GREY, name_rows
from msiscreen.explain.wording import clipped
from msiscreen.report.style import COLOURS, figure


def path_table(step: Mapping[str, Any]) -> pd.DataFrame:
    """`step` is a LASSO's record in a fit. One given its penalty has no deviances."""
    paths = np.array(list(step["paths"].values())).reshape(-1, len(step["penalties"]))
    return pd.DataFrame(
        {
            "penalty": step["penalties"],
            "columns": (paths != 0).sum(axis=0),
            "deviance": step["deviance"] or np.nan,
            "deviance_error": step["deviance_error"] or np.nan,
        }
    )


def draw_lasso(step: Mapping[str, Any], paths: Sequence[Path]) -> None:
    places = np.log(step["penalties"])
    chosen = int(np.argmin(np.abs(places - np.log(step["penalty"]))))
    kept = [name for name, path in step["paths"].items() if path[chosen]]
    named = sorted(kept, key=lambda name: -abs(step["paths"][name][chosen]))[:6]
    colours = dict(zip(named, cycle(COLOURS[1:])))
    with figure(7, 3.3, paths) as drawing:
        panels = drawing.subplots(1, 1 + bool(step["deviance"]), squeeze=False)[0]
        for name in sorted(step["paths"].keys() - set(named)):
            shade = GREY if name in kept else "#D9D9D9"
            panels[-1].plot(places, step["paths"][name], shade, linewidth=0.6)
        lines = [panels[-1].plot(places, step["paths"][name], colours[name])[0] for name in named]
        panels[-1].set_ylabel("Coefficient, standardised")
        if step["deviance"]:
            look = {"color": COLOURS[2], "ecolor": "#D9D9D9", "markersize": 2.5, "fmt": "o"}
            panels[0].errorbar(places, step["deviance"], step["deviance_error"], **look)
            panels[0].set_ylabel("Binomial deviance in inner folds")
        for axes in panels:
            axes.axvline(places[chosen], color="black", linestyle="--", linewidth=0.8)
            axes.set_xlabel("log(λ)")
        if named:
            drawing.legend(lines, list(map(clipped, named)), loc="outside lower center", ncols=2)


def draw_frequencies(table: pd.DataFrame, paths: Sequence[Path]) -> None:
    """`table` has rows of `report.signatures.selection_table`."""
    folds, final = int(table["folds"].iloc[0]), table["in_final_fit"].to_numpy(bool)
    rows, counts = np.arange(len(table)), table["folds_chosen"].to_numpy()
    with figure(6, 0.9 + 0.19 * len(table), paths) as drawing:
        axes = drawing.subplots()
        axes.hlines(rows, 0, counts, "#D9D9D9", zorder=0)
        for which, face, label in ((final, COLOURS[1], "In"), (~final, "white", "Not in")):
            look: dict[str, Any] = {"edgecolors": COLOURS[1], "clip_on": False, "zorder": 3}
            axes.scatter(
                counts[which], rows[which], 22, face, label=f"{label} the final fit", **look
            )
        name_rows(axes, list(table["feature"]))
        axes.set(xlim=(0, folds), xticks=range(0, folds + 1, 1 + folds // 12))
        axes.set_xlabel(f"Folds that chose the feature, of {folds}")
        drawing.legend(loc="outside upper right", ncols=2)
