"""Synthetic CT and MRI: a tumour whose texture carries the signal, in a small volume."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

SHAPE = (16, 36, 36)
SPACING = (1.2, 1.2, 2.5)
# The background's level, the tumour's, and the noise, in Hounsfield or in arbitrary units.
LEVELS = {"ct": (20, 70, 10), "mri": (300, 520, 25)}


def draw_mask(rng: Generator) -> NDArray[np.bool_]:
    axes = [(np.arange(n) - n / 2) * mm for n, mm in zip(SHAPE, SPACING[::-1], strict=True)]
    offsets = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1) - rng.uniform(-2, 2, size=3)
    return np.asarray(np.linalg.norm(offsets / rng.uniform(8, 12, size=3), axis=-1) < 1)


def second_reading(mask: NDArray[np.bool_], rng: Generator) -> NDArray[np.bool_]:
    return np.asarray(ndimage.gaussian_filter(mask + 0.5 * rng.standard_normal(SHAPE), 0.8) > 0.5)


def draw_scan(
    modality: str, mask: NDArray[np.bool_], signal: float, gain: float, rng: Generator
) -> NDArray[np.int16]:
    """The higher the signal, the patchier the tumour. `gain` is the scanner's."""
    background, tumour, noise = LEVELS[modality]
    patches = ndimage.gaussian_filter(rng.standard_normal(SHAPE), (0.6, 1.2, 1.2))
    texture = patches / patches.std() * 2 * noise * np.exp(0.3 * signal)
    inside = ndimage.gaussian_filter(mask.astype(float), 0.5)
    scan = (
        background + inside * (tumour - background + texture) + noise * rng.standard_normal(SHAPE)
    )
    return np.asarray(np.rint(gain * scan), np.int16)


def write_volume(voxels: NDArray[np.generic], path: Path) -> None:
    image = sitk.GetImageFromArray(voxels.astype(np.uint8) if voxels.dtype == bool else voxels)
    image.SetSpacing(SPACING)  # type: ignore[no-untyped-call]
    path.parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(image, str(path))
