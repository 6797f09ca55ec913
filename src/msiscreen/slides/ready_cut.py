"""Turns one patient's ready-cut tiles into a bag."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msiscreen.study.images import read_image, resized, store_images


def prepare_tiles(
    items: Sequence[Mapping[str, Path]], settings: Mapping[str, Any], folder: Path
) -> list[dict[str, Any]]:
    size = settings["size"]
    paths = [item["file"] for item in items]
    return store_images(paths, lambda path: (resized(read_image(path, size), size), {}), folder)
