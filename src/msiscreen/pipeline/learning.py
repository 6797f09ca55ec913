"""Jobs that fit a learner in every fold, and score patients with the stored fits."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from msiscreen.evaluation.risk import Floats
from msiscreen.pipeline.apparent import predict_apparent
from msiscreen.pipeline.parallel import run_all
from msiscreen.pipeline.rows import read_rows, rows_digest
from msiscreen.study import folds
from msiscreen.study.cache import digest
from msiscreen.study.config.models import LearnerModel
from msiscreen.study.fits import FINAL, StoredFit, cached_fit, load_fit
from msiscreen.study.names import SITE
from msiscreen.study.outputs import write_csv
from msiscreen.study.values import fold

log = logging.getLogger(__name__)


def fit_learner(
    spec: Mapping[str, Any],
    patients: Path,
    rows: Sequence[Path],
    second: Sequence[Path],
    folder: Path,
    workers: int = 1,
) -> None:
    assigned = folds.read_patients(patients)
    table = with_site(read_rows(rows), assigned, spec["model"]["combat"])
    again = read_rows(second, how="outer", prefixed=len(rows) > 1)
    names = folds.fit_names(assigned)
    tasks = []
    for name in names:
        labels = folds.training_labels(assigned, name, table.index)
        folds.require_both_classes(labels, "This model")
        tasks.append(partial(_fit, spec, table, again, labels, folder / f"{name}.fit"))
    run_all(tasks, workers, "fits")
    notes = Counter(
        note for fit in folder.glob("*.fit") for note in load_fit(fit, parts=False).facts["notes"]
    )
    for note, count in sorted(notes.items()):
        log.warning("In %d of %d fits: %s", count, len(names), note)


def _fit(
    spec: Mapping[str, Any],
    table: pd.DataFrame,
    again: pd.DataFrame,
    labels: "pd.Series[int]",
    out: Path,
) -> None:
    rows, second = table.loc[labels.index], again[again.index.isin(labels.index)]

    def fit() -> StoredFit:
        from msiscreen.tabular.fitting import fit_rows
        from msiscreen.tabular.storage import stored

        own = {
            key: value for key, value in spec["model"].items() if key in LearnerModel.model_fields
        }
        # The number of threads changes the last bits of a sum.
        with threadpool_limits(1):
            model = fit_rows(rows, labels, LearnerModel.model_validate(own), spec["seed"], second)
        return stored(model).noting(**spec)

    cached_fit(digest(spec, rows_digest(rows), rows_digest(second), labels.tolist()), fit, out)


def score_learner(
    model: str, patients: Path, rows: Sequence[Path], fits: Path, out: Path, apparent: Path
) -> None:
    from msiscreen.tabular.storage import restored

    assigned = folds.read_patients(patients)
    stored = load_fit(fits / f"{FINAL}.fit")
    table = with_site(read_rows(rows), assigned, stored.facts["model"]["combat"])
    final = restored(stored)

    def score(fit: str, chosen: pd.Index) -> Floats:
        own = final if fit == FINAL else restored(load_fit(fits / f"{fit}.fit"))
        return own.predict(table.loc[chosen])

    write_csv(folds.predict_all(model, assigned, table.index, score), out)
    write_csv(predict_apparent(model, assigned, table.index, score), apparent)


def with_site(rows: pd.DataFrame, patients: pd.DataFrame, wanted: bool) -> pd.DataFrame:
    return rows.join(patients["site"].map(fold).rename(SITE), how="inner") if wanted else rows
