"""Simulates a second reader's mask, for ICC in a study that has only one reader."""

from dataclasses import replace

import numpy as np

from msiscreen.radiomics.native.boxes import bounding_box, grown
from msiscreen.radiomics.native.itk import sitk
from msiscreen.radiomics.volume import Volume

WOBBLE = 1.5  # mm, the SD of the shift at each knot along each axis
KNOT_SPACING = 10.0  # mm
BIAS = 0.5  # mm, the SD of a reader's habit of drawing wide or tight
LARGEST_SHIFT = 4.0  # mm


def perturb_mask(mask: Volume, seed: int) -> Volume:
    """The mask with its contour moved by a smooth random field. Never empty."""
    box = bounding_box(mask.voxels)
    spacing = np.array(mask.spacing[::-1])
    extent = np.array([part.stop - part.start for part in box])
    room = grown(box, np.ceil(LARGEST_SHIFT / spacing), mask.voxels.shape)
    region = sitk.GetImageFromArray(mask.voxels[room])
    region.SetSpacing(mask.spacing)

    rng = np.random.default_rng(seed)
    knots = np.ceil(np.array(region.GetSize()[::-1]) * spacing / KNOT_SPACING).astype(int) + 1
    centre = [(a.start + a.stop - 1) / 2 - b.start for a, b in zip(box, room, strict=True)]
    outwards = np.moveaxis(np.indices(knots.tolist()), 0, -1) * KNOT_SPACING - centre * spacing
    outwards /= np.maximum(np.linalg.norm(outwards, axis=-1, keepdims=True), KNOT_SPACING)
    shifts = rng.normal(0, WOBBLE, outwards.shape) + rng.normal(0, BIAS) * outwards
    # A small region moves less, and one that was drawn on a single slice stays on it.
    limit = np.minimum(LARGEST_SHIFT, (extent - 1) * spacing / 4)
    field = sitk.GetImageFromArray(np.clip(shifts, -limit, limit)[..., ::-1], isVector=True)
    field.SetSpacing([KNOT_SPACING] * 3)

    moved = sitk.Resample(
        region,
        sitk.DisplacementFieldTransform(field),
        sitk.sitkNearestNeighbor,
        useNearestNeighborExtrapolator=True,
    )
    voxels = np.zeros(mask.voxels.shape, np.uint8)
    shifted = sitk.GetArrayViewFromImage(moved)
    voxels[room] = shifted if shifted.any() else mask.voxels[room]
    return replace(mask, voxels=voxels)
