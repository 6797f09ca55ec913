"""Wider views of a tile's spot, for networks that see several magnifications at once."""

import numpy as np

from msiscreen.slides.grid import Grid
from msiscreen.slides.reading import Slide
from msiscreen.slides.settings import Tiling
from msiscreen.study.bags import Image


class Context:
    """Each view has its tile's centre and size in pixels. Beyond the slide's edge is glass."""

    def __init__(self, slide: Slide, grid: Grid, tiling: Tiling) -> None:
        self._grid = grid
        sides = [grid.side * times for times in tiling.context]
        self._views = [
            (side, slide.level(side / grid.size, pyramid=tiling.pyramid)) for side in sides
        ]

    def read(self, corner: np.ndarray) -> Image:
        """One under the other, for the tile with this top left corner in level 0."""
        size = self._grid.size
        views = np.full((len(self._views), size, size, 3), 255, np.uint8)
        for view, (side, level) in zip(views, self._views, strict=True):
            span = round(side / level.downsample)
            start = np.rint((corner + (self._grid.side - side) / 2) / level.downsample).astype(int)
            low, high = np.maximum(start, 0), np.minimum(start + span, [level.width, level.height])
            (left, top), (right, bottom) = ((np.array([low, high]) - start) * size // span).tolist()
            (x, y), (width, height) = low.tolist(), (high - low).tolist()
            view[top:bottom, left:right] = level.read_scaled(
                x, y, (width, height), (right - left, bottom - top)
            )
        return views.reshape(-1, size, 3)

    def forget(self) -> None:
        for _, level in self._views:
            level.forget()
