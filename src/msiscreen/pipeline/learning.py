"""Jobs that fit a learner in every fold, and score patients with the stored fits."""

import logging
import multiprocessing
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from msiscreen.evaluation.risk import Floats
from msiscreen.pipeline.rows import read_rows, rows_digest
from msiscreen.study import folds
from msiscreen.study.cache import digest
from msiscreen.study.config.models import Learning
from msiscreen.study.fits import FINAL, StoredFit, cached_fit, load_fit
from msiscreen.study.outputs import write_csv
from msiscreen.study.progress import Progress

log = logging.getLogger(__name__)


def fit_learner(
    spec: Mapping[str, Any], patients: Path, rows: Sequence[Path], folder: Path, workers: int = 1
) -> None:
    table, assigned = read_rows(rows), folds.read_patients(patients)
    names = folds.fit_names(assigned)
    tasks = []
    for name in names:
        labels = folds.training_labels(assigned, name, table.index)
        folds.require_both_classes(labels, "This model")
        tasks.append(partial(_fit, spec, table, labels, folder / f"{name}.fit"))
    progress = Progress("fits", len(tasks))
    if workers > 1:
        with ProcessPoolExecutor(
            min(workers, len(tasks)), multiprocessing.get_context("fork")
        ) as pool:
            for running in [pool.submit(task) for task in tasks]:
                running.result()
                progress.advance()
    else:
        for task in tasks:
            task()
            progress.advance()
    for note in load_fit(folder / f"{FINAL}.fit", parts=False).facts["notes"]:
        log.warning("%s", note)


def _fit(spec: Mapping[str, Any], table: pd.DataFrame, labels: "pd.Series[int]", out: Path) -> None:
    rows = table.loc[labels.index]

    def fit() -> StoredFit:
        from msiscreen.tabular.fitting import fit_rows
        from msiscreen.tabular.storage import stored

        own = {key: value for key, value in spec["model"].items() if key in Learning.model_fields}
        # The number of threads changes the last bits of a sum.
        with threadpool_limits(1):
            model = fit_rows(rows, labels, Learning.model_validate(own), spec["seed"])
        return stored(model).noting(**spec)

    cached_fit(digest(spec, rows_digest(rows), labels.tolist()), fit, out)


def score_learner(model: str, patients: Path, rows: Sequence[Path], fits: Path, out: Path) -> None:
    from msiscreen.tabular.storage import restored

    table = read_rows(rows)

    def score(fit: str, chosen: pd.Index) -> Floats:
        return restored(load_fit(fits / f"{fit}.fit")).predict(table.loc[chosen])

    write_csv(folds.predict_all(model, folds.read_patients(patients), table.index, score), out)
