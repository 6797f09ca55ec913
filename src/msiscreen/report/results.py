"""Reads back one target's tables, for the audits, figures and page."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.evaluation.predictions import in_order
from msiscreen.report.wording import NOTHING, with_interval
from msiscreen.study.folds import read_predictions
from msiscreen.study.outputs import read_csv

_WHOLE = "n positives images ruled_out missed"
_REAL = (
    "value low high threshold coefficient auroc auroc_baseline auroc_together auroc_within_sites "
    "inputs_predict_site difference p p_holm odds_ratio predicted observed net_benefit test_all"
)
NUMBERS = dict.fromkeys(_WHOLE.split(), "Int64") | dict.fromkeys(_REAL.split(), "float64")


@dataclass
class TargetResults:
    """`models` are the config's models and ensembles, and `named` is its `primary`."""

    folder: Path
    models: list[str]
    named: str | None

    def table(self, name: str) -> pd.DataFrame:
        # Table 1 is text, and its columns bear the user's names of cohorts.
        numbers = {} if name.startswith("table1") else NUMBERS
        return read_csv(self.folder / "tables" / f"{name}.csv", numbers)

    def figure(self, name: str) -> Path:
        return self.folder / "figures" / f"{name}.png"

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Without the combinations of an ensemble's members."""
        rows = read_predictions(self.folder / "predictions.csv")
        return rows[rows["model"].isin(self.models)].reset_index(drop=True)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return read_csv(self.folder / "metrics.csv", NUMBERS)

    @cached_property
    def ranked(self) -> list[str]:
        """The primary model, then the best others in cross-validation."""
        best = list(self.table("comparison")["model"])
        return list(dict.fromkeys([self.named or best[0], *best, *self.models]))

    @property
    def primary(self) -> str:
        return self.ranked[0]

    @cached_property
    def splits(self) -> list[str]:
        return in_order(self.metrics["split"].unique())

    @property
    def held_out(self) -> list[str]:
        """The splits beyond `cv` in which the primary model scored someone."""
        return [split for split in self.splits[1:] if self.row(split)]

    def row(self, split: str, metric: str = "auroc", cutoff: str = "", model: str = "") -> Any:
        """One row of the metrics, by default the primary model's, or None."""
        return self._rows.get((model or self.primary, split, cutoff, metric))

    def cell(self, split: str, metric: str = "auroc", cutoff: str = "", model: str = "") -> str:
        row = self.row(split, metric, cutoff, model)
        digits = 3 if metric in ("brier", "false_negative_fraction") else 2
        return with_interval(row.value, row.low, row.high, digits) if row else NOTHING

    def threshold(self, cutoff: str) -> float:
        return float(self._thresholds[self.primary, cutoff])

    @cached_property
    def _rows(self) -> dict[tuple[str, ...], Any]:
        return {tuple(row[:4]): row for row in self.metrics.itertuples(index=False)}

    @cached_property
    def _thresholds(self) -> "pd.Series[float]":
        return self.table("thresholds").set_index(["model", "cutoff"])["threshold"]
