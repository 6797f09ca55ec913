"""The fast path: a TIFF's own JPEG tiles, decoded straight to a half, a quarter or an eighth."""

import os
import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import BinaryIO

import numpy as np
import simplejpeg
import tifffile
from numpy.typing import NDArray

from msiscreen.slides.faults import damaged
from msiscreen.study.bags import Image

REDUCTIONS = (1, 2, 4, 8)
CACHE_BYTES = 12 << 20
LONGEST_TILE = 65_535  # the most that JPEG allows

# A TIFF states its tiles' colour space in a tag, which a JPEG decoder never sees. Adobe's APP14
# marker says it in the stream: its last byte is 0 for RGB (Aperio) and 1 for YCbCr.
_ADOBE = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00"
_COLOURS = {
    tifffile.PHOTOMETRIC.RGB: ("RGB", _ADOBE + b"\x00"),
    tifffile.PHOTOMETRIC.YCBCR: ("YCbCr", _ADOBE + b"\x01"),
}


@dataclass(frozen=True)
class JpegPage:
    """Where one pyramid level's tiles are in the file."""

    file: BinaryIO
    tile_height: int
    tile_width: int
    columns: int
    offsets: NDArray[np.int64]
    lengths: NDArray[np.int64]
    header: bytes

    def stream(self, index: int) -> bytes:
        """One tile as a whole JPEG: the shared header takes the place of its start marker."""
        self.file.seek(self.offsets[index])
        return self.header + self.file.read(self.lengths[index])[2:]


def jpeg_pages(file: BinaryIO) -> dict[tuple[int, int], JpegPage]:
    """The pages that this module can decode, by their width and height."""
    size = os.fstat(file.fileno()).st_size
    try:
        with tifffile.TiffFile(file) as tiff:
            pages = [page.aspage() for page in tiff.pages]
            # Reversed, so that the first page of a size wins.
            found = {
                (page.imagewidth, page.imagelength): _describe(page, file, size)
                for page in reversed(pages)
                if page.is_tiled
            }
    except (ValueError, TypeError, LookupError, ArithmeticError, struct.error):  # odd tags
        return {}  # OpenSlide, which has opened the file, is left to read it or refuse it
    return {shape: page for shape, page in found.items() if page}


def _describe(page: tifffile.TiffPage, file: BinaryIO, size: int) -> JpegPage | None:
    offsets = np.array(page.dataoffsets, np.int64)
    lengths = np.array(page.databytecounts, np.int64)
    tile = page.tilelength, page.tilewidth
    rows, columns = -(-page.imagelength // tile[0]), -(-page.imagewidth // tile[1])
    # OpenSlide believes a garbled header, and aborts the process if it cannot allocate a tile.
    garbled = len(offsets) < rows * columns or max(tile) > LONGEST_TILE
    if garbled or len(offsets) != len(lengths) or (offsets + lengths > size).any():
        raise damaged()
    if (
        page.compression != tifffile.COMPRESSION.JPEG
        or page.photometric not in _COLOURS
        or len(offsets) != rows * columns
        or any(side % REDUCTIONS[-1] for side in tile)
    ):
        return None
    colours, marker = _COLOURS[tifffile.PHOTOMETRIC(page.photometric)]
    header = b"\xff\xd8" + marker + (page.jpegtables or b"")[2:-2]
    found = JpegPage(file, *tile, columns, offsets, lengths, header)
    # A marker of the tile's own can overrule ours, and the colours would then be wrong.
    first = simplejpeg.decode_jpeg_header(found.stream(int(np.argmax(lengths > 0))))
    return found if first[:3] == (*tile, colours) else None


class JpegRegions:
    """Reads regions of a page, in pixels of the page made `reduction` times smaller."""

    def __init__(self, page: JpegPage, reduction: int) -> None:
        self._page = page
        self._height = page.tile_height // reduction
        self._width = page.tile_width // reduction
        self._tile = lru_cache(CACHE_BYTES // (3 * self._height * self._width) + 1)(self._decode)

    def __call__(self, x: int, y: int, width: int, height: int) -> Image:
        region = np.empty((height, width, 3), np.uint8)
        for row, rows_in, rows_out in _overlaps(y, height, self._height):
            for column, columns_in, columns_out in _overlaps(x, width, self._width):
                tile = self._tile(row * self._page.columns + column)
                region[rows_out, columns_out] = tile[rows_in, columns_in]
        return region

    def forget(self) -> None:
        self._tile.cache_clear()

    def _decode(self, index: int) -> Image:
        shape = (self._height, self._width, 3)
        if not self._page.lengths[index]:  # scanners leave out tiles that they did not scan
            return np.full(shape, 255, np.uint8)
        try:
            # Strict, because libjpeg otherwise fills the rest of a broken tile with grey.
            tile: Image = simplejpeg.decode_jpeg(
                self._page.stream(index), min_height=shape[0], min_width=shape[1], strict=True
            )
        except ValueError as error:
            if "Insufficient memory" in str(error):
                raise MemoryError(str(error)) from error
            raise damaged() from error
        if tile.shape != shape:
            raise damaged()
        return tile


def _overlaps(start: int, length: int, step: int) -> list[tuple[int, slice, slice]]:
    """Along one axis, each tile under a span: its number, and their overlap in it and the span."""
    overlaps = []
    for number in range(start // step, (start + length - 1) // step + 1):
        edge = number * step
        low, high = max(start, edge), min(start + length, edge + step)
        overlaps.append((number, slice(low - edge, high - edge), slice(low - start, high - start)))
    return overlaps
