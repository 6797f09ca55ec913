"""A source's index: one row a raw file, with where its images are stored or why they are not."""

from pathlib import Path

import pandas as pd

from msiscreen.study.outputs import read_csv

INDEX_COLUMNS = ["patient", "file", "dropped", "problem", "remedy", "bag", "first", "images"]


def read_index(path: Path) -> pd.DataFrame:
    return read_csv(path, {"first": "Int64", "images": "Int64"})


def usable(index: pd.DataFrame) -> pd.DataFrame:
    return index[(index["dropped"] == "") & (index["problem"] == "")]


def bags_by_patient(index: pd.DataFrame) -> dict[str, tuple[tuple[Path, int], ...]]:
    """Each patient's bags with their numbers of images, in the order of their content."""
    found: dict[str, dict[str, int]] = {}
    for patient, bag, images in usable(index)[["patient", "bag", "images"]].itertuples(index=False):
        own = found.setdefault(patient, {})
        own[bag] = own.get(bag, 0) + int(images)
    return {
        patient: tuple((Path(bag), own[bag]) for bag in sorted(own))
        for patient, own in found.items()
    }
