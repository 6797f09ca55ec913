"""ROC, precision-recall, calibration and decision curves."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.evaluation.calibration import risk_groups
from msiscreen.evaluation.predictions import by_split, labels_and_ranks, labels_and_scores
from msiscreen.evaluation.ranking import curves
from msiscreen.report.panels import UNIT, finish, line, panels, short
from msiscreen.report.results import TargetResults
from msiscreen.report.wording import number

MOST_CURVES = 12
# Curves of risks cross each other far more than ROC curves do.
MOST_RISK_CURVES = 5


def draw_roc(results: TargetResults, paths: Sequence[Path]) -> None:
    shown = results.ranked[:MOST_CURVES]
    words = {"xlabel": "1 − specificity", "ylabel": "Sensitivity", "xlim": UNIT, "ylim": UNIT}
    with panels(results.splits, len(shown), paths, words) as found:
        for split, rows in by_split(results.predictions):
            for own, style in _lines(results, shown, rows, split, "auroc"):
                _, sensitivity, false_rate, _ = curves(*labels_and_ranks(own))
                found[split].plot([0, *false_rate], [0, *sensitivity], **style)
            finish(found[split], "AUROC", [0, 1])


def draw_precision_recall(results: TargetResults, paths: Sequence[Path]) -> None:
    shown = results.ranked[:MOST_CURVES]
    words = {"xlabel": "Recall", "ylabel": "Precision", "xlim": UNIT, "ylim": UNIT}
    with panels(results.splits, len(shown), paths, words) as found:
        for split, rows in by_split(results.predictions):
            for own, style in _lines(results, shown, rows, split, "auprc"):
                _, recall, _, precision = curves(*labels_and_ranks(own))
                found[split].step([0, *recall], [precision[0], *precision], where="pre", **style)
            finish(found[split], "AUPRC", [rows.groupby("patient")["label"].first().mean()] * 2)


def draw_calibration(results: TargetResults, paths: Sequence[Path]) -> None:
    shown, table = results.ranked[:MOST_RISK_CURVES], results.table("calibration")
    words = {"xlabel": "Predicted risk", "ylabel": "Observed share", "xlim": UNIT, "ylim": UNIT}
    with panels(results.splits, len(shown), paths, words) as found:
        for split, rows in by_split(results.predictions):
            axes, points = found[split], table[table["split"] == split].dropna(subset="observed")
            for own, style in _lines(results, shown, points, split, "calibration_slope"):
                axes.plot(own["predicted"], own["observed"], **style)
                if own["model"].iloc[0] == results.primary:
                    axes.fill_between(own["predicted"], own["low"], own["high"], color="0.88", lw=0)
                    mine = rows[rows["model"] == results.primary]
                    sizes, observed, expected = risk_groups(*labels_and_scores(mine))
                    axes.scatter(expected / sizes, observed / sizes, 9, "black", zorder=4)
            finish(axes, "Calibration slope", [0, 1])


def draw_decision(results: TargetResults, paths: Sequence[Path]) -> None:
    shown, table = results.ranked[:MOST_RISK_CURVES], results.table("decision")
    words = {"xlabel": "Risk at which to test", "ylabel": "Net benefit", "xlim": (0, 0.8)}
    with panels(results.splits, len(shown) + 1, paths, words) as found:
        for split, axes in found.items():
            drawn = list(_lines(results, shown, table[table["split"] == split], split, ""))
            for own, style in drawn:
                axes.plot(own["threshold"], own["net_benefit"], **style)
            for own, _ in drawn[:1]:
                axes.plot(own["threshold"], own["test_all"], color="0.6", lw=1.2, label="Test all")
                top = max(own["net_benefit"].max() for own, _ in drawn)
                top = max(top, own["test_all"].max(), 0.02)
                axes.set_ylim(-0.2 * top, 1.1 * top)
            finish(axes, None, [0, 0])


def _lines(
    results: TargetResults, shown: list[str], rows: pd.DataFrame, split: str, metric: str
) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    """Each model's rows and line, where it scored patients of both labels."""
    for rank, model in enumerate(shown):
        own, row = rows[rows["model"] == model], results.row(split, metric or "auroc", model=model)
        if len(own) and 0 < row.positives < row.n:
            value = f"{number(row.value)}  " if metric else ""
            yield own, {**line(rank), "label": f"{value}{short(model, 24)} (n = {row.n:,})"}
