"""Jobs that fit attention to embeddings in every fold, and score images and patients with it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.evaluation.risk import Floats, RiskMap, expit
from msiscreen.mil.batches import read_all
from msiscreen.networks.sampling import Subject
from msiscreen.pipeline.apparent import predict_apparent
from msiscreen.pipeline.image_scores import write_image_scores
from msiscreen.pipeline.parallel import run_all
from msiscreen.pipeline.rows import read_rows, rows_digest
from msiscreen.pipeline.subjects import content_of, resuming_fit, subjects_of
from msiscreen.study import folds
from msiscreen.study.cache import digest, file_digest
from msiscreen.study.config.networks import MilModel
from msiscreen.study.embeddings import embedded_bags
from msiscreen.study.errors import StudyError, some
from msiscreen.study.fits import FINAL, StoredFit, load_fit
from msiscreen.study.index import read_index
from msiscreen.study.outputs import write_csv


def fit_mil(
    spec: Mapping[str, Any],
    given: Mapping[str, Sequence[Path]],
    groups: pd.DataFrame,
    folder: Path,
    workers: int = 1,
) -> None:
    """`given` has the rule's inputs by name. `weights`, `parent` and `values` may be empty."""
    assigned = folds.read_patients(given["patients"][0])
    bags = embedded_bags(read_index(given["files"][0]), given["embeddings"])
    parent = next((path / f"{FINAL}.fit" for path in given["parent"]), None)
    values = read_rows(given["values"])
    if texts := list(values.select_dtypes(exclude="number").columns):
        raise StudyError(f"pretrain: {some(texts)} hold no numbers. Leave them out of its source.")
    # With the same bags, these decide the embeddings.
    origin = [*map(file_digest, [*given["weights"], *filter(None, [parent])])]
    tasks = []
    for name in folds.fit_names(assigned):
        subjects = subjects_of(assigned, name, bags, groups, bool(parent))
        own = values.reindex(list(subjects))
        key = digest(spec, origin, content_of(subjects), rows_digest(own))
        fit = partial(_fit, spec, subjects, own, parent)
        tasks.append(partial(resuming_fit, key, fit, folder / f"{name}.fit"))
    run_all(tasks, workers, "fits")


def _fit(
    spec: Mapping[str, Any],
    subjects: Mapping[str, Subject],
    values: pd.DataFrame,
    parent: Path | None,
    workspace: Path,
) -> StoredFit:
    from msiscreen.mil.fitting import fit_attention

    rows = zip(subjects.items(), values.to_numpy(float).tolist(), strict=True)
    own = {patient: replace(one, values=tuple(row)) for (patient, one), row in rows}
    model, start = MilModel.model_validate(spec["model"]), load_fit(parent) if parent else None
    return fit_attention(own, model, spec["seed"], workspace, start).noting(**spec)


def score_mil(
    model: str,
    patients: Path,
    index: Path,
    embeddings: Sequence[Path],
    fits: Path,
    out: Mapping[str, Path],
) -> None:
    from msiscreen.mil.attention import restored

    files, assigned = read_index(index), folds.read_patients(patients)
    bags = embedded_bags(files, embeddings)
    having, scores, attention = pd.Index(list(bags)), dict[str, Floats](), dict[str, Floats]()

    def score(name: str, chosen: pd.Index, keep: bool = False) -> Floats:
        fit = load_fit(fits / f"{name}.fit")
        network, logits = restored(fit), []
        for patient in chosen:
            look = network.look(read_all(Subject(0, bags[patient])))
            logits.append(look.logit)
            if keep:
                scores[patient], attention[patient] = expit(look.logits), look.attention
        return RiskMap(**fit.facts["risk"])(np.array(logits))

    write_csv(
        folds.predict_all(model, assigned, having, partial(score, keep=True)), out["patients"]
    )
    write_image_scores(files, assigned, out["images"], score=scores, attention=attention)
    write_csv(predict_apparent(model, assigned, having, score), out["apparent"])
