"""A source's index: one row a raw file, with where its images are stored or why they are not."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from msiscreen.study.outputs import read_csv

INDEX_COLUMNS = ["patient", "file", "dropped", "problem", "remedy", "bag", "first", "images"]
# One patient's bags, each with its number of images.
Bags = tuple[tuple[Path, int], ...]


def read_index(path: Path) -> pd.DataFrame:
    return read_csv(path, {"first": "Int64", "images": "Int64"})


def usable(index: pd.DataFrame) -> pd.DataFrame:
    return index[(index["dropped"] == "") & (index["problem"] == "")]


def counted_bags(parts: Iterable[tuple[str, int]]) -> Bags:
    """From each file's bag and number of images. A bag's name sorts it by its content."""
    counts = Counter[str]()
    for bag, images in parts:
        counts[bag] += int(images)
    return tuple((Path(bag), counts[bag]) for bag in sorted(counts))


def bags_by_patient(index: pd.DataFrame) -> dict[str, Bags]:
    parts: dict[str, list[tuple[str, int]]] = {}
    for patient, bag, images in usable(index)[["patient", "bag", "images"]].itertuples(index=False):
        parts.setdefault(patient, []).append((bag, images))
    return {patient: counted_bags(own) for patient, own in parts.items()}
