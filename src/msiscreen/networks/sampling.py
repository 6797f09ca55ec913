"""Draws an epoch's batches, in which every patient has the same weight."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from msiscreen.study.bags import Image, read_items

# Images kept in memory after their first reading. The rest are read from their bags each time.
RESIDENT_BYTES = 1 << 30

Augment = Callable[[Image, int, Generator], Image]
# For each image of a batch: its patient's number, and its position among that patient's images.
Pairs = NDArray[np.int64]
Batch = tuple[Image, Pairs]


@dataclass(frozen=True)
class Subject:
    """One labelled patient: each bag with its number of images."""

    label: int
    bags: tuple[tuple[Path, int], ...]
    first: int = 0  # where its images start, in a bag that it shares
    group: str = ""  # its value of the column to unlearn, if it has one
    values: tuple[float, ...] = ()  # for a clinical branch, or to pretrain on

    @property
    def size(self) -> int:
        return sum(count for _, count in self.bags)

    def locate(self, position: int) -> tuple[Path, int]:
        for bag, count in self.bags:
            if position < count:
                return bag, self.first + position
            position -= count
        raise IndexError(position)


class Sampler:
    def __init__(self, subjects: Sequence[Subject], each: int | None, seed: int) -> None:
        self.subjects = subjects
        self.each = each or int(np.ceil(np.median([subject.size for subject in subjects])))
        self.seed = seed
        self._resident: dict[tuple[Path, int], Image] = {}

    def draw(self, epoch: int) -> Pairs:
        """Shuffled pairs of patient and image. Over the epochs, all images come in turn."""
        turns = np.arange(epoch * self.each, (epoch + 1) * self.each)
        pairs = []
        for number, subject in enumerate(self.subjects):
            order = np.random.default_rng([self.seed, number]).permutation(subject.size)
            pairs.append(np.column_stack([np.full(self.each, number), order[turns % subject.size]]))
        return np.random.default_rng([self.seed, epoch, 1]).permutation(np.concatenate(pairs))

    def steps(self, batch_size: int) -> int:
        # Batches are evened out, since batch norm fails on a last one of a single image.
        total = self.each * len(self.subjects)
        return max(1, min(-(-total // batch_size), total // 2))

    def batches(
        self, epoch: int, batch_size: int, augment: Augment, workers: int
    ) -> Iterator[Batch]:
        """With `workers`, threads prepare batches ahead. The batches are the same either way."""

        def load(step: int, pairs: Pairs) -> Batch:
            rng = np.random.default_rng([self.seed, epoch, 2, step])
            subjects = [self.subjects[number] for number in pairs[:, 0]]
            images = [
                augment(self._read(subject.locate(position)), subject.label, rng)
                for subject, position in zip(subjects, pairs[:, 1].tolist(), strict=True)
            ]
            return np.stack(images), pairs

        plan = enumerate(np.array_split(self.draw(epoch), self.steps(batch_size)))
        if not workers:
            yield from (load(step, pairs) for step, pairs in plan)
            return
        with ThreadPoolExecutor(workers) as pool:
            ahead: deque[Future[Batch]] = deque()
            for step, pairs in plan:
                ahead.append(pool.submit(load, step, pairs))
                if len(ahead) > workers:
                    yield ahead.popleft().result()
            yield from (batch.result() for batch in ahead)

    def _read(self, place: tuple[Path, int]) -> Image:
        image = self._resident.get(place)
        if image is None:
            image = read_items(*place)
            if len(self._resident) * image.nbytes < RESIDENT_BYTES:
                self._resident[place] = image
        return image
