"""Stain normalisation: estimate a slide's colours once, then map its tiles to a reference's."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from msiscreen.slides import macenko, reinhard
from msiscreen.study.bags import Image
from msiscreen.study.errors import UnusableFile

# Each has `describe(pixels)`, `transfer(source, target)` and a built-in `REFERENCE`.
METHODS = {"macenko": macenko, "reinhard": reinhard}

SAMPLE_PIXELS = (50_000, 200_000)  # an eighth of the pixels are used, within these bounds


@dataclass(frozen=True)
class Normaliser:
    """Maps a batch of tiles to the reference's colours. With no estimate, it changes nothing."""

    method: str
    estimate: dict[str, Any] | None
    reference: dict[str, Any] | None

    def __call__(self, tiles: Image) -> Image:
        if self.estimate is None:
            return tiles
        normalise = METHODS[self.method].transfer(self.estimate, self.reference)
        result = np.empty(tiles.shape, np.uint8)
        for index, tile in enumerate(tiles):  # one at a time stays in the processor's cache
            result[index] = normalise(tile)
        return result

    @property
    def notes(self) -> dict[str, Any]:
        return {"method": self.method, "estimate": self.estimate, "reference": self.reference}


def estimate(
    method: str, tiles: Image | Sequence[Image], reference: dict[str, Any] | None = None
) -> Normaliser:
    """The normaliser for tiles stained as these are. `method` may also be "none"."""
    if method == "none":
        return Normaliser(method, None, None)
    built_in = METHODS[method].REFERENCE
    if reference is not None and reference.keys() != built_in.keys():
        raise ValueError(f"The stain reference was not made for the method {method}.")
    found = METHODS[method].describe(_sample(tiles)) if len(tiles) else None
    return Normaliser(method, found, reference or default_reference(method))


def default_reference(method: str) -> dict[str, Any] | None:
    """The built-in reference, to store with a model so that it outlives a change of default."""
    return None if method == "none" else copy.deepcopy(METHODS[method].REFERENCE)


def fit_reference(method: str, image: Image) -> dict[str, Any]:
    """A user's reference image, as the JSON-ready numbers that `estimate` takes."""
    found: dict[str, Any] | None = METHODS[method].describe(_sample([image]))
    if found is None:
        raise UnusableFile(
            "The stain reference is blank or of one colour.",
            "Choose an image of tissue that shows both haematoxylin and eosin.",
        )
    return found


def _sample(tiles: Image | Sequence[Image]) -> Image:
    """Evenly spaced pixels of every tile."""
    total = sum(tile.size for tile in tiles) // 3
    spacing = max(int(total / np.clip(total / 8, *SAMPLE_PIXELS)), 1)
    parts = []
    for tile in tiles:
        step = spacing
        while math.gcd(step, tile.shape[1]) > 1:  # or it would visit only some of the columns
            step += 1
        parts.append(tile.reshape(-1, 3)[::step])
    return np.concatenate(parts)
