"""One row of features from an image and its mask, by either engine."""

import math

import numpy as np

from msiscreen.radiomics.feature_names import Settings, column_names, image_options
from msiscreen.radiomics.native.boxes import bounding_box
from msiscreen.radiomics.native.itk import one_thread
from msiscreen.radiomics.native.preprocessing import Region, prepare_region
from msiscreen.radiomics.volume import Volume
from msiscreen.study.errors import UnusableFile

FEWEST_VOXELS = 10
MOST_LEVELS = 1000

REDRAW = "Check that the mask and its label are the tumour's, and outline all of it."


def extract_features(
    image: Volume, mask: Volume, settings: Settings, engine: str
) -> dict[str, float]:
    """The features of a case, or UnusableFile where they would mean nothing.

    The mask is on the image's grid, with 1 inside the region. Cases are judged before either
    engine runs, so both refuse the same ones.
    """
    with one_thread():
        _check_voxels(image, mask, settings)
        region = prepare_region(image, mask, settings["setting"])
        _check_size(region, settings)
        _check_intensities(region, settings)
        return _row(image, mask, region, settings, engine)


def measure(image: Volume, mask: Volume, settings: Settings, engine: str) -> dict[str, float]:
    """As `extract_features`, but measures also a constant region or one of a few voxels."""
    with one_thread():
        return _row(image, mask, prepare_region(image, mask, settings["setting"]), settings, engine)


def _row(
    image: Volume, mask: Volume, region: Region, settings: Settings, engine: str
) -> dict[str, float]:
    if engine == "native":
        from msiscreen.radiomics.native.engine import native_features

        found = native_features(region, settings)
    else:
        from msiscreen.radiomics.pyradiomics_engine import pyradiomics_features

        found = pyradiomics_features(image, mask, settings)
    return {name: found.get(name, math.nan) for name in column_names(settings)}


def _not_finite(where: str) -> UnusableFile:
    return UnusableFile(
        f"The image has NaN or infinite voxels {where}.",
        "Export the image again, with a number in every voxel.",
    )


def _check_voxels(image: Volume, mask: Volume, settings: Settings) -> None:
    """The faults that would spoil preprocessing."""
    options = settings["setting"]
    box = bounding_box(mask.voxels)
    values = image.voxels[box][mask.voxels[box] != 0]
    _check_count(values.size, FEWEST_VOXELS, "")
    if values.size == image.voxels.size:
        raise UnusableFile("The mask covers the whole image.", REDRAW)
    if not np.isfinite(values).all():
        raise _not_finite("in the region")
    if values.min() == values.max():
        raise UnusableFile(
            f"Every voxel of the region has the value {values[0]:g}.",
            "Check that the image is the scan, not a mask, and that the mask belongs to it.",
        )
    spline = options["resampledPixelSpacing"] and options["interpolator"] == "sitkBSpline"
    spreads = image.voxels.dtype.kind == "f" and (spline or options["normalize"])
    if spreads and not np.isfinite([image.voxels.min(), image.voxels.max()]).all():
        raise _not_finite("that normalising or spline resampling would spread to the region")


def _check_count(count: int, fewest: int, when: str) -> None:
    if count < fewest:
        raise UnusableFile(
            f"The region has too few voxels{when}: {count}, where {fewest} are needed.", REDRAW
        )


def _check_size(region: Region, settings: Settings) -> None:
    options = settings["setting"]
    fewest = max(FEWEST_VOXELS, (options["minimumROISize"] or 0) + 1)
    _check_count(int(region.inside.sum()), fewest, " after preprocessing")
    spanned = sum(length > 1 for length in region.inside.shape)
    if spanned < options["minimumROIDimensions"]:
        raise UnusableFile(
            f"The region extends along {spanned} of the image's axes, where "
            f"minimumROIDimensions asks for {options['minimumROIDimensions']}.",
            REDRAW,
        )
    for own in image_options(settings).values():
        across = [own["force2Ddimension"]] if own["force2D"] else []
        if max(np.delete(region.inside.shape, across)) <= min(own["distances"]):
            raise UnusableFile("The region is too narrow for any voxel to have neighbours.", REDRAW)


def _check_intensities(region: Region, settings: Settings) -> None:
    values = region.voxels[region.box][region.inside]
    filtered = set(settings["imageType"]) != {"Original"}
    if not np.isfinite(region.voxels if filtered else values).all():
        raise _not_finite("that resampling or filtering would spread to the region")
    # Filtered images are not judged: a fine wavelet band with one grey level is a finding.
    options = settings["setting"] | settings["imageType"].get("Original", {})
    low, high, width = float(values.min()), float(values.max()), options["binWidth"]
    if options["binCount"]:
        return
    levels = int(high // width - low // width) + 1
    if not 1 < levels <= MOST_LEVELS:
        raise UnusableFile(
            f"The region's values run from {low:.4g} to {high:.4g}, so a bin width of {width:g} "
            f"leaves {'one grey level' if levels == 1 else f'{levels:,} grey levels'}.",
            "Check the image's units and the source's modality. If they are right, set binCount, "
            "or a binWidth that gives about 16 to 128 levels, in a `params:` file.",
        )
