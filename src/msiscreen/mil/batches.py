"""Reads patients' embeddings a batch at a time, so that memory does not grow with the cohort."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from msiscreen.networks.sampling import Subject
from msiscreen.study.bags import read_items

Vectors = NDArray[np.floating[Any]]


def read_all(subject: Subject) -> Vectors:
    return _joined([read_items(bag) for bag, _ in subject.bags])


def read_some(subject: Subject, most: int, rng: Generator) -> Vectors:
    if subject.size <= most:
        return read_all(subject)
    chosen, parts = np.sort(rng.choice(subject.size, most, replace=False)), []
    for bag, count in subject.bags:
        own = chosen[(chosen >= 0) & (chosen < count)]
        # Picking rows in the file is slower than reading a few times as many in one piece.
        if count <= 8 * len(own):
            parts.append(read_items(bag)[own])
        elif len(own):
            parts.append(read_items(bag, own.tolist()))
        chosen = chosen - count
    return _joined(parts)


def batches(
    subjects: Sequence[Subject], steps: int, most: int, rng: Generator
) -> Iterator[tuple[NDArray[np.int64], Vectors, list[int]]]:
    """An epoch. Each batch has its patients' positions, their embeddings, and how many each has."""
    for patients in np.array_split(rng.permutation(len(subjects)), steps):
        parts = [read_some(subjects[patient], most, rng) for patient in patients]
        yield patients, _joined(parts), [len(part) for part in parts]


def _joined(parts: list[Vectors]) -> Vectors:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
