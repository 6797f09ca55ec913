"""Jobs that fine-tune a network in one fold, and score images and patients with the stored fits."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.evaluation.risk import Floats, RiskMap, expit
from msiscreen.networks.pooling import pool
from msiscreen.networks.sampling import Subject
from msiscreen.pipeline.apparent import predict_apparent
from msiscreen.study import folds
from msiscreen.study.bags import read_coords
from msiscreen.study.cache import Cache, digest, file_digest
from msiscreen.study.config.models import NetworkModel
from msiscreen.study.fits import FINAL, StoredFit, cached_fit, load_fit
from msiscreen.study.index import bags_by_patient, read_index, usable
from msiscreen.study.outputs import write_csv
from msiscreen.study.progress import Progress


def fit_network(
    spec: Mapping[str, Any], fold: str, patients: Path, index: Path, start: Path, out: Path
) -> None:
    bags = bags_by_patient(read_index(index))
    labels = folds.training_labels(folds.read_patients(patients), fold, pd.Index(list(bags)))
    folds.require_both_classes(labels, "This model")
    subjects = {str(id_): Subject(int(label), bags[str(id_)]) for id_, label in labels.items()}

    def fit() -> StoredFit:
        from msiscreen.networks.finetuning import fine_tune

        model = NetworkModel.model_validate(spec["model"])
        return fine_tune(load_fit(start), subjects, model, spec["seed"]).noting(**spec)

    content = {id_: (own.label, [bag.name for bag, _ in own.bags]) for id_, own in subjects.items()}
    cached_fit(digest(spec, file_digest(start), content), fit, out)


def score_network(
    spec: Mapping[str, Any],
    model: str,
    patients: Path,
    index: Path,
    fits: Sequence[Path],
    out: Path,
    images_out: Path,
    apparent: Path,
) -> None:
    files, assigned = usable(read_index(index)), folds.read_patients(patients)
    bags = bags_by_patient(files)
    logits: dict[tuple[str, str], Floats] = {}
    having, progress = pd.Index(list(bags)), Progress("patients", len(bags))

    def score(name: str, chosen: pd.Index) -> Floats:
        path = next(path for path in fits if path.stem == name)
        facts, identity = load_fit(path, parts=False).facts, file_digest(path)

        @cache
        def runner() -> Any:
            from msiscreen.networks.inference import Runner

            return Runner.load(load_fit(path), facts["model"]["precision"])

        def run(bag: Path, _: Path) -> Any:
            return runner().logits(bag).tolist()

        pooled = []
        for patient in chosen:
            for bag, _ in bags[patient]:
                entry = Cache().get(digest(spec, identity, bag.name), partial(run, bag))
                logits[patient, str(bag)] = np.array(entry.value)
            own = np.concatenate([logits[patient, str(bag)] for bag, _ in bags[patient]])
            pooled.append(pool(own, **facts["pooling"]))
            progress.advance()
        return RiskMap(**facts["risk"])(pooled)

    write_csv(folds.predict_all(model, assigned, having, score), out)
    write_csv(_image_scores(files, logits).join(assigned, on="patient"), images_out)
    # Last, since it replaces the out-of-fold logits.
    progress = Progress("training patients", len(folds.training_labels(assigned, FINAL, having)))
    write_csv(predict_apparent(model, assigned, having, score), apparent)


def _image_scores(files: pd.DataFrame, logits: Mapping[tuple[str, str], Floats]) -> pd.DataFrame:
    rows, coords_of = [], {bag: read_coords(Path(bag)) for bag in set(files["bag"])}
    wanted = files[["patient", "file", "bag", "first", "images"]]
    for patient, file, bag, first, count in wanted.itertuples(index=False):
        coords = coords_of[bag]
        for at, score in enumerate(expit(logits[patient, bag][first : first + count]), first):
            rows.append((patient, file, *((np.nan,) * 2 if coords is None else coords[at]), score))
    return pd.DataFrame(rows, columns=["patient", "file", "x", "y", "score"])
