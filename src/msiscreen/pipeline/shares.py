"""Fits on a share of the patients, through the rules of any fit: learning curves and transfer."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.study import folds
from msiscreen.study.errors import StudyError
from msiscreen.study.outputs import write_csv
from msiscreen.study.splits import shuffled

# The split of a `cv` patient who is scored by their fold's fit, and trains none.
RESTING = "resting"
# In a step of transfer: marks the patients of the new site, on whom a parent fit is tuned.
TUNES = "tunes"


def fewer_patients(patients: pd.DataFrame, share: float, seed: int) -> pd.DataFrame:
    """All are scored as before, by fits on a share of each fold and label. Shares are nested."""
    cells = patients[patients["split"] == "cv"].groupby(["fold", "label"]).groups.values()
    resting = [
        id_ for own in cells for id_ in shuffled(own, seed + 2)[math.ceil(share * len(own)) :]
    ]
    labelled = patients[patients["label"].notna()]
    return labelled.assign(split=labelled["split"].mask(labelled.index.isin(resting), RESTING))


def transfer_step(
    patients: pd.DataFrame,
    cohort: str,
    shares: Sequence[float],
    step: int,
    having: Sequence[pd.Index],
    seed: int,
) -> pd.DataFrame:
    """One final fit, on the `cv` patients and a share of the cohort. The same rest is held out.

    A share is raised until each of `having`, the patients with a model's data, has enough of it.
    """
    tuning, held_out = [], []
    for label, word in enumerate(("negative", "positive")):
        own = patients.index[(patients["split"] == cohort) & (patients["label"] == label)]
        order = pd.Index(shuffled(own, seed + 2), dtype=object)
        counts = [np.cumsum(order.isin(some)) for some in having]
        least = max(np.searchsorted(count, folds.FEWEST_OF_A_CLASS) + 1 for count in counts)
        sizes = [max(int(least), round(share * len(order))) for share in shares]
        tuning += list(order[: sizes[step]])
        held_out += list(rest := order[sizes[-1] :])
        if any(rest.isin(some).sum() < 2 for some in having):
            raise StudyError(
                f"transfer: {cohort} has too few {word} patients with each model's data: "
                f"{folds.FEWEST_OF_A_CLASS} are needed to tune on, and 2 to hold out. Lower the "
                "largest of `shares`, name fewer `models`, or add patients."
            )
    tunes = patients.index.isin(tuning)
    table = patients.assign(split=patients["split"].mask(tunes, "cv"), fold="")
    table[TUNES] = np.where(tunes, "yes", "")
    return table[(table["split"] == "cv") | table.index.isin(held_out)]


def share_of(
    patients: pd.DataFrame,
    cohort: str | None,
    shares: Sequence[float],
    step: int,
    having: Mapping[str, pd.Index],
    seed: int,
) -> pd.DataFrame:
    """A step of transfer to `cohort` or, with none, of the learning curve. `having` is by model."""
    if cohort:
        return transfer_step(patients, cohort, shares, step, list(having.values()), seed)
    table = fewer_patients(patients, shares[step], seed)
    for model, own in having.items():
        who = f"sensitivity.patients: at a share of {shares[step]:g}, {model}"
        for fit in folds.fit_names(table):
            folds.require_both_classes(folds.training_labels(table, fit, own), who)
    return table


def assign_share(
    spec: Mapping[str, Any], step: int, patients: Path, scores: Sequence[Path], out: Path
) -> None:
    """`scores` are the study's own, which tell who has each model's data."""
    assigned = folds.read_patients(patients)
    having = {path.stem: pd.Index(folds.read_predictions(path)["patient"]) for path in scores}
    table = share_of(assigned, spec["cohort"], spec["shares"], step, having, spec["seed"])
    write_csv(table.reset_index(), out)
