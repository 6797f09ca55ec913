"""Lays tiles of a physical size over a slide, whatever its magnification."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from msiscreen.slides.reading import Level, Slide
from msiscreen.slides.settings import Tiling
from msiscreen.study.bags import Image
from msiscreen.study.errors import UnusableFile

Cells = NDArray[np.int64]  # tiles by number: row * columns + column

MOST_ENLARGEMENT = 1.8


@dataclass(frozen=True)
class Grid:
    """Tiles start at the slide's top left corner, on whole pixels of the level that is read."""

    level: Level
    span: int  # a tile's side in pixels of that level
    size: int
    mpp: float

    @property
    def shape(self) -> tuple[int, int]:
        return self.level.height // self.span, self.level.width // self.span

    @property
    def side(self) -> float:
        """A tile's side in pixels of level 0."""
        return self.span * self.level.downsample

    def coords(self, cells: Cells) -> NDArray[np.int64]:
        rows, columns = np.divmod(cells, self.shape[1])
        corners: NDArray[np.int64] = np.rint(np.c_[columns, rows] * self.side).astype(np.int64)
        return corners

    def in_reading_order(self, cells: Cells) -> Cells:
        """Down narrow strips, so that the file's tiles are used again while still in the cache."""
        return cells[np.lexsort((cells, cells % self.shape[1] // 12))]

    def read(self, cell: int) -> Image:
        row, column = divmod(cell, self.shape[1])
        span, size = self.span, self.size
        return self.level.read_scaled(column * span, row * span, (span, span), (size, size))


def lay_grid(slide: Slide, tiling: Tiling) -> Grid:
    mpp = stated_mpp(slide.handle.properties) or tiling.mpp
    if mpp is None:
        raise UnusableFile(
            "The slide states no plausible resolution (microns per pixel).",
            "Look up the scanner's resolution and set `mpp` for this source.",
        )
    wanted = tiling.microns / tiling.size
    if mpp > wanted * MOST_ENLARGEMENT:
        raise UnusableFile(
            f"At {mpp:.3g} microns per pixel, the slide is too coarse for tiles at {wanted:.3g}.",
            "Use the full-resolution scan. A DICOM slide needs all its files in one folder.",
        )
    level = slide.level(wanted / mpp, pyramid=tiling.pyramid)
    grid = Grid(level, round(tiling.microns / mpp / level.downsample), tiling.size, mpp)
    if 0 in grid.shape:
        width, height = (side * mpp for side in slide.handle.dimensions)
        raise UnusableFile(
            f"At {width:.0f} × {height:.0f} microns, the slide is smaller than one tile "
            f"({tiling.microns:g} microns).",
            "Use the whole scan, or give ready-cut tiles to a source of `kind: tiles`.",
        )
    return grid


def stated_mpp(properties: Mapping[str, str]) -> float | None:
    """Microns per pixel by the file. The objective's power does not fix it, so it is not used."""
    x, y = (float(properties.get(f"openslide.mpp-{axis}", "nan")) for axis in "xy")
    # Converters fill a plain TIFF's tags with a screen's or a printer's dots per inch.
    coarsest = 20 if properties.get("openslide.vendor") == "generic-tiff" else 100
    if not (0.05 <= x <= coarsest and 0.05 <= y <= coarsest):
        return None
    if not math.isclose(x, y, rel_tol=0.05):
        raise UnusableFile(
            f"The slide's pixels are not square ({x:.3g} × {y:.3g} microns).",
            "Export it again from the scanner's software.",
        )
    return (x + y) / 2
