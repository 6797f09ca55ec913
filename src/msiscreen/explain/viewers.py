"""What an image model makes of one patient's images: a score for each, and a heat map.

Each patient is viewed by the fit that scored them, so no picture is of a patient that it knew.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from msiscreen.evaluation.risk import Floats
from msiscreen.study.bags import Image, first_view, read_items
from msiscreen.study.embeddings import embedding_rows
from msiscreen.study.fits import FINAL, load_fit
from msiscreen.study.names import SITE
from msiscreen.study.values import fold


@dataclass(frozen=True)
class Picture:
    """One stored image. Of one patient's pictures, the higher `score` looks more positive."""

    bag: Path
    position: int
    file: str
    score: float

    def pixels(self) -> Image:
        return first_view(read_items(self.bag, self.position))


class Viewer(ABC):
    """`files` are the usable rows of the source's index, and `fits` the model's, by name."""

    def __init__(
        self, files: pd.DataFrame, patients: pd.DataFrame, fits: Mapping[str, Path]
    ) -> None:
        self.files, self.patients, self.fits = files, patients, fits
        self._network = lru_cache(maxsize=6)(_load_network)

    def pictures(self, patient: str) -> list[Picture]:
        own = self.files.loc[self.files["patient"] == patient, ["bag", "first", "images", "file"]]
        places = [
            (Path(bag), position, file)
            for bag, first, count, file in own.itertuples(index=False)
            for position in range(first, first + count)
        ]
        scores = self._scores(patient, [place[:2] for place in places])
        return [Picture(*place, score) for place, score in zip(places, scores, strict=True)]

    def heat(self, patient: str, image: Image, sign: int) -> NDArray[np.float32] | None:
        """What speaks for a positive call (`sign` 1) or a negative one (−1)."""
        from msiscreen.explain.gradcam import grad_cam

        network, direction = self._head(patient)
        return grad_cam(network, image, sign * direction)

    def _fit_of(self, patient: str) -> Path:
        return self.fits[self.patients["fold"][patient] or FINAL]

    @abstractmethod
    def _scores(self, patient: str, places: list[tuple[Path, int]]) -> Floats: ...

    @abstractmethod
    def _head(self, patient: str) -> tuple[Any, Floats]:
        """The network, and the direction of its outputs in which the risk rises."""


class NetworkViewer(Viewer):
    """For a fine-tuned network, whose `image_scores` are in the order of the index."""

    def __init__(self, *shared: Any, image_scores: pd.DataFrame) -> None:
        super().__init__(*shared)
        self.image_scores = image_scores.groupby("patient")["score"]

    def _scores(self, patient: str, places: list[tuple[Path, int]]) -> Floats:
        return self.image_scores.get_group(patient).to_numpy(np.float64)

    def _head(self, patient: str) -> tuple[Any, Floats]:
        return self._network(self._fit_of(patient), headless=False), np.ones(1)


class FrozenViewer(Viewer):
    """For a model on a frozen encoder's embeddings."""

    def __init__(self, *shared: Any, weights: Path, embeddings: Callable[[Path], Path]) -> None:
        super().__init__(*shared)
        self.weights, self.embeddings = weights, embeddings

    def _vectors(self, bag: Path) -> Floats:
        return read_items(self.embeddings(bag)).astype(np.float64)

    def _at(self, places: list[tuple[Path, int]]) -> Floats:
        vectors = cache(self._vectors)
        return np.array([vectors(bag)[at] for bag, at in places])

    def _head(self, patient: str) -> tuple[Any, Floats]:
        bags = self.files.loc[self.files["patient"] == patient, "bag"].unique()
        vectors = np.vstack([self._vectors(Path(bag)) for bag in bags])
        return self._network(self.weights, headless=True), self._direction(patient, vectors)

    @abstractmethod
    def _direction(self, patient: str, vectors: Floats) -> Floats: ...


class AttentionViewer(FrozenViewer):
    """An image's score is its part of the patient's logit, beyond the prior."""

    def _attention(self, patient: str) -> tuple[Any, float]:
        from msiscreen.mil.attention import restored

        fit = load_fit(self._fit_of(patient))
        return restored(fit), fit.facts["prior"]

    def _scores(self, patient: str, places: list[tuple[Path, int]]) -> Floats:
        network, prior = self._attention(patient)
        look = network.look(self._at(places))
        return np.asarray(look.attention * (look.logits - prior))

    def _direction(self, patient: str, vectors: Floats) -> Floats:
        return np.asarray(self._attention(patient)[0].steepest(vectors))


class EncoderViewer(FrozenViewer):
    """Its learner is the head, and scores an image as it would a mean."""

    def __init__(self, *shared: Any, **own: Any) -> None:
        from msiscreen.tabular.storage import restored

        super().__init__(*shared, **own)
        self._learner = cache(lambda path: restored(load_fit(path)))

    def _rows(self, patient: str, vectors: Floats) -> pd.DataFrame:
        rows = embedding_rows(vectors)
        if "harmonise" in dict(self._learner(self._fit_of(patient)).steps):
            rows[SITE] = fold(self.patients["site"][patient])
        return rows

    def _scores(self, patient: str, places: list[tuple[Path, int]]) -> Floats:
        rows = self._rows(patient, self._at(places))
        return np.asarray(self._learner(self._fit_of(patient)).predict(rows))

    def _direction(self, patient: str, vectors: Floats) -> Floats:
        row = self._rows(patient, vectors.mean(axis=0, keepdims=True))
        return steepest(self._learner(self._fit_of(patient)), row)


def steepest(model: Any, row: pd.DataFrame) -> Floats:
    """A learner's gradient at one row, over steps of one SD, which trees too can feel."""
    from msiscreen.tabular.fitting import scores_of
    from msiscreen.tabular.preparation import transformed

    if model.estimator is None:
        return np.zeros(row.shape[1])
    steps, point = dict(model.steps), transformed(model.steps, row)
    spread = steps["scale"].scale_[steps["select"].positions if "select" in steps else slice(None)]
    moves = np.eye(point.shape[1])
    rise = scores_of(model.estimator, point + moves) - scores_of(model.estimator, point - moves)
    slopes = pd.Series(rise / (2 * spread), model.facts["columns"])
    return slopes.reindex(row.columns, fill_value=0.0).to_numpy(np.float64)


def _load_network(path: Path, headless: bool) -> Any:
    import torch

    from msiscreen.networks.backbones import restored

    # The number of threads changes the last bits of a sum.
    torch.set_num_threads(1)
    return restored(load_fit(path), headless)
