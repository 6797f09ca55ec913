"""Synthetic H&E slides. The planted signal is the density of lymphocytes in the tumour."""

from pathlib import Path

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray

from msiscreen.slides import stain
from msiscreen.slides.reading import resize
from msiscreen.study.bags import Image

Map = NDArray[np.float32]

TILE_MICRONS = 256
MPP = 2.0  # coarse, which keeps the files small
STAINS = np.array([[0.62, 0.74, 0.30], [0.14, 0.85, 0.36]])  # haematoxylin's and eosin's densities


def write_slide(
    path: Path, signal: float, rng: np.random.Generator, *, mpp: float = MPP, tiles_across: int = 6
) -> None:
    """A pyramidal TIFF of a round section: tumour on one side, stroma on the other, then glass."""
    side = round(tiles_across * TILE_MICRONS / mpp)
    y, x = np.mgrid[-1:1:64j, -1:1:64j]
    wobble = cv2.resize(rng.normal(0, 0.03, (6, 6)), (64, 64), interpolation=cv2.INTER_CUBIC)
    turn = rng.uniform(0, 2 * np.pi)
    tissue = 0.9 - (x**4 + y**4) ** 0.25 + wobble
    tumour = 0.25 - x * np.cos(turn) - y * np.sin(turn) + 2 * wobble
    in_tissue, in_tumour = (_stretch(depth, side) > 0 for depth in (tissue, tumour))
    image = _paint(in_tissue, in_tumour, signal, mpp, rng)
    with tifffile.TiffWriter(path) as tiff:
        for level, downsample in enumerate((1, 4)):
            tiff.write(
                resize(image, (side // downsample,) * 2),
                tile=(256, 256),
                compression="jpeg",
                compressionargs={"level": 85},
                subfiletype=level,
                resolution=(1e4 / mpp / downsample,) * 2,
                resolutionunit="centimeter",
                metadata=None,
                maxworkers=1,
            )


def write_tissue_classes(
    folder: Path, rng: np.random.Generator, size: int, *, slides: int = 12
) -> None:
    """Folders TUM and STR with two tiles each from each slide, normalised as NCT-CRC-HE's are."""
    side = round(TILE_MICRONS / MPP)
    everywhere = np.ones((2 * side, 2 * side), bool)
    top = everywhere & (np.arange(2 * side)[:, None] < side)
    for number in range(slides):
        image = resize(_paint(everywhere, top, rng.uniform(-2, 2), MPP, rng), (2 * size,) * 2)
        tiles = image.reshape(2, size, 2, size, 3).swapaxes(1, 2).reshape(4, size, size, 3)
        for index, tile in enumerate(stain.estimate("macenko", tiles)(tiles)):
            file = folder / ("TUM" if index < 2 else "STR") / f"{number:03}-{index}.png"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(cv2.imencode(".png", tile[..., ::-1])[1].tobytes())


def _paint(
    tissue: NDArray[np.bool_],
    tumour: NDArray[np.bool_],
    signal: float,
    mpp: float,
    rng: np.random.Generator,
) -> Image:
    side = len(tissue)

    def noise(across: float, down: float) -> Map:
        shape = (round(side * mpp / down) + 2, round(side * mpp / across) + 2)
        return _stretch(rng.standard_normal(shape, np.float32), side)

    def dots(per_tile: float, microns: float) -> NDArray[np.uint8]:
        seeds = np.zeros(side * side, np.uint8)
        count = round(per_tile * (side * mpp / TILE_MICRONS) ** 2)
        seeds[rng.integers(side * side, size=count)] = 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (max(round(microns / mpp), 1),) * 2)
        return np.asarray(cv2.dilate(seeds.reshape(side, side), disc), np.uint8)

    grain = noise(6, 6)
    cells = (1.6 - 1.5 * noise(50, 50)).clip(0.1, 1)  # sheets of tumour cells around lumina
    # Nuclei that no signal changes, dark enough to anchor the normaliser's percentile.
    nuclei = dots(40, 8) * np.float32(1.5)
    lymphocytes = dots(60 * 2.4 ** min(signal, 3), 10) * np.float32(1.1)
    fibres = 0.75 + 0.22 * noise(40, 7)
    haematoxylin = np.maximum(
        nuclei, np.where(tumour, cells * (0.55 + 0.1 * grain) + lymphocytes, np.float32(0.14))
    )
    eosin = np.where(tumour, cells * 0.4, fibres)
    amounts = cv2.merge([haematoxylin * tissue, eosin * tissue])
    stains = STAINS * rng.uniform(0.9, 1.1, (2, 3)) * rng.uniform(0.8, 1.2, (2, 1))
    light = cv2.exp(cv2.transform(amounts, np.c_[-stains.T, np.full(3, np.log(242))]))
    return np.asarray(cv2.convertScaleAbs(light), np.uint8)


def _stretch(values: NDArray[np.floating], side: int) -> Map:
    return np.asarray(cv2.resize(values.astype(np.float32), (side, side)), np.float32)
