"""Jobs that fit a learner to summaries of a network's image scores, and score patients with it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from msiscreen.evaluation.risk import Floats
from msiscreen.mil.summaries import fit_summary, histograms, predict_summary
from msiscreen.pipeline.apparent import predict_apparent
from msiscreen.pipeline.image_scores import read_image_scores
from msiscreen.pipeline.rows import rows_digest
from msiscreen.study import folds
from msiscreen.study.cache import digest
from msiscreen.study.config.learning import SummaryModel
from msiscreen.study.fits import StoredFit, cached_fit, load_fit
from msiscreen.study.outputs import write_csv


def fit_summaries(spec: Mapping[str, Any], patients: Path, images: Path, folder: Path) -> None:
    assigned, scores = folds.read_patients(patients), read_image_scores(images)
    model = SummaryModel.model_validate(spec["model"])
    rows = histograms(scores, model.bins)

    def fit(labels: "pd.Series[int]") -> StoredFit:
        # The number of threads changes the last bits of a sum.
        with threadpool_limits(1):
            return fit_summary(scores, labels, model, spec["seed"]).noting(**spec)

    for name in folds.fit_names(assigned):
        labels = folds.training_labels(assigned, name, rows.index)
        key = digest(spec, rows_digest(rows.loc[labels.index]), labels.tolist())
        cached_fit(key, partial(fit, labels), folder / f"{name}.fit")


def score_summaries(
    model: str, patients: Path, images: Path, fits: Path, out: Path, apparent: Path
) -> None:
    assigned, scores = folds.read_patients(patients), read_image_scores(images)
    having = pd.Index(list(scores))

    def score(fit: str, chosen: pd.Index) -> Floats:
        return predict_summary(load_fit(fits / f"{fit}.fit"), {id_: scores[id_] for id_ in chosen})

    write_csv(folds.predict_all(model, assigned, having, score), out)
    write_csv(predict_apparent(model, assigned, having, score), apparent)
