"""Turns one patient's feature files into bags of embeddings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from msiscreen.study.bags import BagWriter
from msiscreen.study.errors import UnusableFile

NAMES = ("feats", "features")
MOST_VALUES = 2_000_000_000
MOST_WIDTH = 65_536
ROWS = 4096
AGAIN = "Extract the slide's features again."


def prepare_features(
    items: Sequence[Mapping[str, Path]], settings: Mapping[str, Any], folder: Path
) -> list[dict[str, Any]]:
    """A bundle's `settings` have the `width` and `extractor` that its model learnt from."""
    records = []
    for number, item in enumerate(items):
        bag = folder / f"{number}.h5"
        try:
            records.append({"bag": bag.name, "first": 0, **_copy(item["file"], bag, settings)})
        except UnusableFile as fault:
            bag.unlink(missing_ok=True)
            records.append(fault.record())
    return records


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno:  # the disk or the mount, and not the content
            raise
        raise UnusableFile(
            "The file is no HDF5 file, or is damaged or cut short.",
            "Give the .h5 files of STAMP, TRIDENT or CLAM, and not their .pt files.",
        ) from None


def _copy(path: Path, target: Path, settings: Mapping[str, Any]) -> dict[str, Any]:
    with _blaming_the_file(), h5py.File(path, "r", locking=False) as file:
        vectors = _vectors(file)
        count, width = (1, *vectors.shape)[-2:]
        extractor = file.attrs.get("extractor", vectors.attrs.get("encoder", ""))
        # STAMP appends a digest of its own code, which changes with its version.
        found = {"width": width, "extractor": re.sub(r"-[0-9a-f]{8}$", "", str(extractor))}
        for key, own in found.items():
            if own and (wanted := settings.get(key)) and own != wanted:
                raise UnusableFile(f"Its {key} is {own}, and the model's is {wanted}.", AGAIN)
        coords, notes = _places(file, count)
        with BagWriter(target) as bag:
            for start in range(0, count, ROWS):
                own = slice(start, start + ROWS)
                block = vectors[own] if vectors.ndim == 2 else vectors[:][None]
                block = block if block.dtype == np.float16 else block.astype(np.float32)
                if not np.isfinite(block).all():
                    raise UnusableFile("Some of its features are not numbers.", AGAIN)
                bag.add(block, None if coords is None else coords[own])
            bag.describe(notes)
        return {"images": count, **found}


def _dataset(file: h5py.File, name: str) -> h5py.Dataset | None:
    """Only what the file itself holds: HDF5 can also point into other files."""
    found = file[name] if isinstance(file.get(name, getlink=True), h5py.HardLink) else None
    is_own = isinstance(found, h5py.Dataset) and not found.external and not found.is_virtual
    return found if is_own else None


def _vectors(file: h5py.File) -> h5py.Dataset:
    vectors = next((own for name in NAMES if (own := _dataset(file, name)) is not None), None)
    if vectors is None:
        raise UnusableFile(
            "The file has no dataset named feats or features.",
            "Give the files of features, and not those of patch coordinates.",
        )
    if vectors.ndim not in (1, 2) or vectors.dtype.kind != "f" or not vectors.size:
        raise UnusableFile(f"Its features, shaped {vectors.shape}, are no table of numbers.", AGAIN)
    if vectors.size > MOST_VALUES or vectors.shape[-1] > MOST_WIDTH:
        raise UnusableFile(
            f"It has over {MOST_VALUES:,} values, or over {MOST_WIDTH:,} for one tile.",
            "Give one file a slide.",
        )
    return vectors


def _places(file: h5py.File, count: int) -> tuple[NDArray[np.int64] | None, dict[str, Any]]:
    """The tiles' corners and their side, both in microns (STAMP) or in pixels of level 0."""
    stored = _dataset(file, "coords")
    if stored is None or stored.shape != (count, 2) or stored.dtype.kind not in "fiu":
        return None, {}
    if not np.isfinite(given := stored[:]).all() or given.min() < 0:
        return None, {}
    coords, microns = np.rint(given).astype(np.int64), file.attrs.get("tile_size_um")
    steps = np.concatenate([np.diff(np.unique(axis)) for axis in coords.T])
    side = (
        microns or stored.attrs.get("patch_size_level0") or (np.median(steps) if len(steps) else 1)
    )
    width, height = (coords.max(axis=0) + int(side)).tolist()
    return coords, {"side": int(side), "width": width, "height": height} | (
        {"mpp": 1.0} if microns else {}
    )
