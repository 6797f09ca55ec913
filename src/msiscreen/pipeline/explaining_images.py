"""The job that explains a fine-tuned network, or a frozen encoder with its learner."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from msiscreen.explain import images
from msiscreen.explain.gallery import KEY_COLUMNS
from msiscreen.explain.viewers import AttentionViewer, EncoderViewer, NetworkViewer, Viewer
from msiscreen.pipeline.explaining import ExplanationJob
from msiscreen.study.config.models import MilModel, parse_model
from msiscreen.study.embeddings import locator
from msiscreen.study.fits import FINAL
from msiscreen.study.folds import read_predictions
from msiscreen.study.index import read_index, usable
from msiscreen.study.outputs import read_csv, write_csv


def explain_network(job: ExplanationJob, index: Path, scores: Path, image_scores: Path) -> None:
    own = read_csv(image_scores, {"score": "float64"})
    viewer = NetworkViewer(usable(read_index(index)), job.patients, job.fits, image_scores=own)
    _show_cases(job, viewer, scores)
    images.add_learning_curves(job.facts, job.exhibits)
    job.exhibits.save(job.out["manifest"])


def explain_encoder(
    job: ExplanationJob, index: Path, scores: Path, weights: Path, shards: Sequence[Path]
) -> None:
    attends = isinstance(parse_model(job.facts[FINAL]["model"]), MilModel)
    viewer = (AttentionViewer if attends else EncoderViewer)(
        usable(read_index(index)),
        job.patients,
        job.fits,
        weights=weights,
        embeddings=locator(shards),
    )
    with threadpool_limits(1):
        _show_cases(job, viewer, scores)
    if attends:
        images.add_learning_curves(job.facts, job.exhibits)
    job.exhibits.save(job.out["manifest"])


def _show_cases(job: ExplanationJob, viewer: Viewer, scores: Path) -> None:
    predictions, folder = read_predictions(scores), job.out["readers"]
    if most := job.settings.gallery:
        images.add_gallery(predictions, job.patients["case"], viewer, most, job.exhibits)
    folder.mkdir(parents=True, exist_ok=True)
    key = pd.DataFrame(columns=KEY_COLUMNS)
    if most := job.settings.reader_study:
        key = images.add_reader_study(predictions, viewer, most, job.seed, folder, job.exhibits)
    write_csv(key, job.out["key"])
