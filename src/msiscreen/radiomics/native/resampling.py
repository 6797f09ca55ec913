"""Resamples the surroundings of a region, with the values that resampling all of it would give."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from msiscreen.radiomics.native.boxes import Array, Box, between, corners, grown
from msiscreen.radiomics.native.itk import placed, sitk
from msiscreen.radiomics.native.spline import SPLINE_REACH, cubic_spline
from msiscreen.radiomics.volume import Volume

# How many voxels away an interpolator can still change the last bit of a value.
REACH = {"sitkNearestNeighbor": 1, "sitkLinear": 1}
FARTHEST_REACH = 64


@dataclass(frozen=True)
class Grid:
    """Where to sample: for each of z, y and x, the positions in voxels of the source."""

    positions: list[Array]
    spacing: Array


def target_grid(image: Volume, box: Box, spacing: Array, padding: int) -> Grid:
    """The padded box, on a grid whose first voxel has its corner at the image's."""
    old = np.array(image.spacing[::-1])
    ratio = old / spacing
    starts, stops = corners(box)
    first = np.maximum(np.floor((starts - 0.5) * ratio - padding), 0)
    last = np.minimum(
        np.ceil((stops - 0.5) * ratio + padding), np.ceil(image.voxels.shape * ratio) - 1
    )
    origin = 0.5 * (spacing - old) / old + first / ratio
    counts = last - first + 1
    return Grid([origin[k] + np.arange(counts[k]) / ratio[k] for k in range(3)], spacing)


def resample(image: Volume, read: Callable[[Box], Array], grid: Grid, interpolator: str) -> Array:
    """Values at the grid, in the type of those that `read` gives for a part of the image."""
    shape = image.voxels.shape
    sampled = between((p[0] // 1 for p in grid.positions), (p[-1] // 1 + 2 for p in grid.positions))
    if interpolator == "sitkBSpline":
        part = grown(sampled, SPLINE_REACH, shape)
        positions = [line - side.start for line, side in zip(grid.positions, part, strict=True)]
        if (values := cubic_spline(read(part), positions)) is not None:
            return values

    part = grown(sampled, REACH.get(interpolator, FARTHEST_REACH), shape)
    block = sitk.GetImageFromArray(read(part))
    # Moving the origin to the block would round the positions differently, and so truncate some
    # integers differently. The block keeps its place in a blank image that ends with it.
    source = sitk.Image([side.stop for side in part[::-1]], block.GetPixelID())
    source[part[::-1]] = block
    placed(source, image)
    result = sitk.Resample(
        source,
        size=[len(line) for line in grid.positions[::-1]],
        interpolator=getattr(sitk, interpolator),
        outputOrigin=source.TransformContinuousIndexToPhysicalPoint(
            [line[0] for line in grid.positions[::-1]]
        ),
        outputSpacing=grid.spacing[::-1].tolist(),
        outputDirection=image.direction,
    )
    return np.asarray(sitk.GetArrayFromImage(result))
