"""The bag container: an HDF5 file of prepared images, or of their embeddings.

`items` holds one entry an image: uint8 (side, side, 3) RGB, or a vector. Wider views of a tile's
spot stand below it, in one tall image. Tiles of a slide also have `coords`: x and y of each tile's
top left corner, in pixels of the slide's level 0.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]


class BagWriter:
    """Appends to a new bag, so that no bag has to fit in memory."""

    def __init__(self, path: Path) -> None:
        self._file = h5py.File(path, "w", locking=False, rdcc_nbytes=0)
        self.count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, items: NDArray[Any], coords: NDArray[np.int64] | None = None) -> None:
        """Append a batch: the first axis runs over images."""
        self._extend("items", items, chunk=1 if items.ndim > 2 else min(len(items), 256))
        if coords is not None:
            self._extend("coords", coords, chunk=512)
        self.count += len(items)

    def describe(self, notes: Mapping[str, Any]) -> None:
        """Store JSON-ready facts about how the bag was made."""
        self._file["notes"] = json.dumps(notes, sort_keys=True)

    def _extend(self, name: str, values: NDArray[Any], chunk: int) -> None:
        shape = values.shape[1:]
        if name not in self._file:
            self._file.create_dataset(
                name, (0, *shape), values.dtype, maxshape=(None, *shape), chunks=(chunk, *shape)
            )
        self._file[name].resize(self.count + len(values), axis=0)
        self._file[name][self.count :] = values


def read_items(path: Path, which: int | slice | list[int] = slice(None)) -> NDArray[Any]:
    with h5py.File(path, "r", locking=False, rdcc_nbytes=0) as file:
        return np.asarray(file["items"][which])


def first_view(image: Image) -> Image:
    """A tile without its wider views."""
    return image[: image.shape[1]]


def read_batches(path: Path, size: int) -> Iterator[NDArray[Any]]:
    with h5py.File(path, "r", locking=False, rdcc_nbytes=0) as file:
        for start in range(0, len(file["items"]), size):
            yield file["items"][start : start + size]


def read_coords(path: Path) -> NDArray[np.int64] | None:
    with h5py.File(path, "r", locking=False) as file:
        return np.asarray(file["coords"]) if "coords" in file else None


def read_notes(path: Path) -> dict[str, Any]:
    with h5py.File(path, "r", locking=False) as file:
        return dict(json.loads(file["notes"][()]))
