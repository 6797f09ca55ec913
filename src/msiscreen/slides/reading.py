"""Opens a slide, and reads any part of it at any scale in bounded memory."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import openslide
import PIL.Image

from msiscreen.slides.companions import dicom_files
from msiscreen.slides.faults import not_a_slide, openslide_faults
from msiscreen.slides.jpeg_tiles import REDUCTIONS, JpegPage, JpegRegions, jpeg_pages
from msiscreen.study.bags import Image
from msiscreen.study.errors import UnusableFile

# Other vendors' TIFFs have overlapping tiles, padded levels or several regions.
PLAIN_TIFFS = {"aperio", "generic-tiff"}
SERIES = "dicom.SeriesInstanceUID"
BLOCK = 2048  # the longest side, in pixels, that is read at once
SLACK = 1.02  # a level this much coarser than asked for still serves


@dataclass(frozen=True)
class Level:
    """The slide at one scale. `read` takes x, y, width and height in the level's own pixels."""

    reader: str
    downsample: float
    width: int
    height: int
    read: Callable[[int, int, int, int], Image]

    def read_scaled(self, x: int, y: int, span: tuple[int, int], size: tuple[int, int]) -> Image:
        """The region of width and height `span`, resized to `size`."""
        if max(span) <= BLOCK:
            return resize(self.read(x, y, *span), size)
        image = np.empty((size[1], size[0], 3), np.uint8)
        for top, height, rows in _blocks(span[1], size[1]):
            for left, width, columns in _blocks(span[0], size[0]):
                part = image[rows, columns]
                block = self.read(x + left, y + top, width, height)
                part[:] = resize(block, (part.shape[1], part.shape[0]))
        return image

    def forget(self) -> None:
        """Drop decoded pixels, so that a patient's slides do not each hold a full cache."""
        if isinstance(self.read, JpegRegions):
            self.read.forget()


@dataclass(frozen=True)
class Slide:
    path: Path
    handle: openslide.OpenSlide
    pages: dict[tuple[int, int], JpegPage]

    def level(self, downsample: float, *, pyramid: bool = True) -> Level:
        """The coarsest level that is as fine as asked for, made from level 0 if not `pyramid`."""
        scales, limit = self.handle.level_downsamples, downsample * SLACK
        index = max((i for i, scale in enumerate(scales) if pyramid and scale <= limit), default=0)
        width, height = self.handle.level_dimensions[index]
        page = self.pages.get((width, height))
        if page is None:
            return Level("openslide", scales[index], width, height, partial(self._read, index))
        by = max((r for r in REDUCTIONS if scales[index] * r <= limit), default=1)
        shape = max(width // by, 1), max(height // by, 1)
        return Level("jpeg_tiles", scales[index] * by, *shape, JpegRegions(page, by))

    def _read(self, index: int, x: int, y: int, width: int, height: int) -> Image:
        scale = self.handle.level_downsamples[index]
        corner = round(x * scale), round(y * scale)
        with openslide_faults(self.path):
            region = self.handle.read_region(corner, index, (width, height))
        pixels = np.asarray(region)
        if pixels[..., 3].min() < 255:  # what was not scanned is transparent, and means glass
            glass = PIL.Image.new("RGBA", region.size, "white")
            pixels = np.asarray(PIL.Image.alpha_composite(glass, region))
        return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), np.uint8)


@contextmanager
def open_slide(path: Path, cache: openslide.OpenSlideCache | None = None) -> Iterator[Slide]:
    """`path` is the slide's file, or the folder of a DICOM slide."""
    with ExitStack() as stack:
        with openslide_faults(path):
            file = _one_file_of_series(path) if path.is_dir() else path
            handle = stack.enter_context(openslide.OpenSlide(file))
        if cache is not None:
            handle.set_cache(cache)
        plain = handle.properties[openslide.PROPERTY_NAME_VENDOR] in PLAIN_TIFFS
        yield Slide(path, handle, jpeg_pages(stack.enter_context(file.open("rb"))) if plain else {})


def resize(image: Image, size: tuple[int, int]) -> Image:
    # Close to the same scale, interpolation averages as much as areas do, in a third of the time.
    method = cv2.INTER_LINEAR if image.shape[1] < 1.3 * size[0] else cv2.INTER_AREA
    return np.asarray(cv2.resize(image, size, interpolation=method), np.uint8)


def _blocks(span: int, size: int) -> list[tuple[int, int, slice]]:
    """Along one axis, each block's start and length in the source, and its place in the result."""
    count = min(math.ceil(span / BLOCK), size)
    edges = [size * i // count for i in range(count + 1)]
    sources = [round(edge * span / size) for edge in edges]
    return [
        (start, stop - start, slice(*place))
        for (start, stop), place in zip(pairwise(sources), pairwise(edges), strict=True)
    ]


def _one_file_of_series(folder: Path) -> Path:
    series = {}
    for file in dicom_files(folder):
        if openslide.OpenSlide.detect_format(file):
            with openslide.OpenSlide(file) as handle:
                series[handle.properties.get(SERIES)] = file
    if not series:
        raise not_a_slide()
    if len(series) > 1:
        raise UnusableFile(
            f"The folder holds {len(series)} DICOM slides.", "Give each slide a folder of its own."
        )
    return series.popitem()[1]
