"""Confusion matrices, and the heat map of DeLong's tests."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.patches import Rectangle

from msiscreen.evaluation.screening import COUNTS
from msiscreen.report.panels import panels, short
from msiscreen.report.results import TargetResults
from msiscreen.report.style import COLOURS, figure
from msiscreen.report.wording import CUTOFF_TITLES, p_value, split_title

MOST_COMPARED = 30
MOST_WRITTEN = 10
# From the row's model being clearly worse to its being clearly better.
SHADES = [COLOURS[2], "#F3C9A8", "#EEEEEE", "#A8D0E8", COLOURS[1]]
MEANINGS = ["Row worse,\np < 0.001", "Row worse,\np < 0.05", "p ≥ 0.05"]
MEANINGS += [meaning.replace("worse", "better") for meaning in MEANINGS[1::-1]]


def draw_confusion(results: TargetResults, paths: Sequence[Path]) -> None:
    """The primary model's, with a row a split and a column a cut-off."""
    splits, step = ["cv", *results.held_out], 2.4
    width, height = step * len(CUTOFF_TITLES) + 2.4, (step + 0.5) * len(splits) + 1.4
    with figure(width / 2.2, height / 2.2, paths) as drawing:
        drawing.set_layout_engine(None)
        axes = drawing.add_axes((0, 0, 1, 1), xlim=(-2.4, width - 2.4), ylim=(height - 1.7, -1.7))
        axes.set_axis_off()

        def write(x: float, y: float, text: str, **style: str | float) -> None:
            axes.text(x, y, text, style, ha=style.pop("ha", "center"), va="center")

        for across, (cutoff, title) in enumerate(CUTOFF_TITLES.items()):
            left = step * across
            at = "" if title == cutoff else f"\n({results.threshold(cutoff):.2g})"
            write(left + 1, -1.25, title + at, weight="bold")
            write(left + 0.5, -0.6, "Call +", size=7)
            write(left + 1.5, -0.6, "Call −", size=7)
            for down, split in enumerate(splits):
                tp, fp, fn, tn = (results.row(split, name, cutoff).value for name in COUNTS)
                counts, top = np.array([[tp, fn], [fp, tn]]), (step + 0.5) * down + 0.1
                for (row, column), count in np.ndenumerate(counts):
                    share, corner = count / max(1, counts[row].sum()), (left + column, top + row)
                    axes.add_artist(Rectangle(corner, 1, 1, fc=colormaps["Blues"](share), ec="0.8"))
                    colour = "white" if share > 0.55 else "black"
                    write(corner[0] + 0.5, corner[1] + 0.5, f"{count:,.0f}", color=colour)
                if not across:
                    write(-2.3, top - 0.25, short(split_title(split), 60), ha="left", weight="bold")
                    write(-0.15, top + 0.5, "Truly positive", ha="right")
                    write(-0.15, top + 1.5, "Truly negative", ha="right")


def draw_delong(results: TargetResults, paths: Sequence[Path]) -> None:
    shown, tests = results.ranked[:MOST_COMPARED], results.table("delong").dropna(subset="p_holm")
    places, names = {model: at for at, model in enumerate(shown)}, [short(own, 24) for own in shown]
    is_written = len(shown) <= MOST_WRITTEN
    slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if is_written else {"rotation": 90}
    cell = 0.36 if is_written else 0.13
    side = max(2.4, 0.5 + 0.055 * max(map(len, names)) + cell * len(shown))
    with panels(results.splits, 1, paths, {}, side) as found:
        for split, axes in found.items():
            levels = np.full((len(shown), len(shown)), np.nan)
            for test in tests[tests["split"] == split].to_dict("records"):
                if test["model"] in places and test["other"] in places:
                    pair, p = (places[test["model"]], places[test["other"]]), test["p_holm"]
                    level = np.sign(test["difference"]) * ((p < 0.05) + (p < 0.001))
                    column, row = sorted(pair)
                    levels[row, column] = level if row == pair[0] else -level
                    if is_written:
                        colour = "white" if abs(level) > 1 else "black"
                        axes.text(
                            column, row, p_value(p), ha="center", va="center", size=6, color=colour
                        )
            norm, at = BoundaryNorm(np.arange(-2.5, 3), 5), np.arange(len(shown))
            mesh = axes.pcolormesh(at, at, levels, cmap=ListedColormap(SHADES), norm=norm, ec="w")
            # Under a colour bar, the layout lets square panels push their titles off the page.
            axes.set(box_aspect=None, xlim=(-0.5, at[-1] - 0.5), ylim=(at[-1] + 0.5, 0.5))
            axes.set_xticks(at[:-1], names[:-1], size=7, **slant)
            axes.set_yticks(at[1:], names[1:], size=7)
        place = {"location": "bottom", "fraction": 0.04, "aspect": 40, "ticks": range(-2, 3)}
        bar = axes.figure.colorbar(mesh, ax=list(found.values()), **place)  # type: ignore[arg-type]
        bar.set_ticklabels(MEANINGS, size=6)
