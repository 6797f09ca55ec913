"""The job that scores patients again from some of their images, with the fits that scored them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msiscreen.evaluation.risk import Floats, RiskMap, expit, logit
from msiscreen.mil.batches import read_all
from msiscreen.networks.pooling import pool
from msiscreen.networks.sampling import Subject
from msiscreen.pipeline.image_scores import image_places, read_image_table, scores_by_patient
from msiscreen.pipeline.learning import with_site
from msiscreen.study import folds
from msiscreen.study.bags import read_notes
from msiscreen.study.cache import digest
from msiscreen.study.config.models import (
    EncoderModel,
    LearnerModel,
    MilModel,
    NetworkModel,
    SummaryModel,
    parse_model,
)
from msiscreen.study.embeddings import embedded_bags, embedding_rows
from msiscreen.study.fits import StoredFit, load_fit
from msiscreen.study.index import read_index
from msiscreen.study.names import POOLINGS
from msiscreen.study.outputs import write_csv

DRAWS = 5
COLUMNS = ["analysis", "setting", "draw", "patient", "images", "probability"]
ALL = "all"


@dataclass(frozen=True)
class Head:
    """`reduce` takes the scores or embeddings of some images, and `risks` each patient's result."""

    reduce: Callable[[NDArray[Any]], Any]
    risks: Callable[[dict[str, Any]], Floats]


def _pooling(fit: StoredFit, patients: pd.DataFrame) -> Head:
    risk = RiskMap(**fit.facts["risk"])
    return Head(
        lambda own: pool(logit(own), **fit.facts["pooling"]),
        lambda by: risk(patients["branch"][list(by)] + [*by.values()]),
    )


def _attention(fit: StoredFit, patients: pd.DataFrame) -> Head:
    from msiscreen.mil.attention import restored

    network, risk = restored(fit), RiskMap(**fit.facts["risk"])
    return Head(lambda own: network.look(own).logit, lambda by: risk([*by.values()]))


def _summary(fit: StoredFit, patients: pd.DataFrame) -> Head:
    from msiscreen.mil.summaries import predict_summary

    return Head(lambda own: own, lambda by: predict_summary(fit, by))


def _mean(fit: StoredFit, patients: pd.DataFrame) -> Head:
    from msiscreen.tabular.storage import restored

    model = restored(fit)

    def risks(means: dict[str, Floats]) -> Floats:
        rows = embedding_rows([*means.values()], list(means))
        rows = with_site(rows, patients, fit.facts["model"]["combat"])
        return model.predict(rows.loc[list(means)])

    return Head(lambda own: own.mean(axis=0, dtype=float), risks)


HEADS: dict[type, Callable[[StoredFit, pd.DataFrame], Head]] = {
    NetworkModel: _pooling,
    MilModel: _attention,
    SummaryModel: _summary,
    EncoderModel: _mean,
    LearnerModel: _mean,
}


def subsets(
    places: pd.DataFrame, spec: Mapping[str, Any], rng: np.random.Generator
) -> Iterator[tuple[tuple[str, str, int], NDArray[np.int64]]]:
    """For each analysis, setting and draw, some of one patient's `places`. They are nested."""
    bags, corners = places["bag"].to_numpy(), places[["x", "y"]].to_numpy()
    is_placed = spec["biopsy"] and np.isfinite(corners).all()
    mpp = {bag: read_notes(Path(bag)).get("mpp") for bag in set(bags)} if is_placed else {"": None}
    analyses = ["tiles"] * bool(spec["tiles"]) + ["biopsy"] * all(mpp.values())
    for draw in range(DRAWS):
        order = rng.permutation(len(places))
        for count in spec["tiles"]:
            yield ("tiles", str(count), draw), order[:count]
        for side in spec["biopsy"] if "biopsy" in analyses else []:
            away = np.abs(corners - corners[order[0]]).max(axis=1) * mpp[bags[order[0]]] / 1000
            inside = (bags == bags[order[0]]) & (away <= side / 2)
            yield ("biopsy", f"{side:g}", draw), np.flatnonzero(inside)
    yield from (((analysis, ALL, 0), np.arange(len(places))) for analysis in analyses)


def rescore_images(
    spec: Mapping[str, Any], model: str, given: Mapping[str, Sequence[Path]], out: Path
) -> None:
    """`given` has the rule's inputs by name, with either `images` or `embeddings`."""
    patients = folds.read_patients(given["patients"][0]).dropna(subset="label")
    index, first = read_index(given["files"][0]), given["fits"][0]
    places = image_places(index).groupby("patient")
    scores, bags = {}, {}
    if "images" in given:
        images = read_image_table(given["images"][0])
        scores = scores_by_patient(images)
        patients["branch"] = images.groupby("patient")["branch"].first()
    else:
        bags = embedded_bags(index, given["embeddings"])
    rows = []
    for name in folds.fit_names(patients):
        fit = load_fit((first if first.is_dir() else first.parent) / f"{name}.fit")
        kind = type(parse_model(fit.facts["model"]))
        head, found = HEADS[kind](fit, patients), dict[tuple[str, str, int], dict[str, Any]]()
        for patient in folds.scored_by(patients, name, pd.Index([*scores, *bags])):
            own = places.get_group(patient)
            values = (
                scores[patient] if scores else read_all(Subject(0, bags[patient]))[own["number"]]
            )
            # By content, so that renaming a file draws the same images.
            order = own["number"].to_numpy().argsort()
            rng = np.random.default_rng(int(digest(spec["seed"], patient), 16))
            for key, chosen in subsets(own.iloc[order], spec, rng):
                found.setdefault(key, {})[patient] = len(chosen), head.reduce(values[order[chosen]])
            for rule in POOLINGS if spec["pooling"] and kind is NetworkModel else []:
                pooled = pool(logit(values), **fit.facts["pooling"] | {"pooling": rule})
                pooled += patients["branch"][patient]
                rows.append(("pooling", rule, 0, patient, len(own), float(expit(pooled))))
        for key, by_patient in found.items():
            risks = head.risks({patient: own for patient, (_, own) in by_patient.items()})
            for (patient, (count, _)), risk in zip(by_patient.items(), risks, strict=True):
                rows.append((*key, patient, count, risk))
    table = pd.DataFrame(rows, columns=COLUMNS).assign(model=model)
    write_csv(table.join(patients[["split", "fold", "label"]], on="patient"), out)
