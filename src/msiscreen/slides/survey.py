"""A first look at a slide: from a thumbnail, which tiles are worth decoding."""

from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from msiscreen.slides.grid import Grid
from msiscreen.slides.outlines import draw_outlines, read_outlines
from msiscreen.slides.reading import Slide, resize
from msiscreen.slides.settings import Tiling
from msiscreen.slides.tissue import Mask, tissue_and_ink
from msiscreen.study.bags import Image
from msiscreen.study.errors import UnusableFile

POINTS = 8  # a tile is judged on this many pixels a side, or on fewer if there are very many
MOST_INK = 0.1
THUMBNAIL_SIDES = (512, 2048)


class Fate(IntEnum):
    """What has become of a tile."""

    BACKGROUND = 0
    PEN = 1
    OUTSIDE_OUTLINE = 2
    NOT_EXAMINED = 3
    BLUR = 4
    CLASSIFIER = 5
    KEPT = 6


Fates = NDArray[np.uint8]  # one for each tile of the grid, by number


def read_thumbnail(slide: Slide, grid: Grid) -> Image:
    width, height = slide.handle.dimensions
    longest = np.clip(POINTS * max(grid.shape), *THUMBNAIL_SIDES)
    downsample = max(max(width, height) / longest, grid.level.downsample)
    level = slide.level(downsample)
    size = max(round(width / downsample), 1), max(round(height / downsample), 1)
    thumbnail = level.read_scaled(0, 0, (level.width, level.height), size)
    level.forget()
    return thumbnail


def survey(
    slide: Slide, grid: Grid, thumbnail: Image, outline: Path | None, tiling: Tiling
) -> Fates:
    """Every tile's fate so far. The candidates are those left as NOT_EXAMINED."""
    rows, columns = grid.shape
    width, height = slide.handle.dimensions
    covered = thumbnail[
        : max(round(rows * grid.side / height * thumbnail.shape[0]), 1),
        : max(round(columns * grid.side / width * thumbnail.shape[1]), 1),
    ]
    points = int(np.clip(THUMBNAIL_SIDES[1] // max(grid.shape), 2, POINTS))
    tissue, ink = tissue_and_ink(resize(covered, (columns * points, rows * points)))
    fates = np.full(rows * columns, Fate.BACKGROUND, np.uint8)
    fates[_shares(tissue, points) >= max(tiling.min_tissue, 1 / points**2)] = Fate.NOT_EXAMINED
    fates[_shares(ink, points) > MOST_INK] = Fate.PEN
    if Fate.NOT_EXAMINED not in fates:
        raise UnusableFile(
            "No tile of the slide shows H&E-stained tissue free of pen marks.",
            "Check that it is the right scan. For scant tissue, lower `min_tissue`.",
        )
    if outline is not None:
        # QuPath crops a slide to the bounds of its scanned area, and counts from their corner.
        x, y = (int(slide.handle.properties.get(f"openslide.bounds-{axis}", 0)) for axis in "xy")
        polygons = read_outlines(outline, tiling.outline_classes)
        inside = draw_outlines(polygons, tissue.shape, points / grid.side, (x, y))
        outside = _shares(inside, points) < 0.5
        fates[outside & (fates == Fate.NOT_EXAMINED)] = Fate.OUTSIDE_OUTLINE
        if Fate.NOT_EXAMINED not in fates:
            raise UnusableFile(
                "No tile of tissue lies inside the slide's outlines.",
                "Check that they were drawn on this slide, and are larger than a tile.",
            )
    return fates


def _shares(mask: Mask, points: int) -> NDArray[np.float64]:
    blocks = mask.reshape(-1, points, mask.shape[1] // points, points)
    shares: NDArray[np.float64] = blocks.mean(axis=(1, 3)).ravel()
    return shares
