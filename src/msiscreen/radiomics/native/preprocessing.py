"""Normalises, resamples, crops and re-segments a case, reading only what the region needs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from msiscreen.radiomics.feature_names import Settings
from msiscreen.radiomics.native.boxes import Array, Box, between, bounding_box, corners, grown
from msiscreen.radiomics.native.itk import sitk
from msiscreen.radiomics.native.resampling import resample, target_grid
from msiscreen.radiomics.volume import Volume


@dataclass(frozen=True)
class Region:
    """A region, in the image that the filters see. All is in the order z, y, x.

    `inside` and `outline` cover `box`: the voxels for intensity features, and those for shape.
    """

    voxels: Array
    spacing: Array
    box: Box
    inside: Array
    outline: Array


def prepare_region(image: Volume, mask: Volume, options: Settings) -> Region:
    box = bounding_box(mask.voxels)
    read = _intensities(image.voxels, options)
    spacing = np.array(image.spacing[::-1], dtype=float)
    resampled = options["resampledPixelSpacing"] and options["interpolator"]
    wanted = _wanted_spacing(spacing, box, options) if resampled else spacing

    if np.allclose(spacing, wanted):
        shape = image.voxels.shape
        cropped = resampled or options["preCrop"]
        part = grown(box, options["padDistance"], shape) if cropped else between((0, 0, 0), shape)
        voxels, labels = read(part), mask.voxels[part]
    else:
        grid = target_grid(image, box, wanted, options["padDistance"])
        voxels = resample(image, read, grid, options["interpolator"])
        labels = resample(image, mask.voxels.__getitem__, grid, "sitkNearestNeighbor")
        spacing = wanted

    box = bounding_box(labels)
    outline = labels[box] != 0
    region = Region(voxels, spacing, box, outline, outline)
    return _resegment(region, options) if options["resegmentRange"] and outline.any() else region


def _wanted_spacing(spacing: Array, box: Box, options: Settings) -> Array:
    """An axis keeps its spacing where 0 is asked for, or the region is one voxel thick."""
    wanted = np.array(options["resampledPixelSpacing"][::-1], dtype=float)
    starts, stops = corners(box)
    return np.where((wanted == 0) | (stops - starts == 1), spacing, wanted)


def _intensities(voxels: Array, options: Settings) -> Callable[[Box], Array]:
    """A reader of parts of the image, as z-scores of the whole image where that is asked for."""
    if not options["normalize"]:
        return voxels.__getitem__
    mean, deviation = _mean_and_deviation(voxels)

    def z_scores(part: Box) -> Array:
        scores = voxels[part].astype(np.float64)
        scores -= mean
        scores *= 1 / deviation
        if limit := options["removeOutliers"]:
            np.clip(scores, -limit, limit, out=scores)
        scores *= options["normalizeScale"]
        return scores

    return z_scores


def _mean_and_deviation(voxels: Array) -> tuple[float, float]:
    """With ITK's rounding. Sums of short integers are exact, so a faster way gives the same."""
    if voxels.dtype.itemsize > 2:
        statistics = sitk.StatisticsImageFilter()
        statistics.Execute(sitk.GetImageFromArray(voxels))
        return statistics.GetMean(), statistics.GetSigma()
    planes = (plane.ravel().astype(np.float64) for plane in voxels)
    total, squares = np.sum([(plane.sum(), plane @ plane) for plane in planes], axis=0)
    return total / voxels.size, np.sqrt((squares - total * total / voxels.size) / (voxels.size - 1))


def _resegment(region: Region, options: Settings) -> Region:
    """Drops the voxels whose intensity is out of range."""
    block = region.voxels[region.box]
    values = block[region.inside]
    limits = sorted(options["resegmentRange"])
    if options["resegmentMode"] == "relative":
        limits = [values.max() * limit for limit in limits]
    elif options["resegmentMode"] == "sigma":
        limits = [values.mean() + values.std() * limit for limit in limits]
    inside = region.inside & (block >= limits[0])
    if len(limits) == 2:
        inside &= block <= limits[1]
    # PyRadiomics cuts even the outline to the box of what is left.
    kept = bounding_box(inside)
    outline = inside if options["resegmentShape"] else region.outline
    (corner, _), (starts, stops) = corners(region.box), corners(kept)
    box = between(corner + starts, corner + stops)
    return Region(region.voxels, region.spacing, box, inside[kept], outline[kept])
