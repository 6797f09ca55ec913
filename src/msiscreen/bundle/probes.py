"""Synthetic raw files, whose outcome a bundle stores. Whole numbers alone draw them, so they are
the same everywhere. They are part of the format: never change them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from msiscreen.evaluation.risk import Floats
from msiscreen.study.names import PREPARERS, resolve

Item = dict[str, Path]
GRID = 4


def _ripples(*shape: int) -> np.ndarray:
    """An uneven pattern from 0 to 63."""
    *_, down, across = axes = np.indices(shape)
    coarse = sum(prime * (axis // 5) ** 2 for prime, axis in zip((7, 3, 11), axes, strict=False))
    return np.asarray((coarse + down // 3 * (across // 7)) % 48 + (5 * down + across**2) % 17)


def tile(side: int) -> np.ndarray:
    """Purple on pink."""
    nuclei, stroma = _ripples(side, side), _ripples(side, side).T
    colours = [
        235 - 2 * nuclei - stroma // 4,
        200 - 2 * nuclei - stroma,
        225 - nuclei - stroma // 2,
    ]
    return np.stack(colours, axis=2).astype(np.uint8)


def images(side: int, views: int = 1) -> np.ndarray:
    return np.tile(np.stack([tile(side), tile(side)[::-1, :, ::-1]]), (1, views, 1, 1))


def _picture(pixels: np.ndarray, folder: Path) -> Item:
    import PIL.Image

    PIL.Image.fromarray(pixels).save(folder / "probe.png")
    return {"file": folder / "probe.png"}


def _frame(settings: dict[str, Any], folder: Path) -> Item:
    settings["quality"] = {
        "min_sharpness": 0,
        "max_glare": 1,
        "min_brightness": 0,
        "min_redness": -1,
    }
    return _picture(
        np.pad(tile(300) // [1, 2, 3], [(20, 20), (60, 30), (0, 0)]).astype("u1"), folder
    )


def _slide(settings: dict[str, Any], folder: Path) -> Item:
    import tifffile

    settings |= {"min_sharpness": 0, "max_tiles": None, "microns": 256}
    pixels = np.pad(tile(512), [(0, 256), (0, 256), (0, 0)], constant_values=245)
    scale: Any = {"resolution": (10_000, 10_000), "resolutionunit": "CENTIMETER"}
    tifffile.imwrite(folder / "probe.tiff", pixels, tile=(256, 256), photometric="rgb", **scale)
    return {"file": folder / "probe.tiff"}


def _scan(settings: dict[str, Any], folder: Path) -> Item:
    from msiscreen.demo.scans import write_volume

    settings |= {"label": 1, "region": None, "series": None}
    depth, down, across = np.indices((16, 36, 36))
    mask = 4 * (depth - 8) ** 2 + (down - 17) ** 2 + 2 * (across - 18) ** 2 < 110
    item = {role: folder / f"{role}.nii" for role in ("image", "mask")}
    write_volume((3 * _ripples(*mask.shape) + 40 * mask - 60).astype(np.int16), item["image"])
    write_volume(mask, item["mask"])
    return item


def vectors(width: int) -> np.ndarray:
    return np.asarray(_ripples(8, width) / 16 - 2, np.float32)


def _feature_file(settings: dict[str, Any], folder: Path) -> Item:
    from msiscreen.features.stamp import write_stamp

    settings["width"] = None
    write_stamp(folder / "probe.h5", 16 * vectors(GRID), None, 256, 224, "")
    return {"file": folder / "probe.h5"}


# By kind of source. Each writes one item, and lifts the settings that could turn it away.
WRITERS: dict[str, Callable[[dict[str, Any], Path], Item]] = {
    "endoscopy": _frame,
    "tiles": lambda _, folder: _picture(tile(300), folder),
    "slides": _slide,
    "radiomics": _scan,
    "features": _feature_file,
}


def probe_source(settings: Mapping[str, Any], folder: Path) -> Floats:
    """A scan's features, or the mean colours in a coarse grid over the prepared images."""
    from msiscreen.study.bags import read_items

    own = dict(settings)
    item = WRITERS[own["kind"]](own, folder)
    (record,) = resolve(PREPARERS[own["kind"]])([item], own, folder)
    if "row" in record:
        return np.asarray(np.load(folder / record["row"]))
    if "bag" not in record:
        return np.zeros(0)
    mean = read_items(folder / record["bag"]).mean(axis=0)
    if mean.ndim == 1:
        return np.asarray(mean, np.float64)
    bands = np.array_split(mean, GRID)
    cells = [cell for band in bands for cell in np.array_split(band, GRID, axis=1)]
    return np.concatenate([cell.mean(axis=(0, 1)) for cell in cells])
