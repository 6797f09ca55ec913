"""The geometry of voxel grids, and the move of a mask from its own grid to a scan's."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from msiscreen.radiomics.native.boxes import Box, between, bounding_box
from msiscreen.radiomics.native.itk import sitk
from msiscreen.radiomics.volume import Volume
from msiscreen.study.errors import UnusableFile

Floats = NDArray[np.float64]

MOST_OUTSIDE = 0.05  # of a mask's voxels; a resampled mask may graze the scan's edge
REDRAW = "Use the mask that was drawn on this scan, or register it to the scan."


@dataclass(frozen=True)
class Scan(Volume):
    """A volume from DICOM, with the UIDs by which a mask can refer to it."""

    series: str
    frame_of_reference: str


def axes_of(volume: Volume) -> Floats:
    """The matrix whose columns are one step along x, y and z, in millimetres."""
    return np.asarray(np.reshape(volume.direction, (3, 3)) * volume.spacing, dtype=float)


def on_axes(voxels: NDArray[Any], axes: Floats, origin: Floats) -> Volume:
    spacing = np.linalg.norm(axes, axis=0)
    direction = (axes / spacing).ravel()
    return Volume(voxels, *(tuple(part.tolist()) for part in (spacing, origin, direction)))


def cropped(volume: Volume, box: Box) -> Volume:
    start = [part.start for part in box[2::-1]]
    origin = tuple((volume.origin + axes_of(volume) @ start).tolist())
    return Volume(volume.voxels[box], volume.spacing, origin, volume.direction)


def place(mask: Volume, scan: Volume) -> Volume:
    """A mask of booleans as 0 and 1 on the scan's grid, by nearest neighbour."""
    mask = cropped(mask, bounding_box(mask.voxels))
    if not mask.voxels.size:
        raise UnusableFile(
            "The mask is empty, or too small to cover a voxel.",
            "Outline the tumour and export the mask again.",
        )
    to_scan = np.linalg.inv(axes_of(scan))
    matrix, shift = to_scan @ axes_of(mask), to_scan @ np.subtract(mask.origin, scan.origin)
    size = np.array(scan.voxels.shape[::-1])
    edges = [(-0.5, length - 0.5) for length in mask.voxels.shape[::-1]]
    corners = np.array(list(itertools.product(*edges))) @ matrix.T + shift
    low, high = corners.min(axis=0), corners.max(axis=0)
    if (low < -0.51).any() or (high > size - 0.49).any():
        _check_overlap(mask.voxels, matrix, shift, size)

    start = np.clip(np.floor(low), 0, size - 1).astype(int)
    stop = np.clip(np.ceil(high) + 1, 1, size).astype(int)
    target = between(start[::-1], stop[::-1])
    to_mask = np.linalg.inv(matrix)
    moved = sitk.Resample(
        sitk.GetImageFromArray(mask.voxels.astype(np.uint8)),
        (stop - start).tolist(),
        sitk.AffineTransform(to_mask.ravel().tolist(), (to_mask @ (start - shift)).tolist()),
        sitk.sitkNearestNeighbor,
    )
    voxels = np.zeros(scan.voxels.shape, np.uint8)
    voxels[target] = sitk.GetArrayViewFromImage(moved)
    if not voxels[target].any():
        raise UnusableFile("The mask is too small to cover a voxel of the scan.", REDRAW)
    return Volume(voxels, scan.spacing, scan.origin, scan.direction)


def _check_overlap(mask: NDArray[Any], matrix: Floats, shift: Floats, size: NDArray[Any]) -> None:
    inside = 0
    for z, plane in enumerate(mask):
        y, x = np.nonzero(plane)
        index = np.column_stack([x, y, np.full_like(x, z)]) @ matrix.T + shift
        inside += int((np.abs(index - (size - 1) / 2) <= size / 2).all(axis=1).sum())
    if not inside:
        raise UnusableFile("The mask lies wholly outside the scan.", REDRAW)
    if (outside := 1 - inside / np.count_nonzero(mask)) > MOST_OUTSIDE:
        raise UnusableFile(
            f"{outside:.0%} of the mask lies outside the scan.",
            f"Check that the scan is complete. {REDRAW}",
        )
