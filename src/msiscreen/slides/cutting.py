"""Cuts chosen tiles from one slide into its bag: decode, check focus, normalise, classify."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msiscreen.slides.context import Context
from msiscreen.slides.grid import Cells, lay_grid, stated_mpp
from msiscreen.slides.normalisers import Normalisers, normalisers
from msiscreen.slides.reading import Slide
from msiscreen.slides.settings import SlideInput, SlideResult, Tiling
from msiscreen.slides.survey import Fate, read_thumbnail, survey
from msiscreen.slides.thumbnails import as_jpeg, show_fates
from msiscreen.slides.tissue import sharpness
from msiscreen.study.bags import BagWriter, Image
from msiscreen.study.errors import UnusableFile

Keep = Callable[[Image], NDArray[np.bool_]]

BATCH = 32
STAIN_TILES = 32
DROPPED = (Fate.BACKGROUND, Fate.PEN, Fate.OUTSIDE_OUTLINE, Fate.BLUR, Fate.CLASSIFIER)


class Cutter:
    """One slide of a patient, from its survey to its finished bag. `stack` closes the bag."""

    def __init__(
        self, slide: Slide, given: SlideInput, tiling: Tiling, place: int, stack: ExitStack
    ) -> None:
        self._slide, self._tiling = slide, tiling
        self._grid = lay_grid(slide, tiling)
        self._context = Context(slide, self._grid, tiling)
        self._thumbnail = read_thumbnail(slide, self._grid)
        self._fates = survey(slide, self._grid, self._thumbnail, given.outline, tiling)
        # Tiles are drawn in the order of these lots. Glass has lots too, so that a change in
        # which tiles are candidates leaves the rest of the sample as it was.
        self._lots = np.random.default_rng([tiling.seed, place]).random(self._fates.size)
        candidates = np.flatnonzero(self._fates == Fate.NOT_EXAMINED)
        self._candidates = candidates[np.argsort(self._lots[candidates])]
        self._examined = 0
        self._bag = stack.enter_context(BagWriter(given.bag))
        height = (1 + len(tiling.context)) * tiling.size
        self._bag.add(np.empty((0, height, tiling.size, 3), np.uint8), np.empty((0, 2), np.int64))

    @property
    def count(self) -> int:
        return self._bag.count

    @property
    def waiting(self) -> NDArray[np.float64]:
        """The lots of the candidates that are not yet examined, lowest first."""
        return self._lots[self._candidates[self._examined :]]

    def examine(self, count: int, keep: Keep | None) -> None:
        """Decide on the next `count` candidates, and store those that pass."""
        cells = self._grid.in_reading_order(self._candidates[self._examined :][:count])
        self._examined += count
        room = self._room(min(BATCH, count))
        for start in range(0, count, BATCH):
            self._examine_batch(cells[start : start + BATCH], room, keep)
        self._grid.level.forget()
        self._context.forget()

    def finish(self) -> SlideResult:
        if not self.count and not len(self.waiting):
            raise self._nothing_kept()
        notes = self._notes()
        self._bag.describe(notes)
        shown = show_fates(self._thumbnail, self._slide.handle.dimensions, self._grid, self._fates)
        return SlideResult(self.count, notes, as_jpeg(shown), as_jpeg(self._thumbnail))

    def _examine_batch(self, cells: Cells, room: Image, keep: Keep | None) -> None:
        self._fates[cells] = Fate.BLUR
        sharp: list[int] = []
        for cell in cells.tolist():
            if (tile := self._read_if_sharp(cell)) is not None:
                room[len(sharp)] = tile
                sharp.append(cell)
        if not sharp:
            return
        cells, tiles = np.array(sharp), room[: len(sharp)]
        if keep is not None:
            self._fates[cells] = Fate.CLASSIFIER
            chosen = np.asarray(keep(self._normalisers[0](tiles.copy())), bool)
            cells, tiles = cells[chosen], tiles[chosen]
        if not len(cells):
            return
        self._fates[cells] = Fate.KEPT
        corners = self._grid.coords(cells)
        if self._tiling.context:
            tiles = np.hstack([tiles, [self._context.read(corner) for corner in corners]])
        self._bag.add(self._normalisers[1](tiles), corners)

    def _read_if_sharp(self, cell: int) -> Image | None:
        tile = self._grid.read(cell)
        sharp = sharpness(tile, self._tiling.microns) >= self._tiling.min_sharpness
        return tile if sharp else None

    @cached_property
    def _normalisers(self) -> Normalisers:
        """From the first tiles drawn, so that neither the quota nor the classifier changes it."""
        tiles = (self._read_if_sharp(cell) for cell in self._candidates.tolist())
        sample = islice((tile for tile in tiles if tile is not None), STAIN_TILES)
        own = self._tiling
        return normalisers(sample, own.stain, own.model_stain, own.stain_reference)

    def _room(self, count: int) -> Image:
        return np.empty((count, self._tiling.size, self._tiling.size, 3), np.uint8)

    def _notes(self) -> dict[str, Any]:
        handle, counts = self._slide.handle, np.bincount(self._fates, minlength=len(Fate))
        return {
            "mpp": self._grid.mpp,
            "mpp_from": "file" if stated_mpp(handle.properties) else "settings",
            "side": round(self._grid.side),
            "width": handle.dimensions[0],
            "height": handle.dimensions[1],
            "format": handle.properties["openslide.vendor"],
            "reader": self._grid.level.reader,
            "downsample": self._grid.level.downsample,
            "stain": self._normalisers[1].notes if self.count else None,
            "candidates": len(self._candidates),
            "examined": self._examined,
            "kept": self.count,
            "dropped": {fate.name.lower(): int(counts[fate]) for fate in DROPPED},
        }

    def _nothing_kept(self) -> UnusableFile:
        if Fate.CLASSIFIER in self._fates:
            return UnusableFile(
                "The tissue classifier chose none of the slide's tiles.",
                "Check that the slide shows tumour. If it does, train the classifier on tiles "
                "like this slide's.",
            )
        return UnusableFile(
            "All of the slide's tissue is out of focus.",
            "Scan it again, or lower `min_sharpness`.",
        )
