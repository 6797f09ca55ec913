"""Figures of the chosen features themselves: correlations, box plots and t-SNE."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from msiscreen.evaluation.risk import Floats
from msiscreen.explain.shap_plots import LOWERS, RAISES, name_rows
from msiscreen.explain.wording import clipped
from msiscreen.report.style import figure

CLASSES = ((0, "Negative", LOWERS, "o"), (1, "Positive", RAISES, "^"))


def draw_correlations(correlations: pd.DataFrame, paths: Sequence[Path]) -> None:
    count = len(correlations)
    side = 1.2 + 0.25 * count
    with figure(side + 3.6, side, paths) as drawing:
        axes = drawing.subplots()
        places = np.arange(count)
        cells = axes.pcolormesh(places, places, correlations, cmap="RdBu_r", vmin=-1, vmax=1)
        for (row, column), value in np.ndenumerate(correlations.to_numpy()):
            if row != column and count <= 12 and np.isfinite(value):
                text = f"{round(value, 2) + 0:.2f}".replace("-", "−")
                ink = "white" if abs(value) > 0.6 else "black"
                look = {"fontsize": 6, "ha": "center", "va": "center", "in_layout": False}
                axes.text(column, row, text, None, color=ink, **look)
        names = [f"{clipped(name, 46)} ({at})" for at, name in enumerate(correlations.index, 1)]
        name_rows(axes, names)
        axes.set_xticks(places, [str(at + 1) for at in places])
        axes.set(aspect="equal", frame_on=False)
        drawing.colorbar(cells, label="Spearman's correlation", aspect=30)


def quartile_table(values: pd.DataFrame, labels: "pd.Series[int]") -> pd.DataFrame:
    rows = [
        (name, title.lower(), own.count(), *own.quantile([0.5, 0.25, 0.75]))
        for name, column in values.items()
        for label, title, *_ in CLASSES
        for own in [column[labels == label]]
    ]
    return pd.DataFrame(rows, columns=["feature", "label", "n", "median", "q1", "q3"])


def draw_boxes(values: pd.DataFrame, labels: "pd.Series[int]", paths: Sequence[Path]) -> None:
    scores = (values - values.mean()) / values.std().replace(0, 1)
    with figure(6.5, 0.9 + 0.34 * values.shape[1], paths) as drawing:
        axes = drawing.subplots()
        for label, _, colour, _ in CLASSES:
            axes.boxplot(
                [column[labels == label].dropna() for _, column in scores.items()],
                positions=np.arange(values.shape[1]) + 0.36 * label - 0.18,
                widths=0.3,
                orientation="horizontal",
                patch_artist=True,
                manage_ticks=False,
                showcaps=False,
                boxprops={"facecolor": colour, "linewidth": 0},
                whiskerprops={"color": colour},
                medianprops={"color": "white"},
                flierprops={"marker": ".", "markersize": 2, "markeredgecolor": colour},
            )
        name_rows(axes, list(values.columns))
        axes.set_xlabel("Standard deviations from the mean")
        keys = [Patch(color=colour, label=title) for _, title, colour, _ in CLASSES]
        drawing.legend(handles=keys, loc="outside upper right", ncols=2)


def tsne(matrix: Floats, seed: int) -> Floats:
    from sklearn.manifold import TSNE

    perplexity = min(30, (len(matrix) - 1) / 3)
    method = TSNE(perplexity=perplexity, max_iter=500, init="random", random_state=seed)
    return np.asarray(method.fit_transform(matrix), np.float64)


def draw_tsne(places: Floats, labels: "pd.Series[int]", paths: Sequence[Path]) -> None:
    with figure(3.6, 3.5, paths) as drawing:
        axes = drawing.subplots()
        for label, title, colour, marker in CLASSES:
            x, y = places[labels.to_numpy() == label].T
            axes.scatter(x, y, 12, colour, marker=marker, linewidths=0, label=f"{title} ({len(x)})")
        axes.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
        drawing.legend(loc="outside upper right", ncols=2)
