"""The job that gathers a target's predictions and measures them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.evaluation.comparison import compare_on_shared
from msiscreen.evaluation.metrics import metrics_table, threshold_table
from msiscreen.study.config.study import RuleOut
from msiscreen.study.folds import read_predictions
from msiscreen.study.outputs import write_csv


def evaluate_models(
    spec: Mapping[str, Any], scores: Sequence[Path], out: Mapping[str, Path]
) -> None:
    tables = [read_predictions(path) for path in scores]
    predictions = pd.concat(tables, ignore_index=True)
    promise = RuleOut.model_validate(spec["rule_out"])
    write_csv(predictions, out["predictions"], digits=None)
    write_csv(metrics_table(predictions, promise, spec["frozen"]), out["metrics"])
    write_csv(threshold_table(predictions, promise), out["thresholds"])
    write_csv(compare_on_shared(predictions, spec["names"]), out["comparison"])
