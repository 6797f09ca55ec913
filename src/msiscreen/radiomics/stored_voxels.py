"""Reads the block of voxels in an image file, and proves it whole.

ITK fills a truncated NIfTI file with zeros in silence, and inflates more slowly than ISA-L.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

GZIP_MAGIC = b"\x1f\x8b"
_CHUNK = 1 << 18  # stays in the processor's cache between inflating and copying
_ZEROS = bytes(_CHUNK)

Encoding = Literal["raw", "deflate", "text"]


@dataclass(frozen=True)
class Storage:
    """Where and how voxels are stored. `skip` counts decoded bytes from `start` on.

    A `skip` of -1 means that the voxels are the file's last bytes, in NRRD and in MetaImage.
    """

    file: Path
    start: int
    skip: int
    encoding: Encoding
    big_endian: bool


def read_voxels(storage: Storage, dtype: np.dtype[Any], count: int) -> NDArray[Any]:
    """`count` values in the machine's byte order. Raises on any that are missing or corrupt."""
    # Pages of np.zeros take no memory until written, and most of a mask is never written.
    voxels = np.zeros(count, dtype)
    with storage.file.open("rb") as file:
        file.seek(storage.start)
        if storage.encoding == "text":
            return np.array(file.read().replace(b",", b" ").split()[:count], dtype).reshape(count)
        if storage.encoding == "deflate":
            _fill(voxels.view(np.uint8), inflate(file), storage.skip)
        else:
            spare = storage.file.stat().st_size - storage.start - voxels.nbytes
            skip = spare if storage.skip == -1 else storage.skip
            if not 0 <= skip <= spare:
                raise EOFError
            file.seek(storage.start + skip)
            _fill(voxels.view(np.uint8), iter(lambda: file.read(_CHUNK), b""), 0)
    if not dtype.newbyteorder(">" if storage.big_endian else "<").isnative:
        voxels.byteswap(inplace=True)
    return voxels


def inflate(file: BinaryIO) -> Iterator[bytes]:
    """The content of a zlib stream or of gzip members, in chunks, with its checksum verified."""
    pending = file.read(_CHUNK)
    gzip = pending.startswith(GZIP_MAGIC)
    while True:
        stream = isal_zlib.decompressobj(31 if gzip else 15)
        while not stream.eof:
            pending = pending or file.read(_CHUNK // 4)
            chunk = stream.decompress(pending, _CHUNK)
            if not (pending or chunk or stream.eof):
                raise EOFError
            pending = stream.unconsumed_tail
            yield chunk
        pending = stream.unused_data + file.read(len(GZIP_MAGIC))
        if not (gzip and pending.startswith(GZIP_MAGIC)):
            return


def _fill(target: NDArray[np.uint8], chunks: Iterator[bytes], skip: int) -> None:
    position = -skip
    for chunk in chunks:  # to the very end, where the checksum is
        start, stop = max(position, 0), min(position + len(chunk), target.size)
        if start < stop and not _ZEROS.startswith(chunk):
            target[start:stop] = np.frombuffer(chunk, np.uint8, stop - start, start - position)
        position += len(chunk)
    if position < target.size or skip < 0:
        raise EOFError
