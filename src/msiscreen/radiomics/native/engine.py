"""Applies each feature family to each filtered image. Importing this compiles the kernels."""

from collections.abc import Callable

from msiscreen.radiomics.feature_names import Settings, image_names, image_options
from msiscreen.radiomics.native.filters import FILTERS
from msiscreen.radiomics.native.firstorder import firstorder_features
from msiscreen.radiomics.native.glcm import glcm_features
from msiscreen.radiomics.native.gldm import gldm_features
from msiscreen.radiomics.native.glrlm import glrlm_features
from msiscreen.radiomics.native.glszm import glszm_features
from msiscreen.radiomics.native.grey_levels import Binned, Features, bin_image
from msiscreen.radiomics.native.lattice import Lattice
from msiscreen.radiomics.native.ngtdm import ngtdm_features
from msiscreen.radiomics.native.preprocessing import Region
from msiscreen.radiomics.native.shape import shape_features

FAMILIES: dict[str, Callable[[Binned, Settings], Features]] = {
    "firstorder": firstorder_features,
    "glcm": glcm_features,
    "gldm": gldm_features,
    "glrlm": glrlm_features,
    "glszm": glszm_features,
    "ngtdm": ngtdm_features,
}


def native_features(region: Region, settings: Settings) -> Features:
    """All features of the chosen families, less those that the region leaves undefined."""
    chosen = settings["featureClass"]
    found: dict[str, Features] = {}
    if "shape" in chosen:
        found["original_shape"] = shape_features(region.outline, region.spacing)
    for kind, options in image_options(settings).items():
        lattice = Lattice(region.inside, region.spacing, options)
        images = FILTERS[kind](region, options)
        for name, image in zip(image_names(kind, options), images, strict=True):
            if image is None:
                continue
            binned = bin_image(image, lattice, options)
            for family in FAMILIES.keys() & chosen.keys():
                found[f"{name}_{family}"] = FAMILIES[family](binned, options)
    return {
        f"{prefix}_{name}": float(value)
        for prefix, features in found.items()
        for name, value in features.items()
    }
