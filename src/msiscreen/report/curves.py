"""ROC and precision-recall curves, one panel a split."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from msiscreen.evaluation.metrics import in_order, labels_and_scores
from msiscreen.evaluation.ranking import Labels, auroc, average_precision, curves
from msiscreen.evaluation.risk import Floats
from msiscreen.report.style import COLOURS, figure
from msiscreen.report.wording import split_title
from msiscreen.study.folds import read_predictions
from msiscreen.study.outputs import read_csv

MOST_CURVES = 12
ACROSS = 3

# Draws one model's curve, and gives the area under it.
Curve = Callable[[Axes, Labels, Floats, dict[str, Any]], float]


def draw_curves(
    predictions: Path,
    comparison: Path,
    primary: str | None,
    roc: Sequence[Path],
    precision_recall: Sequence[Path],
) -> None:
    """The primary model, and the best others in cross-validation."""
    rows = read_predictions(predictions).dropna(subset="label")
    ranked = list(read_csv(comparison)["model"])
    named = [model for model in rows["model"].unique() if "+" not in model]
    models = list(dict.fromkeys([primary or ranked[0], *ranked, *named]))[:MOST_CURVES]
    _panels(rows, models, _roc, ("1 − specificity", "Sensitivity", "AUROC"), roc)
    _panels(rows, models, _precision_recall, ("Recall", "Precision", "AUPRC"), precision_recall)


def _roc(axes: Axes, labels: Labels, scores: Floats, line: dict[str, Any]) -> float:
    _, sensitivity, false_rate, _ = curves(labels, scores)
    axes.plot([0, *false_rate], [0, *sensitivity], **line)
    return auroc(labels, scores)


def _precision_recall(axes: Axes, labels: Labels, scores: Floats, line: dict[str, Any]) -> float:
    _, recall, _, precision = curves(labels, scores)
    axes.step([0, *recall], [precision[0], *precision], where="pre", **line)
    return float(average_precision(labels, scores, np.ones((1, len(labels))))[0])


def _panels(
    rows: pd.DataFrame,
    models: list[str],
    curve: Curve,
    words: tuple[str, str, str],
    paths: Sequence[Path],
) -> None:
    splits = in_order(rows["split"])
    across = 2 if len(splits) == 4 else min(ACROSS, len(splits))
    down = -(-len(splits) // across)
    with figure(3.1 * across, (3.45 + 0.145 * len(models)) * down, paths) as drawing:
        for position, split in enumerate(splits, 1):
            axes, own = drawing.add_subplot(down, across, position), rows[rows["split"] == split]
            axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect=1, title=split_title(split))
            axes.set(xlabel=words[0], ylabel=words[1], anchor="N")
            entries = []
            for rank, model in enumerate(models):
                labels, scores = labels_and_scores(own[own["model"] == model])
                if 0 < labels.sum() < len(labels):
                    area = curve(axes, labels, scores, _line(rank))
                    entries.append(f"{area:.2f}  {model} (n = {len(labels):,})")
            if not entries:
                axes.text(0.5, 0.5, "Needs positive and\nnegative patients", ha="center")
                continue
            place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (-0.05, -0.16)}
            axes.legend(
                axes.lines, entries, title=words[2], alignment="left", labelspacing=0.3, **place
            )
            prevalence = own.groupby("patient")["label"].first().mean()
            chance = [0, 1] if curve is _roc else [prevalence] * 2
            axes.plot([0, 1], chance, color="0.7", linewidth=0.7, linestyle=":", zorder=0)


def _line(rank: int) -> dict[str, Any]:
    if rank == 0:
        return {"color": COLOURS[0], "linewidth": 1.8, "zorder": 3}
    turn, position = divmod(rank - 1, len(COLOURS) - 1)
    return {"color": COLOURS[position + 1], "linewidth": 0.9, "linestyle": "--" if turn else "-"}
