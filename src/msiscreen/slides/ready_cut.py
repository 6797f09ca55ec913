"""Turns one patient's ready-cut tiles into a bag."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msiscreen.slides.normalisers import normalisers
from msiscreen.study.bags import Image
from msiscreen.study.errors import UnusableFile
from msiscreen.study.images import read_image, resized, store_images

STAIN_TILES = 64


def prepare_tiles(
    items: Sequence[Mapping[str, Path]],
    settings: Mapping[str, Any],
    folder: Path,
    keep: Callable[[Image], NDArray[np.bool_]] | None = None,
) -> list[dict[str, Any]]:
    """Items come in the order of their content's digests, so the first ones are a random sample."""
    size, paths = settings["size"], [item["file"] for item in items]
    wanted, kept = settings["max_tiles"] or len(paths), 0

    def read(path: Path) -> Image:
        return resized(read_image(path, size), size)

    def read_if_usable(path: Path) -> Image | None:
        try:
            return read(path)
        except UnusableFile:
            return None

    readable = (tile for tile in map(read_if_usable, paths) if tile is not None)
    for_classifier, for_models = normalisers(
        islice(readable, STAIN_TILES),
        settings["stain"],
        settings.get("model_stain"),
        settings["stain_reference"],
    )

    def prepare(path: Path) -> tuple[Image | None, dict[str, Any]]:
        nonlocal kept
        if kept == wanted:
            return None, {"dropped": "beyond max_tiles"}
        tile = read(path)[None]
        if keep and not keep(for_classifier(tile.copy()))[0]:
            return None, {"dropped": "other tissue"}
        kept += 1
        return for_models(tile)[0], {}

    return store_images(paths, prepare, folder)
