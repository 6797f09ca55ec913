"""Assembles real H&E tiles into a slide of real size, stored as Aperio's scanners store theirs."""

from functools import cache
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import tifffile
from harness import DATA

SIDE = 40_000
TILE = 240
SOURCES = 200


def assemble(path: Path, mpp: float) -> None:
    """A disc of tissue on glass. The real tiles are enlarged to about their true scale."""
    files = sorted((DATA / "he_tiles" / "tcga").glob("*/*.jpg"))[::6][:SOURCES]
    sources = [imagecodecs.jpeg8_decode(file.read_bytes()) for file in files]
    rng = np.random.default_rng(0)
    sources.append(rng.normal(242, 1, sources[0].shape).astype(np.uint8))
    patch = round(TILE / mpp)
    count = SIDE // patch + 16
    y, x = (np.mgrid[:count, :count] + 0.5) * patch / SIDE - 0.5
    layout = np.where(np.hypot(x, y) < 0.42, rng.integers(SOURCES, size=x.shape), SOURCES)

    @cache
    def scaled(source: int, side: int) -> np.ndarray:
        method = cv2.INTER_CUBIC if side > len(sources[source]) else cv2.INTER_AREA
        return cv2.resize(sources[source], (side, side), interpolation=method)

    @cache
    def encoded(patches: tuple[tuple[int, ...], ...], side: int, top: int, left: int) -> bytes:
        image = np.vstack([np.hstack([scaled(source, side) for source in row]) for row in patches])
        tile = np.ascontiguousarray(image[top : top + TILE, left : left + TILE])
        return imagecodecs.jpeg8_encode(tile, 70, colorspace="RGB", outcolorspace="RGB")

    def tiles(downsample: int):
        side = patch // downsample
        reach = max(TILE // side, 1)
        starts = [divmod(start, side) for start in range(0, SIDE // downsample, TILE)]
        for row, top in starts:
            for column, left in starts:
                patches = layout[row : row + reach, column : column + reach].tolist()
                yield encoded(tuple(map(tuple, patches)), side, top, left)

    with tifffile.TiffWriter(path) as tiff:
        for downsample in (1, 4, 16):
            tiff.write(
                tiles(downsample),
                shape=(SIDE // downsample, SIDE // downsample, 3),
                dtype=np.uint8,
                tile=(TILE, TILE),
                photometric="rgb",
                compression="jpeg",
                compressionargs={"outcolorspace": "rgb"},
                subsampling=(1, 1),
                description=f"Aperio Image Library\n|AppMag = {10 / mpp:.0f}|MPP = {mpp}",
                metadata=None,
            )
