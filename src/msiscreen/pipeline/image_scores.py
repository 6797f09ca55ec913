"""The table of a model's scores for each image."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from msiscreen.evaluation.risk import Floats
from msiscreen.study.bags import read_coords
from msiscreen.study.index import bags_by_patient, usable
from msiscreen.study.outputs import read_csv, write_csv


def image_places(index: pd.DataFrame) -> pd.DataFrame:
    """One row an image, in the order of the index. `number` counts through its patient's bags."""
    starts = {
        (patient, str(bag)): sum(count for _, count in own[:at])
        for patient, own in bags_by_patient(index).items()
        for at, (bag, _) in enumerate(own)
    }
    files, coords_of = usable(index), lru_cache(1)(read_coords)
    numbers = [np.zeros(0, int)]
    corners: list[np.ndarray] = [np.zeros((0, 2))]
    for patient, bag, first, count in files[["patient", "bag", "first", "images"]].to_numpy():
        numbers.append(starts[patient, bag] + first + np.arange(count))
        coords = coords_of(Path(bag))
        corners.append(
            np.full((count, 2), np.nan) if coords is None else coords[first : first + count]
        )
    x, y = np.concatenate(corners).T
    rows = files[["patient", "file", "bag"]].iloc[
        np.repeat(np.arange(len(files)), files["images"].to_numpy(int))
    ]
    return rows.assign(number=np.concatenate(numbers), x=x, y=y).reset_index(drop=True)


def write_image_scores(
    index: pd.DataFrame, patients: pd.DataFrame, out: Path, **columns: Mapping[str, Floats]
) -> None:
    """Each column has the values of some patients' images, in the order of their bags."""
    places = image_places(index[index["patient"].isin(list(columns["score"]))])
    wanted = places[["patient", "number"]].to_numpy()
    found = {name: [own[id_][at] for id_, at in wanted] for name, own in columns.items()}
    table = places[["patient", "file", "x", "y"]].assign(**found)
    write_csv(table.join(patients, on="patient"), out)


def read_image_table(path: Path) -> pd.DataFrame:
    """`branch` is what a clinical branch adds to the patient's pooled logit. Without one, 0."""
    table = read_csv(path, {"score": "float64", "branch": "float64"})
    return table if "branch" in table else table.assign(branch=0.0)


def scores_by_patient(table: pd.DataFrame) -> dict[str, Floats]:
    """Each patient's, in the order of the index."""
    return {str(id_): own.to_numpy(np.float64) for id_, own in table.groupby("patient")["score"]}


def read_image_scores(path: Path) -> dict[str, Floats]:
    return scores_by_patient(read_image_table(path))
