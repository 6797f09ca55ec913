"""The job that makes a target's tables for the paper, beyond its metrics."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from msiscreen.evaluation.differences import added_value, delong_table
from msiscreen.evaluation.image_level import image_table
from msiscreen.evaluation.metrics import APPARENT, metrics_table
from msiscreen.evaluation.odds_ratios import odds_ratio_table
from msiscreen.evaluation.risk_curves import calibration_table, decision_table
from msiscreen.evaluation.screening import COUNTS
from msiscreen.evaluation.table_one import by_label_table, by_split_table
from msiscreen.report.results import TargetResults
from msiscreen.study.config.study import RuleOut
from msiscreen.study.folds import read_patients, read_predictions
from msiscreen.study.outputs import read_csv, write_csv


def analyse_models(
    spec: Mapping[str, Any],
    described: pd.DataFrame,
    patients: Path,
    apparent: Path,
    image_scores: Sequence[Path],
    out: Mapping[str, Path],
) -> None:
    results = TargetResults(patients.parent, spec["models"], None)
    predictions, assigned = results.predictions, read_patients(patients)
    images = {
        path.stem: read_csv(path, {"score": "float64", "label": "float64"}) for path in image_scores
    }
    own = read_predictions(apparent)
    own = own[own["model"].isin(results.models)]
    with_cv = pd.concat([predictions[predictions["model"].isin(own["model"])], own])
    promise = RuleOut.model_validate(spec["rule_out"])
    tables = {
        "delong": delong_table(predictions, results.models),
        "added_value": added_value(
            predictions, spec["baseline"], spec["adding"], spec["containing"]
        ),
        "calibration": calibration_table(predictions),
        "decision": decision_table(predictions),
        "screening": _screening_table(results),
        "apparent": metrics_table(with_cv, promise, only=APPARENT),
        "image_level": image_table(images),
        "table1_by_label": by_label_table(described, assigned),
        "table1_by_split": by_split_table(described, assigned),
        "odds_ratios": odds_ratio_table(
            described, assigned.loc[assigned["split"] == "cv", "label"]
        ),
    }
    for name, table in tables.items():
        write_csv(table, out[name])


def _screening_table(results: TargetResults) -> pd.DataFrame:
    """The metrics at cut-offs with one row a confusion matrix, as papers print them."""
    keys = ["model", "split", "cutoff"]
    rows = results.metrics[results.metrics["cutoff"] != ""]
    wide = rows.pivot(index=keys, columns="metric", values="value")
    wide = wide[list(dict.fromkeys([*COUNTS, *rows["metric"].unique()]))]
    sizes = rows[[*keys, "n", "positives"]].drop_duplicates()
    return sizes.merge(results.table("thresholds"), how="left").join(wide, on=keys)
