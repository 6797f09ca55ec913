"""Jobs that fine-tune a network in one fold, and score images and patients with the stored fits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.evaluation.risk import Floats, RiskMap, expit
from msiscreen.networks.pooling import branch_logit, pool
from msiscreen.pipeline.apparent import predict_apparent
from msiscreen.pipeline.branches import branch_values, fit_branch_columns
from msiscreen.pipeline.image_scores import write_image_scores
from msiscreen.pipeline.rows import read_rows, rows_digest
from msiscreen.pipeline.subjects import content_of, resuming_fit, subjects_of
from msiscreen.study import folds
from msiscreen.study.cache import Cache, digest, file_digest
from msiscreen.study.config.networks import NetworkModel
from msiscreen.study.fits import StoredFit, load_fit
from msiscreen.study.index import bags_by_patient, read_index
from msiscreen.study.outputs import write_csv
from msiscreen.study.progress import Progress


def fit_network(
    spec: Mapping[str, Any],
    fold: str,
    patients: Path,
    index: Path,
    start: Path,
    groups: pd.DataFrame,
    passed: Sequence[Path],
    out: Path,
) -> None:
    """`start` has the first weights or, if the spec says `tunes`, is the fit to go on from."""
    tunes, bags = spec["tunes"], bags_by_patient(read_index(index))
    subjects = subjects_of(folds.read_patients(patients), fold, bags, groups, tunes)
    labels = pd.Series({patient: one.label for patient, one in subjects.items()})
    rows = read_rows(passed, how="outer").reindex(labels.index)

    def fit(workspace: Path) -> StoredFit:
        from msiscreen.networks.finetuning import fine_tune

        first, model = load_fit(start), NetworkModel.model_validate(spec["model"])
        columns, own = StoredFit({}), subjects
        if passed:
            columns = first if tunes else fit_branch_columns(rows, labels, spec["seed"])
            values = dict(zip(own, branch_values(columns, rows, labels.index), strict=True))
            own = {
                id_: replace(one, values=tuple(values[id_].tolist())) for id_, one in own.items()
            }
        done = fine_tune(first, own, model, spec["seed"], workspace, tunes)
        return StoredFit({**columns.facts, **done.facts, **spec}, {**columns.parts, **done.parts})

    key = digest(spec, file_digest(start), content_of(subjects), rows_digest(rows))
    resuming_fit(key, fit, out)


def score_network(
    spec: Mapping[str, Any],
    model: str,
    patients: Path,
    index: Path,
    fits: Sequence[Path],
    passed: Sequence[Path],
    out: Mapping[str, Path],
) -> None:
    files, assigned = read_index(index), folds.read_patients(patients)
    bags, rows = bags_by_patient(files), read_rows(passed, how="outer")
    having, images, offsets = pd.Index(list(bags)), dict[str, Floats](), dict[str, float]()

    @lru_cache(1)
    def opened(name: str) -> tuple[StoredFit, Callable[[Path], Any]]:
        path = next(path for path in fits if path.stem == name)
        fit, identity = load_fit(path, parts=bool(passed)), file_digest(path)

        @cache
        def runner() -> Any:
            from msiscreen.networks.inference import Runner

            return Runner.load(load_fit(path), fit.facts["model"]["precision"])

        def run(bag: Path, _: Path) -> Any:
            return runner().logits(bag).tolist()

        return (
            fit,
            lambda bag: Cache().get(digest(spec, identity, bag.name), partial(run, bag)).value,
        )

    def score(name: str, chosen: pd.Index, keep: bool = False) -> Floats:
        (fit, of_bag), progress = opened(name), Progress(f"patients of fit {name}", len(chosen))
        branch, pooled = fit.facts["branch"], []
        values = branch_values(fit, rows, chosen).tolist() if branch else [[]] * len(chosen)
        for patient, own in zip(chosen, values, strict=True):
            logits = np.concatenate([of_bag(bag) for bag, _ in bags[patient]])
            offset = branch_logit(branch, own)
            pooled.append(pool(logits, **fit.facts["pooling"]) + offset)
            if keep:
                images[patient], offsets[patient] = expit(logits), offset
            progress.advance()
        return RiskMap(**fit.facts["risk"])(pooled)

    write_csv(
        folds.predict_all(model, assigned, having, partial(score, keep=True)), out["patients"]
    )
    told = assigned.assign(branch=pd.Series(offsets)) if passed else assigned
    write_image_scores(files, told, out["images"], score=images)
    write_csv(predict_apparent(model, assigned, having, score), out["apparent"])
